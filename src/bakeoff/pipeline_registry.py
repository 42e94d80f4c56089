"""The pipelines. Scoring is not part of the default run."""

from kedro.pipeline import Pipeline

from bakeoff.pipelines import data_processing, model_comparison, reporting, scoring, tuning


def register_pipelines() -> dict[str, Pipeline]:
    training = {
        "data_processing": data_processing.create_pipeline(),
        "model_comparison": model_comparison.create_pipeline(),
        "tuning": tuning.create_pipeline(),
        "reporting": reporting.create_pipeline(),
    }
    return {
        "__default__": Pipeline(training.values()),
        **training,
        "scoring": scoring.create_pipeline(),
    }
