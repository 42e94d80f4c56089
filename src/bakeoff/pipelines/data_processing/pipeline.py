from kedro.pipeline import Pipeline

from bakeoff.pipelines.data_processing import nodes
from bakeoff.pipelines.wiring import node


def create_pipeline() -> Pipeline:
    sides = ["train_rows", "train_outcomes", "test_rows", "test_outcomes"]
    return Pipeline(
        [
            node(nodes.read_table, ["raw_table", "reading"]),
            node(nodes.encode_labels, ["derived_columns", "outcomes", "timeline", "found_labels"]),
            node(nodes.split_table, [*sides, "labels"], gain="params:goal.gain"),
            node(nodes.audit_columns, ["audit", "train_features", "intake"]),
            node(nodes.type_test_rows, "test_features"),
            node(nodes.fit_preprocessor, ["preprocessor", "train_matrix"]),
        ]
    )
