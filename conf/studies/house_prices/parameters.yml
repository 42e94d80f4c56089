# After Jon Cardoso-Silva's LSE DS202 lab: will a country's 12-month price growth be above its own
# past average? Contains HM Land Registry data, Crown copyright and database right 2023 (Open
# Government Licence v3.0). The published figures are for the January 2023 release.
table:
  path: data/tables/uk-hpi-countries-2023-01.csv
  download: https://www.gov.uk/government/collections/uk-house-price-index-reports
  dates: day_first
derive:
  where:
    - {column: RegionName, one_of: [England, Wales, Scotland, Northern Ireland]}
  per: RegionName
  columns:
    - {name: growth, change: AveragePrice, periods: 12}
    - {name: past_growth, mean: growth}
    - {name: price_up, compare: growth, above: past_growth}
    - {name: growth_last_month, lag: growth}
    - {name: past_growth_last_month, lag: past_growth}
target: {column: price_up, positive: "Yes"}
columns:
  use: [growth_last_month, past_growth_last_month]
split: {time: Date, after: "2018-12-31"}
preprocess:
  steps:
    - {encode: none, columns: [growth_last_month, past_growth_last_month]}
folds: {splits: 5, window: 240} # months
goal: {threshold: 0.5}
search:
  models:
    # Unpenalised, as R's glm is. The default penalty would flatten these small, unscaled numbers.
    - model: logistic_regression
      params: {C: .inf, solver: newton-cholesky, tol: 1.0e-10}
report:
  thresholds: [0.3]
