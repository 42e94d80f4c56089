"""Run a pipeline for the command or for Python: the same nodes and catalog, with no session.

A session needs `configure_project`, a config loader resets OmegaConf's resolvers, and importing a
runner configures logging. Each is global, and would change the program that calls us, which may be
a Kedro project itself. No session also means that no installed plugin hooks into the run.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import yaml
from kedro.io import DataCatalog
from kedro.pipeline import Node, Pipeline

from bakeoff.pipelines import scoring_pipeline, training_pipeline
from bakeoff.pipelines.wiring import RECIPE
from bakeoff.report.facts import new_run_id
from bakeoff.runs.failures import guarded
from bakeoff.runs.handover import WRITER, Handover
from bakeoff.runs.run import Run, give
from bakeoff.runs.study import Entries, Study, role_of

log = logging.getLogger(__name__)

TRAINING, SCORING = "bakeoff_training", "bakeoff_scoring"  # the tags that tell a run's kind


def study_training(table: str = "source") -> Pipeline:
    """The training pipeline as a study's folder runs it."""
    return training_pipeline(table, test="test_source", facts="run_facts").tag(TRAINING)


def study_scoring(table: str = "batch") -> Pipeline:
    return scoring_pipeline(table, request="scoring_request").tag(SCORING)


@cache
def own_entries() -> Entries:
    """A wheel carries the catalog; an editable install uses the checkout's."""
    package = Path(__file__).parents[1]
    conf = package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"
    entries = yaml.safe_load((conf / "base" / "catalog.yml").read_text(encoding="utf-8"))
    return {name: e for name, e in entries.items() if role_of(e) and not name.startswith("_")}


def announce(node: Node) -> None:
    log.info(node.name.rpartition(".")[2].replace("_", " ").capitalize())


@contextmanager
def _without_kedros_log() -> Iterator[None]:
    """Only for this thread and its writer, and only for now."""
    loggers = [logging.getLogger(name) for name in ("kedro.io.data_catalog", "kedro.pipeline.node")]
    ours = threading.get_ident()

    def elsewhere(record: logging.LogRecord) -> bool:
        return threading.get_ident() != ours and not str(record.threadName).startswith(WRITER)

    for logger in loggers:
        logger.addFilter(elsewhere)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(elsewhere)


def run_directly(kind: type[Run], study: Study, pipeline: Pipeline) -> tuple[str, DataCatalog]:
    run = kind(study, new_run_id(), pipeline)
    with guarded(study.secrets, run.close), _without_kedros_log():
        used = {name: study.entries[name] for name in pipeline.datasets() & set(study.entries)}
        catalog = DataCatalog.from_config(used, study.credentials(), save_version=run.id)
        give(catalog, **{RECIPE: study.settings()})
        run.start(catalog)
        Handover(run, catalog).run_nodes(pipeline.nodes, announce)
        run.finish(catalog)
    return run.id, catalog
