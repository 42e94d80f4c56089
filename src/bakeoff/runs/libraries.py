"""A pickled model is only safe to use under the library versions that made it."""

import platform
from functools import cache
from importlib import metadata

from bakeoff.errors import InputError
from bakeoff.runs.folder import Folder, Manifest

_ALWAYS = ["scikit-learn", "numpy", "scipy", "pandas"]
_LEARNERS = ["lightgbm", "catboost", "xgboost", "xgboost-cpu"]


@cache
def installed() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in ["bakeoff", "kedro", *_ALWAYS, *_LEARNERS]:
        found = next(iter(metadata.distributions(name=name)), None)
        versions |= {name: found.version} if found else {}
    return versions


def needed(manifest: Manifest) -> dict[str, str]:
    """The versions that the run's model depends on."""
    learners = manifest.result["learners"] if manifest.result else _LEARNERS
    return {
        name: version
        for name, version in manifest.libraries.items()
        if name in _ALWAYS or (name in _LEARNERS and name.split("-")[0] in learners)
    }


def check_libraries(folder: Folder, manifest: Manifest) -> None:
    here = installed()
    changed = [
        f"{name} {version} (now {here.get(name, 'missing')})"
        for name, version in needed(manifest).items()
        if here.get(name) != version
    ]
    if changed:
        raise InputError(
            f"Run {manifest.run} was stored under {', '.join(changed)}, so its model was not "
            f"loaded. Train it again with: {folder.command(manifest.run)}"
        )
