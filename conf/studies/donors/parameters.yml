# Which past donors are worth a mailing? Data: course data for PREDICT 422, Northwestern University.
table:
  path: data/tables/charity.csv
  download: https://github.com/aransbotham/PREDICT422_GroupProject/blob/HEAD/charity.csv
target: {column: donr, positive: 1}
columns:
  drop: [ID, part]
split: {test_size: 0.3, stratify: false, seed: 42}
preprocess:
  steps:
    - encode: standard
      columns: [reg1, reg2, reg3, reg4, home, chld, hinc, genf, wrat, avhv, incm, inca, plow, npro,
                tgif, lgif, rgif, tdon, tlag, agif]
folds: {splits: 5, seed: 42}
goal:
  metric: gain
  gain: # a mailing costs 2, and a donor gives damt
    tp: {column: damt, plus: -2, afterwards: true}
    fp: -2
  prevalence: 0.1 # half of the table's rows are donors, against about a tenth in a real mailing
search:
  seed: 42
  exhaustive: true
  models:
    - logistic_regression
    - lda
    - {model: qda, params: {reg_param: 0}}
    - knn
    - decision_tree
    - random_forest
    - svc
    - adaboost
    - gradient_boosting
    - xgboost
tuning:
  spaces:
    - {model: adaboost, grid: {n_estimators: [50, 200, 500]}}
    - {model: gradient_boosting, grid: {n_estimators: [100, 300], max_depth: [2, 3]}}
    - {model: xgboost, grid: {n_estimators: [100, 300], max_depth: [2, 3], learning_rate: [0.1]}}
    - {model: knn, grid: {n_neighbors: [5, 11, 21, 31, 41]}}
report:
  every_model: true
  thresholds: [0.5] # the published accuracy is at this cut, on the rows as sampled
