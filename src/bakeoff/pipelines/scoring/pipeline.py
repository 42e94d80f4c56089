from kedro.pipeline import Pipeline

from bakeoff.pipelines.scoring import nodes
from bakeoff.pipelines.wiring import node, stage
from bakeoff.recipe import parse_recipe


def create_pipeline(**settings: object) -> Pipeline:
    stated = parse_recipe({"target": {"column": ""}, "scoring": settings}).scoring
    return stage(
        "scoring", [node(nodes.score_batch, ["predictions", "batch_report"], stated=stated)]
    )
