from kedro.pipeline import Pipeline

from bakeoff.pipelines.reporting import nodes
from bakeoff.pipelines.wiring import node, stage

SEARCH_PLOTS = ["box", "time", "tuning"]
MODEL_PLOTS = ["confusion", "mosaic", "roc", "precision", "gains", "lift", "calibration"]
MODEL_PLOTS += ["predicted", "errors", "coverage"]
_OF_THE_MODEL = ["preprocess", "search.models", "ship.choose", "ship.refit"]


def _datasets(plots: list[str]) -> dict[str, str]:
    return {name: f"{name}_plot" for name in plots}


def create_pipeline() -> Pipeline:
    return stage(
        "reporting",
        [
            # One node, so that the model is stored once: as it ships, with what its test showed.
            node(
                nodes.fit_and_test,
                ["model", "assessment", "test_predictions", "drivers"],
                [*_OF_THE_MODEL, "split", "folds", "goal", "report.thresholds", "run"],
            ),
            node(nodes.review_segments, "segments", ["goal", "report.segments"]),
            node(
                nodes.summarise_run,
                ["summary", "leaderboard", "metrics_table", "metric_ranks"],
                ["goal", "split", "columns", "report.every_model", "run"],
            ),
            node(nodes.draw_plots, _datasets(SEARCH_PLOTS + MODEL_PLOTS)),
            node(nodes.report_search, "search_section", more=_datasets(SEARCH_PLOTS)),
            node(nodes.report_model, "model_section", more=_datasets(MODEL_PLOTS)),
            node(nodes.write_report, "html_report", ["seed"]),
        ],
    )
