# The default candidates, in order. A table has these sizes:
#
#   rows, columns
#   work       rows times columns (at least 10) times the trees that a booster grows in a round
#
# A candidate runs if each size under `when` is within its [least, most]. A parameter is a value,
# or follows a size:
#
#   {by: SIZE, from: {0: a, 5000: b}, times: 1}           the value of the last step reached
#   {divide: [A, B], plus: 0, least: .., most: ..}        rounded down; A or B is a size

shared:
  narrow: &narrow {columns: [0, 300]}
  # Rates rise with the work per round, so that fits stay short on big tables.
  rate: &rate {by: work, from: {0: 0.06, 100000: 0.1, 600000: 0.15}}
  linear: &linear {C: {by: columns, from: {0: 0.3, 301: 0.01}}, tol: 1.0e-3}
  booster: &booster
    n_estimators: 1000
    learning_rate: *rate
    reg_lambda: 2
    min_child_samples: {divide: [rows, 25], least: 2, most: 20}
    colsample_bytree: {by: columns, from: {0: 0.6, 301: 0.15}}
    max_bin: {by: columns, from: {0: null, 301: 31}} # null leaves the library's default

candidates:
  - {name: logistic_regression, model: logistic_regression, params: *linear}
  - name: lightgbm_shallow
    model: lightgbm
    stops_early: true
    params:
      <<: *booster
      learning_rate: {<<: *rate, times: 1.5}
      colsample_bytree: 0.6
      num_leaves: {by: columns, from: {0: 6, 301: 3}}
  - name: lightgbm
    model: lightgbm
    encoding: levels
    stops_early: true
    params: {<<: *booster, num_leaves: 40}
  - name: lightgbm_extra
    model: lightgbm
    stops_early: true
    params: {<<: *booster, learning_rate: {<<: *rate, times: 2}, num_leaves: 40, extra_trees: true}
  - name: extra_trees
    model: extra_trees
    params:
      n_estimators: {by: rows, from: {0: 150, 5000: 70}}
      min_samples_leaf: {divide: [rows, 15000], plus: 1}
  - {name: spline_regression, model: spline_regression, when: *narrow, params: *linear}
  - name: catboost
    model: catboost
    when: *narrow
    stops_early: true
    params:
      iterations: 500
      learning_rate: {<<: *rate, times: 2}
      depth: {by: rows, from: {0: 4, 3000: 6}} # its time goes with its leaves, however few the rows
      border_count: 48
  - name: mlp
    model: mlp
    when: {<<: *narrow, rows: [5000, .inf]}
    params:
      hidden_layer_sizes: [64]
      alpha: 0.01
      learning_rate_init: 0.006
      batch_size: 256
      max_iter: {divide: [250000, rows], least: 4, most: 25}
