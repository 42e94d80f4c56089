"""The pipelines: bakeoff's, and any of your own under `pipelines/`."""

from collections.abc import Iterable

from kedro.framework import project
from kedro.pipeline import Pipeline

from bakeoff.pipelines.factories import STAGES
from bakeoff.runs.direct import study_scoring, study_training


def _apart_from(scoring: Pipeline, own: Iterable[Pipeline], shared: set[str]) -> list[Pipeline]:
    """The pipelines that neither feed nor follow scoring, at any remove."""
    rest, before, after = list(own), scoring.inputs() - shared, scoring.all_outputs()
    while True:
        feed = [each for each in rest if each.all_outputs() & before]
        follow = [each for each in rest if each.inputs() & (after | scoring.inputs() - shared)]
        if not feed + follow:
            return rest
        rest = [each for each in rest if not any(each is other for other in feed + follow)]
        before |= Pipeline(feed).inputs() - shared
        after |= Pipeline(follow).all_outputs()


def register_pipelines() -> dict[str, Pipeline]:
    training, scoring = study_training(table="source"), study_scoring(table="batch")
    ours = {name: training.only_nodes_with_namespaces([name]) for name in STAGES}
    found = project.find_pipelines(raise_errors=True) if project.PACKAGE_NAME == "bakeoff" else {}
    own = {name: found[name] for name in found.keys() - {"__default__", "scoring", *ours}}
    default = training + Pipeline(_apart_from(scoring, own.values(), training.datasets()))
    return {"__default__": default, **ours, "scoring": scoring, **dict(sorted(own.items()))}
