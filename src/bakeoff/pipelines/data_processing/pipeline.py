from kedro.pipeline import Pipeline

from bakeoff.pipelines.data_processing import nodes
from bakeoff.pipelines.wiring import HINT, node, stage
from bakeoff.recipe import Recipe

STAGE = "data_processing"


def create_pipeline() -> Pipeline:
    sides = ["train_rows", "train_observations", "test_rows", "test_observations"]
    return stage(
        STAGE,
        [
            node(nodes.read_table, ["raw_table", "reading"], ["table", "target", "derive"]),
            node(
                nodes.encode_labels,
                ["derived_columns", "observations", "timeline", "labelling"],
                [
                    "table",
                    "target",
                    "columns",
                    "derive",
                    "split",
                    f"goal.metric{HINT}",
                    f"report.segments{HINT}",
                ],
            ),
            node(
                nodes.split_table,
                [*sides, "problem"],
                ["target", "split", "goal.gain", "goal.of_amounts", "goal.function", "seed"],
            ),
            node(
                nodes.audit_columns,
                ["audit", "train_features", "train_marks"],
                ["table", "columns", "preprocess", "split", "goal.gain", f"run.budget{HINT}"],
            ),
            node(nodes.type_test_rows, ["test_features", "test_marks"]),
        ],
    )


def create_start() -> Pipeline:
    """For a project that has no study's folder to name its runs."""
    return stage(STAGE, [node(nodes.start_run, "run_facts", Recipe.model_fields)])
