# bakeoff manages the entries whose metadata has the key `bakeoff`: the recipe fills in a `source`,
# and a `stored` one's path starts at the study's folder. Any other entry is left as it is.

_parquet: &parquet
  type: pandas.ParquetDataset
  versioned: true
  save_args: {compression: lz4, write_statistics: false}
_csv: &csv {type: pandas.CSVDataset, versioned: true}
_record: &record {type: bakeoff.datasets.RecordDataset, versioned: true}
_observations: &observations {type: bakeoff.datasets.ObservationsDataset, versioned: true}
_plot: &plot {type: bakeoff.datasets.PlotDataset, versioned: true}
_html: &html
  type: text.TextDataset
  versioned: true
  fs_args: {open_args_save: {mode: w, encoding: utf-8}, open_args_load: {mode: r, encoding: utf-8}}

_layers:
  - &in_source {bakeoff: source, kedro-viz: {layer: source}}
  - &in_raw {bakeoff: stored, kedro-viz: {layer: raw}}
  - &in_intermediate {bakeoff: stored, kedro-viz: {layer: intermediate}}
  - &in_primary {bakeoff: stored, kedro-viz: {layer: primary}}
  - &in_feature {bakeoff: stored, kedro-viz: {layer: feature}}
  - &in_model_input {bakeoff: stored, kedro-viz: {layer: model_input}}
  - &in_search {bakeoff: stored, kedro-viz: {layer: search}}
  - &in_models {bakeoff: stored, kedro-viz: {layer: models}}
  - &in_model_output {bakeoff: stored, kedro-viz: {layer: model_output}}
  - &in_reporting {bakeoff: stored, kedro-viz: {layer: reporting}}
  - &in_scoring {bakeoff: stored, kedro-viz: {layer: scoring}}
  - &whole_in_reporting {bakeoff: stored, kedro-viz: {layer: reporting, preview_args: {nrows: 50}}}

source: {type: bakeoff.datasets.SourceDataset, metadata: *in_source}
test_source: {type: bakeoff.datasets.SourceDataset, metadata: *in_source}
batch: {type: bakeoff.datasets.SourceDataset, metadata: *in_source}

# Given by the run itself: its id, recipe and start; and where the predictions go.
run_facts: {type: MemoryDataset}
scoring_request: {type: MemoryDataset}

raw_table:
  <<: *parquet
  filepath: 01_raw/raw_table.parquet
  metadata: *in_raw
reading:
  <<: *record
  record: bakeoff.table.read.source.Reading
  filepath: 01_raw/reading.json
  metadata: *in_raw

derived_columns:
  <<: *parquet
  filepath: 02_intermediate/derived_columns.parquet
  metadata: *in_intermediate
observations:
  <<: *observations
  filepath: 02_intermediate/observations.parquet
  metadata: *in_intermediate
timeline:
  type: bakeoff.datasets.BundleDataset
  versioned: true
  record: bakeoff.table.derive.Timeline
  filepath: 02_intermediate/timeline
  metadata: *in_intermediate
labelling:
  <<: *record
  record: bakeoff.audit.rows.Labelling
  filepath: 02_intermediate/labelling.json
  metadata: *in_intermediate

train_rows:
  <<: *parquet
  filepath: 03_primary/train_rows.parquet
  metadata: *in_primary
train_observations:
  <<: *observations
  filepath: 03_primary/train_observations.parquet
  metadata: *in_primary
test_rows:
  <<: *parquet
  filepath: 03_primary/test_rows.parquet
  metadata: *in_primary
test_observations:
  <<: *observations
  filepath: 03_primary/test_observations.parquet
  metadata: *in_primary
problem:
  <<: *record
  record: bakeoff.audit.rows.Problem
  filepath: 03_primary/problem.json
  metadata: *in_primary

audit:
  <<: *record
  record: bakeoff.audit.columns.Audit
  filepath: 04_feature/audit.json
  metadata: *in_feature
train_features:
  <<: *parquet
  filepath: 04_feature/train_features.parquet
  metadata: *in_feature
test_features:
  <<: *parquet
  filepath: 04_feature/test_features.parquet
  metadata: *in_feature
train_marks:
  <<: *parquet
  filepath: 04_feature/train_marks.parquet
  metadata: *in_feature
test_marks:
  <<: *parquet
  filepath: 04_feature/test_marks.parquet
  metadata: *in_feature

fold_roles:
  <<: *parquet
  filepath: 05_model_input/fold_roles.parquet
  metadata: *in_model_input

compared:
  <<: *record
  record: bakeoff.search.compare.SearchResult
  filepath: 06_search/compared.json
  metadata: *in_search
compared_predictions:
  <<: *parquet
  filepath: 06_search/compared_predictions.parquet
  metadata: *in_search
tuned:
  <<: *record
  record: bakeoff.search.compare.SearchResult
  filepath: 06_search/tuned.json
  metadata: *in_search
tuned_predictions:
  <<: *parquet
  filepath: 06_search/tuned_predictions.parquet
  metadata: *in_search
choice:
  <<: *record
  record: bakeoff.decision.choice.Choice
  filepath: 06_search/choice.json
  metadata: *in_search
fold_scores:
  <<: *csv
  filepath: 06_search/fold_scores.csv
  metadata: *in_search
chosen_predictions:
  <<: *parquet
  filepath: 06_search/chosen_predictions.parquet
  metadata: *in_search

model:
  type: bakeoff.datasets.ModelDataset
  versioned: true
  filepath: 07_models/model
  metadata: *in_models

assessment:
  <<: *record
  record: bakeoff.decision.final.Assessment
  filepath: 08_model_output/assessment.json
  metadata: *in_model_output
test_predictions:
  <<: *parquet
  filepath: 08_model_output/test_predictions.parquet
  metadata: *in_model_output
segments:
  <<: *record
  record: builtins.list
  filepath: 08_model_output/segments.json
  metadata: *in_model_output
drivers:
  <<: *record
  record: bakeoff.decision.drivers.Drivers
  filepath: 08_model_output/drivers.json
  metadata: *in_model_output

summary:
  <<: *record
  filepath: 09_reporting/summary.json
  metadata: *in_reporting
leaderboard:
  <<: *csv
  filepath: 09_reporting/leaderboard.csv
  metadata: *whole_in_reporting
metrics_table:
  <<: *csv
  filepath: 09_reporting/metrics_table.csv
  metadata: *whole_in_reporting
metric_ranks:
  <<: *csv
  filepath: 09_reporting/metric_ranks.csv
  metadata: *whole_in_reporting
box_plot:
  <<: *plot
  filepath: 09_reporting/box_plot.png
  metadata: *in_reporting
time_plot:
  <<: *plot
  filepath: 09_reporting/time_plot.png
  metadata: *in_reporting
tuning_plot:
  <<: *plot
  filepath: 09_reporting/tuning_plot.png
  metadata: *in_reporting
confusion_plot:
  <<: *plot
  filepath: 09_reporting/confusion_plot.png
  metadata: *in_reporting
mosaic_plot:
  <<: *plot
  filepath: 09_reporting/mosaic_plot.png
  metadata: *in_reporting
roc_plot:
  <<: *plot
  filepath: 09_reporting/roc_plot.png
  metadata: *in_reporting
precision_plot:
  <<: *plot
  filepath: 09_reporting/precision_plot.png
  metadata: *in_reporting
gains_plot:
  <<: *plot
  filepath: 09_reporting/gains_plot.png
  metadata: *in_reporting
lift_plot:
  <<: *plot
  filepath: 09_reporting/lift_plot.png
  metadata: *in_reporting
calibration_plot:
  <<: *plot
  filepath: 09_reporting/calibration_plot.png
  metadata: *in_reporting
predicted_plot:
  <<: *plot
  filepath: 09_reporting/predicted_plot.png
  metadata: *in_reporting
errors_plot:
  <<: *plot
  filepath: 09_reporting/errors_plot.png
  metadata: *in_reporting
coverage_plot:
  <<: *plot
  filepath: 09_reporting/coverage_plot.png
  metadata: *in_reporting
search_section:
  <<: *html
  filepath: 09_reporting/search_section.html
  metadata: *in_reporting
model_section:
  <<: *html
  filepath: 09_reporting/model_section.html
  metadata: *in_reporting
html_report:
  <<: *html
  filepath: 09_reporting/report.html
  metadata: *in_reporting

predictions:
  type: bakeoff.datasets.PredictionsDataset
  versioned: true
  filepath: 10_scoring/predictions.csv
  metadata: *in_scoring
batch_report:
  <<: *record
  filepath: 10_scoring/batch_report.json
  metadata: *in_scoring
