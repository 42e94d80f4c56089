from kedro.pipeline import Pipeline

from bakeoff.pipelines.reporting import nodes
from bakeoff.pipelines.wiring import node

PLOTS = [
    "box",
    "time",
    "tuning",
    "confusion",
    "mosaic",
    "roc",
    "precision",
    "gains",
    "lift",
    "calibration",
]


def create_pipeline() -> Pipeline:
    plots = {name: f"{name}_plot" for name in PLOTS}
    return Pipeline(
        [
            node(nodes.evaluate_on_test_rows, ["evaluation", "test_predictions"]),
            node(nodes.explain_model, ["drivers", "profile"]),
            node(nodes.ship_model, "model"),
            node(nodes.summarise_run, ["summary", "leaderboard", "metrics_table", "metric_ranks"]),
            node(nodes.draw_plots, plots),
            node(nodes.write_report, "html_report", **plots),
        ]
    )
