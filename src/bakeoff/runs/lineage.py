"""Which earlier run a partial run builds on, and which of its files still hold."""

import json

from kedro.pipeline import Pipeline

from bakeoff.bundle import jsonable
from bakeoff.errors import InputError, listing
from bakeoff.files import FORMAT
from bakeoff.pipelines import training_pipeline
from bakeoff.pipelines.wiring import HINT, setting, step_of
from bakeoff.recipe import Recipe, parse_recipe
from bakeoff.recipe.files import recorded
from bakeoff.runs.folder import Folder, Manifest


def find_parent(folder: Folder, needed: set[str]) -> Manifest:
    """The run whose needed files are newest, so a redrawn report brings no old model back."""
    able = [m for m in folder.manifests() if m.format == FORMAT and needed <= set(m.files)]
    if not able:
        raise InputError(
            f"No finished run in {folder.path} holds {listing(sorted(needed), 4)} in format "
            f"{FORMAT}. Run the earlier stages first."
        )
    return max(
        able, key=lambda m: (sorted((m.version(name) for name in needed), reverse=True), m.finished)
    )


def inherited_files(parent: Manifest, running: Pipeline, recipe: Recipe) -> dict[str, str]:
    """The parent's files, less all that lies downstream of what is being rebuilt."""
    whole = training_pipeline("source", facts="run_facts")
    rebuilt = {node.name for node in running.nodes} & {node.name for node in whole.nodes}
    stale = whole.from_nodes(*rebuilt).all_outputs()
    if between := sorted(running.inputs() & stale):
        raise InputError(
            f"This run would mix new results with an old {between[0]}. Run the stages between."
        )
    files = {name: file for name, file in parent.files.items() if name not in stale}
    steps = map(step_of, whole.to_outputs(*files).nodes)
    settings = {name for step in steps for name in step.reads if name[-1] != HINT} - {"run"}
    # Through JSON as the parent's went, which has no infinity and only text as keys.
    as_stored = json.loads(json.dumps(jsonable(recorded(recipe))))
    before, now = parse_recipe(parent.recipe), parse_recipe(as_stored)
    if changed := sorted(n for n in settings if setting(before, n) != setting(now, n)):
        raise InputError(
            f"The settings {listing(changed)} have changed since run {parent.run}, and earlier "
            "stages depend on them. Run all pipelines."
        )
    return files
