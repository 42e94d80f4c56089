from kedro.pipeline import Pipeline

from bakeoff.pipelines.scoring import nodes
from bakeoff.pipelines.wiring import node


def create_pipeline() -> Pipeline:
    return Pipeline([node(nodes.score_batch, ["predictions", "batch_report"])])
