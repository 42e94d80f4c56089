"""Under `kedro run`, find the study in the project's configuration."""

import copy
import difflib
import os
from pathlib import Path
from typing import Any

from kedro.config import MissingConfigException
from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol

from bakeoff.errors import InputError
from bakeoff.recipe import Recipe, parse_recipe
from bakeoff.recipe.files import UNREADABLE, anchored
from bakeoff.runs.direct import own_entries
from bakeoff.runs.folder import folder_at
from bakeoff.runs.hooks import RunHooks
from bakeoff.runs.run import pin
from bakeoff.runs.study import Entries, Study, role_of

_SCORED = ("predictions", "batch_report")
_MISSPELT = 0.8  # how alike a key must be to a section's name to count as a slip


def _is_the_users(key: str) -> bool:
    """Any other parameter is the user's own, unless it looks like a slip and no node takes it."""
    if key in Recipe.model_fields:
        return False
    if not difflib.get_close_matches(key, Recipe.model_fields, cutoff=_MISSPELT):
        return True
    taken = {name.split(".")[0] for pipeline in pipelines.values() for name in pipeline.inputs()}
    return bool({f"params:{key}", "parameters"} & taken)


def _with_copies(entries: Entries) -> tuple[Entries, dict[str, str]]:
    """A run is whole only in its folder, so an entry that replaces one of ours gets a copy."""
    stored = {name: e for name, e in own_entries().items() if role_of(e) == "stored"}
    replaced = [n for n in stored if n in entries and not role_of(entries[n]) and n not in _SCORED]
    copies = {name: f"copy_of_{name}" for name in replaced}
    ours = {name: copy.deepcopy(stored[name]) for name in replaced}
    return entries | ours | {copies[name]: entries[name] for name in replaced}, copies


class StudyContext(KedroContext):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        recipe = anchored(self._recipe(), self.project_path)
        env = self.env or self.config_loader.default_run_env  # type: ignore[attr-defined]
        out = recipe.run.out or self.project_path / "data" / "runs" / env.removeprefix("studies/")
        entries, copies = _with_copies(self.config_loader["catalog"])
        credentials = self._get_config_credentials
        self.study = Study(recipe, folder_at(out), entries, credentials, env=env, copies=copies)
        self.config_loader["catalog"] = self.study.entries
        self._hook_manager.unregister(name="bakeoff-run")
        self._hook_manager.register(RunHooks(self.study), name="bakeoff-run")
        self._leave_mlflow_out_unless_set_up(env)

    def _leave_mlflow_out_unless_set_up(self, env: str) -> None:
        """With no settings, kedro-mlflow picks a store that MLflow refuses, and ends the run."""
        conf = Path(self.config_loader.conf_source)
        files = [path for name in ("base", env) for path in (conf / name).glob("mlflow*")]
        if not files and "MLFLOW_TRACKING_URI" not in os.environ:
            for plugin, distribution in self._hook_manager.list_plugin_distinfo() or ():
                name = distribution.project_name.replace("_", "-")
                if name == "kedro-mlflow" and self._hook_manager.is_registered(plugin):
                    self._hook_manager.unregister(plugin)

    def _recipe(self) -> Recipe:
        try:
            settings = self.config_loader["parameters"]
        except MissingConfigException:
            studies = (self.project_path / "conf" / "studies").iterdir()
            raise InputError(
                f"There is no study {self.env}. Pass --env studies/NAME, with one of "
                f"{', '.join(sorted(path.name for path in studies))}."
            ) from None
        except UNREADABLE as error:
            raise InputError(f"The recipe is not valid: {' '.join(str(error).split())}") from None
        return parse_recipe({k: v for k, v in settings.items() if not _is_the_users(str(k))})

    @property
    def params(self) -> dict[str, Any]:
        return super().params | {"recipe": self.study.settings()}

    @property
    def catalog(self) -> CatalogProtocol:
        """For kedro-viz and notebooks, which run no hooks: the last finished run, whole."""
        catalog, folder = super().catalog, self.study.folder
        last = (folder.tested() or folder.manifests())[-1:]
        finished = {name: m.version(name) for m in last for name in m.files}
        for name in self.study.entries:
            if self.study.has(name) and name not in _SCORED:
                pin(catalog, name, finished.get(name, "no finished run"))
        return catalog
