"""Turn the estimators and the metric that Python gives into files that the recipe names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bakeoff import own
from bakeoff.access import OWNER
from bakeoff.files import write_whole


def _kept(thing: Any, folder: Path) -> str:
    """A function may hold data, so the file is its owner's alone."""
    path, content = own.as_file(thing, folder / "own")
    if not path.exists():
        write_whole(path, content, OWNER)
    return str(path)


def _entry(name: Any, model: Any, table: Any, folder: Path) -> Any:
    if isinstance(model, str | Mapping):
        return (
            model
            if name is None
            else {"name": name} | (dict(model) if isinstance(model, Mapping) else {"model": model})
        )
    from bakeoff.model.learners.own import how_held, unfitted

    name = type(model).__name__ if name is None else name
    content = {
        "estimator": unfitted(model, f"The model {name}"),
        "held": {} if table is None else how_held(table),
    }
    return {"name": name, "model": _kept(content, folder)}


def as_options(models: Any, metric: Any, table: Any, folder: Path) -> dict[str, Any]:
    """`table` is the frame that the run was given, if any."""
    if models is not None and not isinstance(models, str):
        listed = [models] if hasattr(models, "fit") else models
        named = listed.items() if isinstance(listed, Mapping) else ((None, each) for each in listed)
        models = [_entry(name, model, table, folder) for name, model in named]
    return {"models": models, "metric": _kept(metric, folder) if callable(metric) else metric}
