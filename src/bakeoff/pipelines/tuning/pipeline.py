from kedro.pipeline import Pipeline

from bakeoff.pipelines.tuning import nodes
from bakeoff.pipelines.wiring import node


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            node(nodes.tune_models, ["tuned", "tuned_predictions"]),
            node(
                nodes.choose_model,
                ["choice", "fold_scores", "chosen_predictions"],
                pick="params:ship.choose",
                every_model="params:report.every_model",
            ),
            node(nodes.fit_chosen_model, ["trained_models", "fit_findings"]),
        ]
    )
