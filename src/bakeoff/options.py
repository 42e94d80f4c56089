"""Lay the options of the command, or the keywords of Python, over a recipe."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bakeoff.errors import InputError, quote, suggest
from bakeoff.urls import is_url, location, safe_url

# option: its place in the recipe
PLACES = {
    "target": "target.column",
    "positive": "target.positive",
    "task": "target.task",
    "weight": "target.weight",
    "baseline": "target.baseline",
    "test": "table.test",
    "sheet": "table.sheet",
    "encoding": "table.encoding",
    "separator": "table.separator",
    "decimal": "table.decimal",
    "dates": "table.dates",
    "drop": "columns.drop",
    "id": "columns.ids",
    "keep": "columns.keep",
    "monotone": "columns.monotone",
    "time": "split.time",
    "group": "split.group",
    "related": "split.related",
    "mix": "split.mix",
    "real_rows": "split.real_rows",
    "metric": "goal.metric",
    "quantile": "goal.quantile",
    "tweedie_power": "goal.tweedie_power",
    "gain": "goal.gain",
    "threshold": "goal.threshold",
    "min_precision": "goal.min_precision",
    "min_recall": "goal.min_recall",
    "capacity": "goal.capacity",
    "prevalence": "goal.prevalence",
    "effort": "search.effort",
    "models": "search.models",
    "exhaustive": "search.exhaustive",
    "choose": "ship.choose",
    "refit": "ship.refit",
    "promote": "ship.promote",
    "require_live": "ship.require_live",
    "segment": "report.segments",
    "name": "run.name",
    "mlflow": "run.mlflow",
    "readers": "run.readers",
    "out": "run.out",
    "jobs": "run.jobs",
    "budget": "run.budget",
}
_THRESHOLD_RULES = ("threshold", "min_precision", "min_recall", "capacity")


def section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    """The section, ready to be changed. A recipe may leave it out or leave it empty."""
    found = settings[name] = settings.get(name) or {}
    if not isinstance(found, dict):
        raise InputError(
            f"The recipe's {quote(name)} must be a section of keys, not {quote(found)}."
        )
    return found


def flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for section, part in settings.items():
        yield from (
            ((f"{section}.{k}", v) for k, v in part.items())
            if isinstance(part, dict)
            else [(section, part)]
        )


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | int) else list(names)


def _gain(text: str) -> dict[str, float]:
    try:
        pairs = [part.split("=") for part in text.split(",")]
        return {outcome.strip().lower(): float(worth) for outcome, worth in pairs}
    except ValueError:
        raise InputError(f"The gain {quote(text)} should look like tp=12.5,fp=-2.") from None


def _directions(stated: Any) -> dict[str, str]:
    if isinstance(stated, Mapping):
        return dict(stated)
    pairs = [str(each).rpartition("=") for each in _listed(stated)]
    if wrong := [
        "".join(pair) for pair in pairs if not pair[0] or pair[2].strip() not in ("up", "down")
    ]:
        raise InputError(f"--monotone takes COLUMN=up or COLUMN=down, not {quote(wrong[0])}.")
    return {name: direction.strip() for name, _, direction in pairs}


def _models(names: Any, settings: dict[str, Any]) -> list[Any]:
    """A name from the recipe picks that model, with its parameters and its grid."""
    names = [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
    entries = section(settings, "search").get("models") or []
    stated = {e.get("name") or e.get("model"): e for e in entries if isinstance(e, dict)}
    if spaces := section(settings, "tuning").get("spaces"):
        kept = [n.get("name") or n.get("model") if isinstance(n, dict) else n for n in names]
        settings["tuning"]["spaces"] = [
            s for s in spaces if not isinstance(s, dict) or s.get("model") in kept
        ]
    return [stated.get(name, name) if isinstance(name, str) else name for name in names]


def apply_options(settings: dict[str, Any], options: Mapping[str, Any]) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    if any(rule in given for rule in _THRESHOLD_RULES):
        for rule in _THRESHOLD_RULES:
            section(settings, "goal").pop(rule, None)
    if "seed" in given:
        settings["seed"] = seed = given.pop("seed")
        for name in ("split", "folds", "search"):
            section(settings, name).update(
                {"seed": seed} if "seed" in section(settings, name) else {}
            )
    for name, value in given.items():
        if name not in PLACES:
            raise InputError(
                f"There is no option {quote(name)}. {suggest(name, [*PLACES, 'seed'])}"
            )
        home, key = PLACES[name].split(".")
        if name in ("drop", "keep", "id", "mix", "segment"):
            value = _listed(section(settings, home).get(key) or []) + _listed(value)
        elif name == "monotone":
            value = (section(settings, home).get(key) or {}) | _directions(value)
        elif name == "models":
            value = _models(value, settings)
        elif name == "gain" and isinstance(value, str):
            value = _gain(value)
        elif isinstance(value, os.PathLike):
            value = location(value)
        section(settings, home)[key] = value.item() if hasattr(value, "item") else value


def default_folder(table: str, target: str) -> str:
    stem = re.sub(
        r"(\.\w{2,7})?(\.(gz|bz2|xz|zip))?$",
        "",
        re.split(r"[/\\]", re.split("[?;#]", safe_url(table))[0] if is_url(table) else table)[-1],
        count=1,
    )
    return (
        "bakeoff-runs/"
        + re.sub(r'[\x00-\x1f<>:"/\\|?*\[\]]', "_", f"{stem}-{target.strip()}")[:100]
    )
