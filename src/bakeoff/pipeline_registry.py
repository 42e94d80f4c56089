"""The pipelines: bakeoff's, and any of your own under `pipelines/`."""

from kedro.framework import project
from kedro.pipeline import Pipeline

from bakeoff.pipelines.factories import STAGES
from bakeoff.runs.direct import study_scoring, study_training


def register_pipelines() -> dict[str, Pipeline]:
    training, scoring = study_training(table="source"), study_scoring(table="batch")
    ours = {name: training.only_nodes_with_namespaces([name]) for name in STAGES}
    found = project.find_pipelines(raise_errors=True) if project.PACKAGE_NAME == "bakeoff" else {}
    own = {name: found[name] for name in found.keys() - {"__default__", "scoring", *ours}}
    # Scoring is no part of the default run, and neither is what feeds or follows it.
    apart = scoring.datasets() - {"model"}
    default = training + Pipeline([each for each in own.values() if not each.datasets() & apart])
    return {"__default__": default, **ours, "scoring": scoring, **dict(sorted(own.items()))}
