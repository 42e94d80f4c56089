# Paths are relative to the study's folder. The recipe fills in the three sources.

_parquet: &parquet {type: pandas.ParquetDataset, versioned: true, save_args: {compression: lz4}}
_csv: &csv {type: pandas.CSVDataset, versioned: true}
_pickle: &pickle {type: pickle.PickleDataset, versioned: true}
_record: &record {type: bakeoff.runs.datasets.RecordDataset, versioned: true}
_plot: &plot {type: bakeoff.runs.datasets.PlotDataset, versioned: true}

_layers:
  - &in_source {kedro-viz: {layer: source}}
  - &in_raw {kedro-viz: {layer: raw}}
  - &in_intermediate {kedro-viz: {layer: intermediate}}
  - &in_primary {kedro-viz: {layer: primary}}
  - &in_feature {kedro-viz: {layer: feature}}
  - &in_model_input {kedro-viz: {layer: model_input}}
  - &in_search {kedro-viz: {layer: search}}
  - &in_models {kedro-viz: {layer: models}}
  - &in_model_output {kedro-viz: {layer: model_output}}
  - &in_reporting {kedro-viz: {layer: reporting}}
  - &in_scoring {kedro-viz: {layer: scoring}}
  - &whole_in_reporting {kedro-viz: {layer: reporting, preview_args: {nrows: 50}}}

source:
  type: bakeoff.runs.datasets.SourceDataset
  metadata: *in_source
test_source:
  type: bakeoff.runs.datasets.SourceDataset
  metadata: *in_source
batch:
  type: bakeoff.runs.datasets.SourceDataset
  metadata: *in_source

# Given by the run itself: its id and recipe, the last run's classes, the time budget, where the
# predictions go, and why the scoring run was not cleared to ship.
facts: {type: MemoryDataset}
past_classes: {type: MemoryDataset}
clock: {type: MemoryDataset}
destination: {type: MemoryDataset}
caution: {type: MemoryDataset}

raw_table:
  <<: *parquet
  filepath: 01_raw/raw_table.parquet
  metadata: *in_raw
reading:
  <<: *record
  record: bakeoff.table.source.Reading
  filepath: 01_raw/reading.json
  metadata: *in_raw

derived_columns:
  <<: *parquet
  filepath: 02_intermediate/derived_columns.parquet
  metadata: *in_intermediate
outcomes:
  <<: *parquet
  filepath: 02_intermediate/outcomes.parquet
  metadata: *in_intermediate
timeline:
  <<: *pickle
  filepath: 02_intermediate/timeline.pkl
  metadata: *in_intermediate
found_labels:
  <<: *record
  record: bakeoff.table.rows.Labelling
  filepath: 02_intermediate/found_labels.json
  metadata: *in_intermediate

train_rows:
  <<: *parquet
  filepath: 03_primary/train_rows.parquet
  metadata: *in_primary
train_outcomes:
  <<: *parquet
  filepath: 03_primary/train_outcomes.parquet
  metadata: *in_primary
test_rows:
  <<: *parquet
  filepath: 03_primary/test_rows.parquet
  metadata: *in_primary
test_outcomes:
  <<: *parquet
  filepath: 03_primary/test_outcomes.parquet
  metadata: *in_primary
labels:
  <<: *record
  record: bakeoff.table.rows.Labelling
  filepath: 03_primary/labels.json
  metadata: *in_primary

audit:
  <<: *record
  record: bakeoff.table.audit.Audit
  filepath: 04_feature/audit.json
  metadata: *in_feature
intake:
  <<: *pickle
  filepath: 04_feature/intake.pkl
  metadata: *in_feature
train_features:
  <<: *parquet
  filepath: 04_feature/train_features.parquet
  metadata: *in_feature
test_features:
  <<: *parquet
  filepath: 04_feature/test_features.parquet
  metadata: *in_feature

preprocessor:
  <<: *pickle
  filepath: 05_model_input/preprocessor.pkl
  metadata: *in_model_input
train_matrix:
  <<: *parquet
  filepath: 05_model_input/train_matrix.parquet
  metadata: *in_model_input
fold_roles:
  <<: *parquet
  filepath: 05_model_input/fold_roles.parquet
  metadata: *in_model_input

compared:
  <<: *record
  record: bakeoff.search.compare.Heat
  filepath: 06_search/compared.json
  metadata: *in_search
compared_predictions:
  <<: *parquet
  filepath: 06_search/compared_predictions.parquet
  metadata: *in_search
tuned:
  <<: *record
  record: bakeoff.search.compare.Heat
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

trained_models:
  <<: *pickle
  filepath: 07_models/trained_models.pkl
  metadata: *in_models
fit_findings:
  <<: *record
  record: bakeoff.findings.Finding
  many: true
  filepath: 07_models/fit_findings.json
  metadata: *in_models
model:
  <<: *pickle
  filepath: 07_models/model.pkl
  metadata: *in_models

evaluation:
  <<: *record
  record: bakeoff.decision.evaluation.Evaluation
  filepath: 08_model_output/evaluation.json
  metadata: *in_model_output
test_predictions:
  <<: *parquet
  filepath: 08_model_output/test_predictions.parquet
  metadata: *in_model_output
drivers:
  <<: *record
  record: bakeoff.decision.drivers.Drivers
  filepath: 08_model_output/drivers.json
  metadata: *in_model_output
profile:
  <<: *record
  record: bakeoff.batch.profile.Profile
  filepath: 08_model_output/profile.json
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
html_report:
  type: text.TextDataset
  versioned: true
  fs_args: {open_args_save: {mode: w, encoding: utf-8}, open_args_load: {mode: r, encoding: utf-8}}
  filepath: 09_reporting/report.html
  metadata: *in_reporting

predictions:
  type: bakeoff.runs.datasets.PredictionsDataset
  versioned: true
  filepath: 10_scoring/predictions.csv
  metadata: *in_scoring
batch_report:
  <<: *record
  filepath: 10_scoring/batch_report.json
  metadata: *in_scoring
