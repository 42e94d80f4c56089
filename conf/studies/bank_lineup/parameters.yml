# Brian Roepke, "Demystify Machine Learning Model Selection". Data: Moro, Rita and Cortez, Bank
# Marketing, UCI Machine Learning Repository (CC BY 4.0).
table:
  path: data/tables/bank.csv
  download: https://archive.ics.uci.edu/dataset/222/bank+marketing
target: {column: "y", positive: "yes"}
columns:
  drop: [duration] # known only after the call
split: {test_size: 0}
preprocess:
  steps: # the tree models' figures depend on this order
    - encode: min_max
      columns: [age, balance, day, campaign, pdays, previous]
    - encode: one_hot
      columns: [job, marital, education, default, housing, loan, contact, month, poutcome]
folds: {splits: 5, repeats: 10, seed: 1}
search:
  seed: 42
  models:
    - {model: logistic_regression, params: {class_weight: balanced}}
    - {model: decision_tree, params: {class_weight: balanced}}
    - {model: random_forest, params: {class_weight: balanced}}
    - {model: extra_trees, params: {class_weight: balanced}}
    - gradient_boosting
    - hist_gradient_boosting
    - adaboost
    - {model: sgd, params: {class_weight: balanced}}
    - {model: svc, params: {class_weight: balanced}}
    - {model: knn, params: {n_neighbors: 3}}
    - perceptron
