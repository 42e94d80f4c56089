"""Which earlier run a partial run builds on, and which of its files still hold."""

import json
from functools import reduce
from typing import Any

from kedro.io import CatalogProtocol, Version
from kedro.pipeline import Pipeline

from bakeoff.errors import InputError, listing
from bakeoff.recipe import Recipe, parse_recipe
from bakeoff.report.summary import jsonable
from bakeoff.runs.folder import Folder, Manifest
from bakeoff.runs.recipes import recorded


def pin(catalog: CatalogProtocol, name: str, load: str, save: str | None = None) -> None:
    catalog[name] = catalog.get(name, version=Version(load, save))  # type: ignore[call-arg]


def find_parent(folder: Folder, needed: set[str]) -> Manifest:
    """The run whose needed files are newest, so a redrawn report brings no old model back."""
    able = [manifest for manifest in folder.manifests() if needed <= set(manifest.files)]
    if not able:
        raise InputError(
            f"No finished run in {folder.path} holds {listing(sorted(needed), 4)}. "
            "Run the earlier stages first."
        )
    return max(
        able, key=lambda m: (sorted((m.version(name) for name in needed), reverse=True), m.finished)
    )


def _setting(recipe: Recipe, name: str) -> Any:
    return reduce(getattr, name.split("."), recipe)


def inherited_files(
    parent: Manifest, running: Pipeline, whole: Pipeline, recipe: Recipe
) -> dict[str, str]:
    """The parent's files, less all that lies downstream of what is being rebuilt."""
    stale = whole.from_nodes(*(node.name for node in running.nodes)).all_outputs()
    if between := sorted(running.inputs() & stale):
        raise InputError(
            f"This run would mix new results with an old {between[0]}. Run the stages between."
        )
    files = {name: file for name, file in parent.files.items() if name not in stale}
    settings = {
        n.removeprefix("params:")
        for n in whole.to_outputs(*files).inputs()
        if n.startswith("params:")
    }
    # Through JSON as the parent's went, which has no infinity and only text as keys.
    as_stored = json.loads(json.dumps(jsonable(recorded(recipe))))
    before, now = parse_recipe(parent.recipe), parse_recipe(as_stored)
    if changed := sorted(n for n in settings - {"run"} if _setting(before, n) != _setting(now, n)):
        raise InputError(
            f"The settings {listing(changed)} have changed since run {parent.run}, and earlier "
            "stages depend on them. Run all pipelines."
        )
    return files
