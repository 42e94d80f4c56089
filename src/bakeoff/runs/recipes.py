"""Recipes as files: read one, anchor its paths, and record it without credentials."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bakeoff.errors import InputError
from bakeoff.recipe import Recipe, parse_recipe

UNREADABLE = (yaml.YAMLError, OmegaConfBaseException, UnicodeError)
_PATHS = {"table": ("path", "test"), "scoring": ("path", "out"), "run": ("out",)}
_SECRET_KEY = re.compile(r"(?i)credentials|passw|secret|token|^(con|key|auth|headers)$|_key$")
_SECRET_IN_URL = re.compile(r"(?<=://)[^/\s]*@|(?<=\S)\?\S*=\S*$")


def read_settings(path: Path) -> dict[str, Any]:
    """The file's settings, read as Kedro reads a study's."""
    try:
        settings = OmegaConf.to_container(OmegaConf.load(path), resolve=True)
    except OSError as error:
        raise InputError(f"The recipe {path} cannot be read: {error.strerror or error}.") from None
    except UNREADABLE as error:
        raise InputError(
            f"The recipe {path} is not valid: {' '.join(str(error).split())}"
        ) from None
    if not isinstance(settings, dict):
        raise InputError(f"The recipe {path} must hold sections such as table: and target:.")
    return {str(key): value for key, value in settings.items()}


def anchored(recipe: Recipe, base: Path) -> Recipe:
    def absolute(path: str) -> str:
        return path if "://" in path else str(base / Path(path).expanduser())

    settings = recipe.model_dump(exclude_defaults=True)
    for section, keys in _PATHS.items():
        part = settings.get(section, {})
        part |= {key: absolute(part[key]) for key in keys if key in part}
        if "filepath" in part.get("dataset", {}):
            part["dataset"]["filepath"] = absolute(part["dataset"]["filepath"])
    return parse_recipe(settings)


def recorded(recipe: Recipe) -> dict[str, Any]:
    """What the recipe states, less secrets and the settings of one invocation."""
    settings = recipe.model_dump(
        exclude_defaults=True, exclude={"scoring": True, "run": {"out", "scheduler"}}
    )
    table = settings.get("table", {})
    table |= _without_secrets(
        {key: table[key] for key in ("path", "test", "dataset") if key in table}
    )
    return {key: value for key, value in settings.items() if value != {}} | {"seed": recipe.seed}


def _without_secrets(value: Any, key: str = "") -> Any:
    if key == "credentials":
        # A name points into credentials.yml; inline ones become such a name.
        return value if isinstance(value, str) else "table"
    if isinstance(value, Mapping):
        return {
            name: _without_secrets(each, name)
            for name, each in value.items()
            if name == "credentials" or not _SECRET_KEY.search(str(name))
        }
    return (
        _SECRET_IN_URL.sub("", value)
        if isinstance(value, str) and "://" in value and key != "sql"
        else value
    )


def as_yaml(settings: Mapping[str, Any]) -> str:
    """OmegaConf would take `${` in a user's text for an interpolation."""

    def escaped(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: escaped(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [escaped(each) for each in value]
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value

    return OmegaConf.to_yaml(OmegaConf.create(escaped(settings)))
