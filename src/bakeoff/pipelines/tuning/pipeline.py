from kedro.pipeline import Pipeline

from bakeoff.pipelines.tuning import nodes
from bakeoff.pipelines.wiring import HINT, node, stage


def create_pipeline() -> Pipeline:
    return stage(
        "tuning",
        [
            node(
                nodes.tune_models,
                ["tuned", "tuned_predictions"],
                ["preprocess", "goal", "search", "tuning", "seed", "run", f"ship.refit{HINT}"],
            ),
            node(
                nodes.choose_model,
                ["choice", "fold_scores", "chosen_predictions"],
                ["goal", "search", "seed", "ship.choose", "report.every_model"],
            ),
        ],
    )
