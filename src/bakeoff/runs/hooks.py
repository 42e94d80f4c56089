"""Under `kedro run`, the hooks that tie a pipeline to a study's folder."""

from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.io import CatalogProtocol
from kedro.pipeline import Node, Pipeline

from bakeoff.errors import InputError
from bakeoff.runs.direct import SCORING, TRAINING, announce
from bakeoff.runs.run import Run
from bakeoff.runs.scoring import Scoring
from bakeoff.runs.study import Study
from bakeoff.runs.training import Training


class RunHooks:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.run: Run | None = None

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: CatalogProtocol
    ) -> None:
        tags = {tag for node in pipeline.nodes for tag in node.tags}
        if {TRAINING, SCORING} <= tags:
            raise InputError("Scoring uses a finished run, so run it after training, by itself.")
        kind = Training if TRAINING in tags else Scoring if SCORING in tags else Run
        run = kind(self.study, run_params["run_id"], pipeline)
        pinned = any(map(self.study.has, run_params["load_versions"] or ()))
        if pinned or (run_params["only_missing_outputs"] and kind is not Run):
            raise InputError(
                "--load-versions and --only-missing-outputs would mix runs. Use --pipelines to "
                "build on the last finished run, or scoring.run to score with an earlier one."
            )
        if "ParallelRunner" in run_params["runner"] and kind is not Run:
            raise InputError("The fits already use every core, so use Kedro's default runner.")
        self.run, self.catalog = run, catalog
        run.start(catalog)

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        announce(node)

    @hook_impl
    def before_dataset_saved(self, dataset_name: str) -> None:
        if self.run:
            self.run.before_saving(dataset_name)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, data: Any) -> None:
        if self.run:
            self.run.after_saving(dataset_name)
            if dataset_name in self.study.copies:
                self.catalog.save(self.study.copies[dataset_name], data)

    @hook_impl
    def after_pipeline_run(self, catalog: CatalogProtocol) -> None:
        if self.run:
            self.run.finish(catalog)
