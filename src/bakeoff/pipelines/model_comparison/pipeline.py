from kedro.pipeline import Pipeline

from bakeoff.pipelines.model_comparison import nodes
from bakeoff.pipelines.wiring import node


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            node(nodes.make_folds, "fold_roles"),
            node(nodes.compare_models, ["compared", "compared_predictions"]),
        ]
    )
