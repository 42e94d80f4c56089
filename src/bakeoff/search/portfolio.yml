# The default candidates, in order. A table has these sizes:
#
#   rows, columns
#   work       rows times columns (at least 10) times the trees that a booster grows in a round
#   skew       of an amount that is never negative, in tenths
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

classes:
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

amounts:
  - {name: linear_regression, model: linear_regression, params: &ridge {alpha: 3.0}}
  - name: linear_on_logs
    model: linear_regression
    on_logs: true
    when: &skewed {skew: [8, .inf]}
    params: *ridge
  - {name: spline_regression, model: spline_regression, when: *narrow, params: *ridge}
  - name: lightgbm_shallow
    model: lightgbm
    stops_early: true
    params:
      <<: *booster
      learning_rate: {<<: *rate, times: 1.5}
      colsample_bytree: 0.8
      num_leaves: {by: columns, from: {0: 6, 301: 3}}
  - name: lightgbm
    model: lightgbm
    stops_early: true
    params: &deep
      <<: *booster
      n_estimators: 2000
      learning_rate: &slow {by: work, from: {0: 0.03, 200000: 0.045, 1000000: 0.12}}
      num_leaves: {by: rows, from: {0: 24, 5000: 48, 20000: 96}}
      min_child_samples: {divide: [rows, 100], least: 2, most: 5}
      colsample_bytree: {by: columns, from: {0: 0.55, 301: 0.15}}
      subsample: 0.8
      subsample_freq: 1
  - name: lightgbm_fine
    model: lightgbm
    encoding: levels
    stops_early: true
    when: &even {skew: [0, 7]}
    params: &fine
      <<: *deep
      learning_rate: {<<: *slow, times: 2}
      colsample_bytree: {by: columns, from: {0: 0.7, 301: 0.15}}
      max_bin: {by: columns, from: {0: 1023, 31: 255, 301: 31}}
  - name: lightgbm_on_logs
    model: lightgbm
    on_logs: true
    stops_early: true
    when: *skewed
    params: *fine
  - name: extra_trees
    model: extra_trees
    params:
      n_estimators: {by: rows, from: {0: 150, 5000: 80}}
      min_samples_leaf: {divide: [rows, 40000], plus: 1}
      max_features: {by: columns, from: {0: 0.6, 31: 0.3, 301: 0.05}}
  - name: catboost
    model: catboost
    when: *narrow
    stops_early: true
    params:
      iterations: 1800
      learning_rate: {by: work, from: {0: 0.08, 100000: 0.12, 1000000: 0.25}}
      depth: 6
      border_count: 254
  - name: mlp
    model: mlp
    when: {<<: [*narrow, *even], rows: &enough [500, .inf]}
    params: &net
      hidden_layer_sizes: [64, 64]
      alpha: 0.01
      learning_rate_init: 0.003
      batch_size: {by: rows, from: {0: 64, 5000: 256}}
      max_iter: {divide: [800000, rows], least: 4, most: 60}
  - name: mlp_on_logs
    model: mlp
    on_logs: true
    when: {<<: [*narrow, *skewed], rows: *enough}
    params: *net
