# Code Campus, "2. Modelling". Data: Moro, Cortez and Rita (2014), as adapted by Code Campus
# (CC BY-NC-SA 4.0).
table:
  path: data/tables/bank-merged.csv
  download: https://github.com/mciwing/mciwing.github.io/blob/HEAD/docs/assets/data-science/data/bank-merged.csv
  missing: [unknown]
target: {column: "y", positive: "yes"}
columns:
  drop: [id]
split: {test_size: 0.2, stratify: false, seed: 42}
preprocess:
  impute: most_frequent
  steps: # a forest's figures depend on this order
    - encode: one_hot
      columns: [default, housing, loan, contact, poutcome, job, marital, month, day_of_week, education]
    - encode: uniform_bins
      bins: 5
      columns: [age, campaign, pdays, previous]
    - encode: standard
      columns: [emp.var.rate, cons.price.idx, cons.conf.idx, euribor3m, nr.employed]
folds: {splits: 5, seed: 42}
goal: {metric: balanced_accuracy, threshold: 0.5}
search:
  seed: 42
  exhaustive: true
  models:
    - name: tree
      model: decision_tree
      params: {max_depth: 15, min_samples_leaf: 10}
    - name: forest
      model: random_forest
      params: {max_depth: 15, min_samples_leaf: 10}
    - name: forest_balanced
      model: random_forest
      params: {max_depth: 15, min_samples_leaf: 10, class_weight: balanced}
    - name: logistic_balanced
      model: logistic_regression
      params: {class_weight: balanced}
tuning:
  spaces:
    - model: forest_balanced
      grid:
        max_depth: [5, 10, 15, 20, 25]
report:
  every_model: true
