from kedro.pipeline import Pipeline

from bakeoff.pipelines.model_comparison import nodes
from bakeoff.pipelines.wiring import HINT, node, stage


def create_pipeline() -> Pipeline:
    return stage(
        "model_comparison",
        [
            node(
                nodes.make_folds,
                "fold_roles",
                ["folds", "split", "goal.gain", f"search{HINT}", "seed"],
            ),
            node(
                nodes.compare_models,
                ["compared", "compared_predictions"],
                ["preprocess", "goal", "search", "seed", "run", f"ship.refit{HINT}"],
            ),
        ],
    )
