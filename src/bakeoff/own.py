"""The user's own code, an estimator or a metric, as a file that a recipe can name."""

import base64
import functools
import hashlib
import importlib
import pickle
from pathlib import Path
from typing import Any

from bakeoff.errors import InputError, quote

SUFFIX = ".pkl"


def as_file(thing: Any, folder: Path) -> tuple[Path, bytes]:
    """The path in this folder, by its content, and that content."""
    content = _pickled(thing)
    return folder / f"{hashlib.sha256(content).hexdigest()[:16]}{SUFFIX}", content


def _pickled(thing: Any) -> bytes:
    import cloudpickle  # unlike pickle, it also takes lambdas and what a notebook defines

    try:
        return bytes(cloudpickle.dumps(thing))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"{quote(thing)} cannot be stored: {error}.") from None


def find(place: str) -> Any:
    """What a file holds, or an import path names."""
    module, _, name = place.rpartition(".")
    try:
        if place.endswith(SUFFIX):
            return pickle.loads(Path(place).read_bytes())
        return getattr(importlib.import_module(module), name)
    except Exception as error:  # loading runs the user's code
        raise InputError(f"{quote(place)} cannot be loaded: {error}.") from None


def as_text(thing: Any) -> str:
    """So that it can travel in a record, to a worker or into a stored model."""
    return base64.b64encode(_pickled(thing)).decode()


@functools.lru_cache(16)
def from_text(text: str) -> Any:
    try:
        return pickle.loads(base64.b64decode(text))
    except Exception as error:
        raise InputError(f"The run's own code cannot be loaded here: {error}.") from None
