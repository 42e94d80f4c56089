# Bali and Sarkar, "R Machine Learning By Example". Data: Hans Hofmann, Statlog (German Credit
# Data), UCI Machine Learning Repository (CC BY 4.0), in an integer-coded version.
table:
  path: data/tables/german_credit_dataset.csv
  download: https://github.com/anthonymig1/CreditRisk/blob/HEAD/german_credit_dataset.csv
target: {column: Credit Rating, positive: 1} # good credit, the 70% majority
split: {test_size: 0.4, seed: 42}
preprocess:
  steps:
    - encode: standard
      columns: [Credit Duration Months, Credit Amount, Age]
    - encode: one_hot # these integers are codes
      columns:
        - Account Balance
        - Previous Credit Payment Status
        - Credit Purpose
        - Savings
        - Employment.Duration
        - Installment Rate
        - Marital Status
        - Guarantor
        - Residence.Duration
        - Current Assets
        - Other Credits
        - Apartment Type
        - Bank Credits
        - Occupation
        - Dependents
        - Telephone
        - Foreign Worker
folds: {splits: 5, seed: 42}
goal: {threshold: 0.5}
search:
  seed: 42
  exhaustive: true
  models: [logistic_regression, decision_tree, random_forest, svc]
report:
  every_model: true
