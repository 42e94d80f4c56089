# The default candidates, in the order of their gain per second on public tables. A budget may leave
# time for only the first. A table has these sizes:
#
#   rows, columns
#   categories   columns with more than three levels
#   trees        that a booster grows in a round
#   work         rows times columns (at least 10) times those trees
#   skew         of an amount that is never negative, in tenths
#   effort       0 for quick, 1 for normal, 2 for high
#
# A candidate runs if each size under `when` is within its [least, most]. Of two with one name, the
# first that applies runs. Any value may follow a size:
#
#   {by: SIZE, from: {0: a, 5000: b}, times: 1}           the value of the last step reached
#   {divide: [A, B], plus: 0, least: .., most: ..}        rounded down; A or B is a size

shared:
  narrow: &narrow {columns: [0, 300]}
  normal: &normal {effort: [1, 2]}
  high: &high {effort: [2, 2]}
  # Generated features, neighbours and nets need memory and time for every row.
  modest: &modest {rows: [50, {by: effort, from: {0: 100000, 2: 300000}}], columns: [2, 300]}
  large: &large {rows: [{by: effort, from: {0: 100001, 2: 300001}}, .inf], columns: [2, 300]}
  # Rates rise with the work per round, so that fits stay short on big tables.
  rate: &rate
    by: effort
    from:
      0: {by: work, from: {0: 0.08, 100000: 0.13, 300000: 0.18}}
      1: {by: work, from: {0: 0.06, 100000: 0.09, 600000: 0.15}}
      2: {by: work, from: {0: 0.03, 100000: 0.05, 300000: 0.07, 3000000: 0.1}}
  linear: &linear {C: {by: columns, from: {0: 0.3, 301: 0.01}}, tol: 1.0e-3}
  booster: &booster
    n_estimators: {by: effort, from: {0: 500, 1: 1000, 2: 3000}}
    learning_rate: *rate
    reg_lambda: 2
    min_child_samples: {divide: [rows, 25], least: 2, most: 20}
    colsample_bytree: {by: columns, from: {0: 0.6, 301: 0.15}}
    max_bin: {by: columns, from: {0: null, 301: 31}} # null leaves the library's default
  shallow: &shallow
    <<: *booster
    learning_rate: {<<: *rate, times: 1.5}
    colsample_bytree: 0.6
    num_leaves: {by: columns, from: {0: 6, 301: 3}}
  generated: &generated
    <<: *booster
    learning_rate: {<<: *rate, times: 1.2}
    num_leaves: 24
    extra_trees: true
    colsample_bytree: {by: columns, from: {0: 0.6, 6: 0.3, 10: 0.25}}
    min_child_samples: {divide: [rows, 25], least: 2, most: 8}
    max_bin: 127
  nearby: &nearby
    <<: *generated
    num_leaves: {by: rows, from: {0: 24, 5000: 40}}
    learning_rate: {<<: *rate, times: 0.8}
    colsample_bytree: 0.5
  with_lines: &with_lines
    {<<: *booster, num_leaves: 12, linear_tree: true, linear_lambda: 10, extra_trees: true}
  cats: &cats
    iterations: {by: effort, from: {0: 500, 2: 1500}}
    learning_rate: {<<: *rate, times: 2}
    depth: {by: rows, from: {0: 4, 3000: 6}} # its time goes with its leaves, however few the rows
    border_count: 48
    boosting_type: Plain
    leaf_estimation_iterations: 1
    max_ctr_complexity: 2
    one_hot_max_size: 4
  # Its own handling of categories takes several times as long, and as much again for each class.
  own_categories: &own_categories
    {<<: [*narrow, *normal], categories: [1, 30], rows: [0, 50000], trees: [1, {by: effort, from: {0: 1, 2: 5}}]}
  net: &net
    hidden_layer_sizes: {by: effort, from: {0: [64, 32], 1: [96, 48], 2: [160, 64]}}
    learning_rate_init: {by: effort, from: {0: 0.01, 1: 0.007, 2: 0.004}}
    batch_size: {divide: [rows, 20], least: 32, most: 256}
    max_iter: &epochs
      by: effort
      from:
        0: {divide: [150000, rows], least: 3, most: 30}
        1: {divide: [400000, rows], least: 5, most: 60}
        2: {divide: [1200000, rows], least: 10, most: 100}
  small: &small {rows: [50, {by: effort, from: {0: 2000, 1: 3500, 2: 15000}}], columns: [1, 100]}
  # The final fit is the mean of so many, with other seeds.
  fits: &fits {by: effort, from: {0: 1, 2: {by: work, from: {0: 3, 300000: 2, 1000000: 1}}}}

classes:
  - &first_if_wide {name: lightgbm_shallow, model: lightgbm, stops_early: true, when: {columns: [301, .inf]}, params: *shallow}
  - {name: lightgbm, model: lightgbm, encoding: levels, stops_early: true, fits: *fits, params: {<<: *booster, num_leaves: 40}}
  - {name: logistic_regression, model: logistic_regression, params: *linear}
  - {name: lightgbm_generated, model: lightgbm, encoding: generated, stops_early: true, fits: *fits, when: *modest, params: *generated}
  - {name: lightgbm_generated, model: lightgbm, encoding: sifted, stops_early: true, when: *large, params: {<<: *booster, num_leaves: 80}}
  - {name: lightgbm_shallow, model: lightgbm, stops_early: true, params: *shallow}
  - name: lightgbm_nearby
    model: lightgbm
    encoding: nearby
    stops_early: true
    fits: *fits
    when: {<<: [*modest, *normal], trees: [{by: effort, from: {0: 2, 2: 1}}, .inf]} # two classes seldom gain
    params: *nearby
  - {name: kernel, model: kernel, when: *small, params: {}}
  - {name: spline_regression, model: spline_regression, when: *narrow, params: *linear}
  - {name: net, model: net, stops_early: true, fits: *fits, when: {<<: [*modest, *normal]}, params: {<<: *net, alpha: 0.07}}
  - {name: catboost, model: catboost, encoding: codes, stops_early: true, fits: *fits, when: *own_categories, params: *cats}
  - {name: catboost, model: catboost, stops_early: true, fits: *fits, when: {<<: [*narrow, *normal]}, params: *cats}
  - name: extra_trees
    model: extra_trees
    encoding: generated_filled
    when: {<<: [*modest, *normal]}
    params: &forest
      n_estimators: {by: effort, from: {0: {by: rows, from: {0: 60, 15000: 36}}, 2: 120}}
      min_samples_leaf: {divide: [rows, 15000], plus: 2}
      max_features: 0.15
  - {name: extra_trees, model: extra_trees, when: *normal, params: {<<: *forest, max_features: sqrt}}
  - name: lightgbm_extra
    model: lightgbm
    stops_early: true
    when: {effort: [{by: rows, from: {0: 2, 100001: 1}}, 2]}
    params: {<<: *booster, learning_rate: {<<: *rate, times: 2}, num_leaves: 40, extra_trees: true}
  - {name: net_plain, model: net, encoding: smooth, stops_early: true, fits: *fits, when: {<<: [*modest, *high]}, params: {<<: *net, alpha: 0.01}}
  - {name: lightgbm_linear, model: lightgbm, encoding: normal, stops_early: true, when: {<<: [*modest, *high]}, params: *with_lines}
  - {name: random_forest, model: random_forest, when: {<<: [*modest, *high]}, params: {<<: *forest, min_samples_leaf: {divide: [rows, 10000], plus: 4}, max_features: 0.3}}

amounts:
  - *first_if_wide
  - name: lightgbm
    model: lightgbm
    stops_early: true
    fits: *fits
    params: &deep
      <<: *booster
      n_estimators: {by: effort, from: {0: 600, 1: 1500, 2: 2500}}
      learning_rate: {<<: *rate, times: 0.6}
      num_leaves: {by: rows, from: {0: 24, 5000: 48, 20000: 96}}
      min_child_samples: {divide: [rows, 100], least: 2, most: 5}
      colsample_bytree: {by: columns, from: {0: 0.6, 301: 0.15}}
      subsample: 0.8
      subsample_freq: 1
  - {name: linear_regression, model: linear_regression, params: &ridge {alpha: 3.0}}
  - {name: linear_on_logs, model: linear_regression, on_logs: true, when: &skewed {skew: [8, .inf]}, params: *ridge}
  - name: lightgbm_generated
    model: lightgbm
    encoding: generated
    stops_early: true
    fits: *fits
    when: *modest
    params: {<<: *generated, num_leaves: {by: rows, from: {0: 24, 5000: 40, 20000: 80}}}
  - {name: lightgbm_generated, model: lightgbm, encoding: sifted, stops_early: true, when: *large, params: *deep}
  - {name: lightgbm_shallow, model: lightgbm, stops_early: true, params: {<<: *shallow, colsample_bytree: 0.8}}
  - {name: lightgbm_nearby, model: lightgbm, encoding: nearby, stops_early: true, fits: *fits, when: *modest, params: *nearby}
  - {name: kernel, model: kernel, when: *small, params: {}}
  - {name: spline_regression, model: spline_regression, when: *narrow, params: *ridge}
  - {name: net, model: net, stops_early: true, fits: *fits, when: *modest, params: {<<: *net, alpha: 0.01}}
  - name: lightgbm_on_logs
    model: lightgbm
    on_logs: true
    stops_early: true
    fits: *fits
    when: {<<: [*skewed, *normal]}
    params: &fine
      <<: *deep
      learning_rate: *rate
      colsample_bytree: {by: columns, from: {0: 0.7, 301: 0.15}}
      max_bin: {by: columns, from: {0: 1023, 31: 255, 301: 31}}
  - {name: catboost, model: catboost, encoding: codes, stops_early: true, fits: *fits, when: *own_categories, params: &fine_cats {<<: *cats, border_count: 254}}
  - {name: catboost, model: catboost, stops_early: true, fits: *fits, when: {<<: [*narrow, *normal]}, params: {<<: *fine_cats, iterations: {by: effort, from: {0: 1000, 2: 3000}}}}
  - {name: extra_trees, model: extra_trees, encoding: generated_filled, when: {<<: [*modest, *normal]}, params: *forest}
  - {name: extra_trees, model: extra_trees, when: *normal, params: {<<: *forest, max_features: {by: columns, from: {0: 0.6, 31: 0.3, 301: 0.05}}}}
  - {name: lightgbm_fine, model: lightgbm, encoding: levels, stops_early: true, fits: *fits, when: *high, params: *fine}
  - {name: net_plain, model: net, encoding: smooth, stops_early: true, fits: *fits, when: {<<: [*modest, *high]}, params: {<<: *net, alpha: 0.01}}
  - {name: net_on_logs, model: net, on_logs: true, stops_early: true, fits: *fits, when: {<<: [*modest, *high, *skewed]}, params: {<<: *net, alpha: 0.01}}
  - {name: lightgbm_linear, model: lightgbm, encoding: normal, stops_early: true, when: {<<: [*modest, *high]}, params: *with_lines}

# What the effort `high` tunes, by model.
spaces:
  lightgbm:
    num_leaves: {low: 3, high: 160, log: true}
    min_child_samples: {low: 1, high: 80, log: true}
    colsample_bytree: {low: 0.1, high: 0.9, log: true}
    reg_lambda: {low: 0.05, high: 60.0, log: true}
  xgboost:
    max_depth: {low: 2, high: 9}
    learning_rate: {low: 0.03, high: 0.3, log: true}
    min_child_weight: {low: 0.3, high: 30.0, log: true}
    colsample_bytree: {low: 0.3, high: 1.0}
  catboost:
    depth: {low: 3, high: 7}
    l2_leaf_reg: {low: 0.5, high: 30.0, log: true}
    random_strength: {low: 0.1, high: 5.0, log: true}
  net:
    alpha: {low: 0.001, high: 1.0, log: true}
    learning_rate_init: {low: 0.001, high: 0.015, log: true}
  mlp: {alpha: {low: 0.0001, high: 3.0, log: true}}
  extra_trees: &trees
    min_samples_leaf: {low: 1, high: 20, log: true}
    max_features: {low: 0.05, high: 0.6, log: true}
  random_forest: *trees
  decision_tree: {min_samples_leaf: {low: 1, high: 200, log: true}}
  knn: {n_neighbors: {low: 1, high: 50, log: true}}
  kernel: &slack {C: {low: 0.01, high: 100.0, log: true}}
  logistic_regression: *slack
  spline_regression: *slack
  linear_regression: {alpha: {low: 0.01, high: 1000.0, log: true}}
  kernel:amounts: {} # it finds its own penalty
  spline_regression:amounts: {alpha: {low: 0.01, high: 1000.0, log: true}}
