# A synthetic table like a bank's marketing list, generated from a seed. No row is a real person.
table:
  synthetic: 4000
target:
  column: subscribed
tuning:
  spaces:
    - model: random_forest
      grid:
        max_depth: [5, 10, 15, 20, 25]
