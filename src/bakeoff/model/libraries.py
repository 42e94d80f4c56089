"""Which libraries are installed. A pickle is only safe to use under those that made it."""

import platform
import sys
from collections.abc import Mapping
from functools import cache
from importlib import metadata

from bakeoff.errors import InputError

_DISTRIBUTIONS = {
    "sklearn": ["scikit-learn"],
    "xgboost": ["xgboost", "xgboost-cpu"],
    **{name: [name] for name in ("numpy", "scipy", "pandas", "lightgbm", "catboost")},
}


class LibrariesChangedError(InputError):
    """A pickle was stored under other versions than those installed."""


def python_version() -> dict[str, str]:
    return {"python": ".".join(platform.python_version_tuple()[:2])}


@cache
def _version(name: str) -> str | None:
    if name == "python":
        return python_version()[name]
    found = next(iter(metadata.distributions(name=name)), None)
    return found.version if found else None


def versions_of(modules: set[str]) -> dict[str, str]:
    """Of the distributions that these modules come from. A user's own file has none."""
    packages = (
        {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"__main__"}
    )
    known = _DISTRIBUTIONS
    if not packages <= set(known):
        known = {**metadata.packages_distributions(), **known}  # reads every distribution's files
    names = sorted({name for package in packages for name in known.get(package, [])})
    return {name: version for name in names if (version := _version(name))}


def installed() -> dict[str, str]:
    own = {name: _version(name) or "" for name in ("bakeoff", "kedro")}
    return {"python": platform.python_version(), **own, **versions_of(set(_DISTRIBUTIONS))}


def check_versions(needed: Mapping[str, str]) -> None:
    changed = [
        f"{name} {version} (now {_version(name) or 'missing'})"
        for name, version in needed.items()
        if _version(name) != version
    ]
    if changed:
        raise LibrariesChangedError(
            f"The model is a pickle from {', '.join(changed)}, so it was not loaded."
        )
