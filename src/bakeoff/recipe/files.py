"""Recipes as files: read one, anchor its paths, and record it without secrets."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc

from bakeoff.errors import InputError
from bakeoff.own import SUFFIX
from bakeoff.recipe import Recipe, parse_recipe
from bakeoff.recipe.secrets import Redaction, filled_in
from bakeoff.urls import is_url, location

UNREADABLE = (yaml.YAMLError, OmegaConfBaseException, UnicodeError)
_PATHS = {"table": ("path", "test"), "scoring": ("path", "out"), "run": ("out",)}


def _resolved(path: Path) -> Any:
    """A Kedro project that calls us has switched `oc.env` off, so it runs under a name of ours."""
    OmegaConf.register_new_resolver("bakeoff.env", oc.env, replace=True)
    text = re.sub(r"(?<!\\)\$\{oc\.env:", "${bakeoff.env:", path.read_text(encoding="utf-8-sig"))
    stream = io.StringIO(text)  # an error quotes no line of a stream
    return OmegaConf.to_container(OmegaConf.load(stream), resolve=True)


def read_credentials(recipe: Path) -> dict[str, Any]:
    """From a credentials.yml beside the recipe, as in a study's folder."""
    path = recipe.with_name("credentials.yml")
    try:
        return dict(_resolved(path)) if path.exists() else {}
    except (*UNREADABLE, ValueError, TypeError) as error:  # its text may quote the file
        unset = re.search(r"Environment variable '\w+' not found", str(error))
        cause = unset[0] if unset else "it is not valid YAML"
        raise InputError(f"{path} cannot be read: {cause}.") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The file's settings, read as Kedro reads a study's."""
    try:
        settings = _resolved(path)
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
        return path if is_url(path := location(path)) else str(base / Path(path).expanduser())

    settings = recipe.model_dump(exclude_defaults=True)
    settings["table"] = filled_in(settings.get("table", {}))
    for section, keys in _PATHS.items():
        part = settings.get(section, {})
        part |= {key: absolute(part[key]) for key in keys if key in part}
        if "filepath" in part.get("dataset", {}):
            part["dataset"]["filepath"] = absolute(part["dataset"]["filepath"])
    places = [(entry, "model") for entry in settings.get("search", {}).get("models") or []]
    for part, key in (*places, (settings.get("goal", {}), "metric")):
        if part.get(key, "").endswith(SUFFIX):
            part[key] = absolute(part[key])
    return parse_recipe(settings)


def recorded(recipe: Recipe) -> dict[str, Any]:
    """What the recipe states, less secrets and the settings of one invocation."""
    settings = recipe.model_dump(
        exclude_defaults=True, exclude={"scoring": True, "run": {"out", "scheduler", "mlflow"}}
    )
    settings["table"] = Redaction(settings.get("table", {})).safe
    return {key: value for key, value in settings.items() if value != {}} | {"seed": recipe.seed}


def as_yaml(settings: Mapping[str, Any]) -> str:
    """OmegaConf would take `${` in a user's text for an interpolation."""

    def escaped(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: escaped(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [escaped(each) for each in value]
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value

    return OmegaConf.to_yaml(OmegaConf.create(escaped(settings)))
