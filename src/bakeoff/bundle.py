"""A record as a few files in stable formats: a description, its arrays, and any other files.

    spec.json     the record, with a name in place of each array or file
    arrays.npz    the arrays
    members/      the files

A field joins the arrays or the files by its type, `Array` or `Annotated[bytes, *file_of(...)]`.
"""

import contextlib
import hashlib
import io
import json
import math
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from bakeoff.errors import InputError
from bakeoff.files import FORMAT, is_part, staged_name

SPEC, ARRAYS = "spec.json", "arrays.npz"

Record = TypeVar("Record")
Files = dict[str, bytes]


@dataclass
class _Parts:
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    files: Files = field(default_factory=dict)


def _keep_array(array: np.ndarray, info: Any) -> str:
    name = f"array_{len(info.context.arrays)}"
    info.context.arrays[name] = array
    return name


Array = Annotated[
    np.ndarray,
    PlainValidator(lambda name, info: info.context.arrays[name]),
    PlainSerializer(_keep_array),
]


def file_of(
    suffix: str, write: Callable[[Any], bytes] = bytes, read: Callable[[bytes], Any] = bytes
) -> tuple[PlainValidator, PlainSerializer]:
    def keep(value: Any, info: Any) -> str:
        name = f"members/{len(info.context.files)}.{suffix}"
        info.context.files[name] = write(value)
        return name

    return PlainValidator(lambda name, info: read(info.context.files[name])), PlainSerializer(keep)


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def jsonable(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, dict):
        return {key: jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _zipped(arrays: dict[str, np.ndarray]) -> bytes:
    """As numpy.savez_compressed does, at a level that is several times faster."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def pack(record: Any) -> Files:
    """The description comes last, since whoever finds it may read the rest."""
    parts = _Parts()
    plain = adapter(type(record)).dump_python(record, context=parts, warnings=False)
    files = parts.files | {ARRAYS: _zipped(parts.arrays)}
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    spec = {"format": FORMAT, "files": sums, **jsonable(plain)}
    return files | {SPEC: json.dumps(spec, indent=1).encode()}


def write(files: Files, system: Any, folder: str) -> list[str]:
    """Into a folder of an fsspec file system, in place of an earlier record and nothing else."""
    earlier: dict[str, str] = {}
    if system.exists(f"{folder}/{SPEC}"):
        try:
            earlier = dict(json.loads(system.cat_file(f"{folder}/{SPEC}"))["files"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} holds a {SPEC} that is no model's. Choose another."
            ) from None
    elif clash := [name for name in files if system.exists(f"{folder}/{name}")]:
        raise InputError(f"{folder} holds a {clash[0]} that is no model's. Choose another folder.")
    staged = {name: f"{folder}/{staged_name(name.rpartition('/')[2])}" for name in files}
    try:
        for name, content in files.items():
            system.makedirs(f"{folder}/{name}".rpartition("/")[0], exist_ok=True)
            system.pipe_file(staged[name], content)
        for name in files:
            system.mv(staged.pop(name), f"{folder}/{name}")
    finally:
        stale = [f"{folder}/{n}" for n in earlier if n not in files and not staged and is_part(n)]
        for path in (*staged.values(), *stale):
            with contextlib.suppress(OSError):
                system.rm_file(path)
    return list(files)


def unpack(kind: type[Record], read: Callable[[str], bytes], where: str) -> Record:
    """`read` gives a file's content by its name."""
    try:
        spec = json.loads(read(SPEC))
        if spec["format"] > FORMAT:
            raise InputError(
                f"{where} is in format {spec['format']}, from a newer bakeoff. This one reads "
                f"formats up to {FORMAT}: upgrade it."
            )
        files = {name: read(name) for name in spec["files"]}
        for name, content in files.items():
            if hashlib.sha256(content).hexdigest() != spec["files"][name]:
                raise InputError(f"{where} is damaged: {name} is not the file that was stored.")
        parts = _Parts(dict(np.load(io.BytesIO(files[ARRAYS]))), files)
        record: Record = adapter(kind).validate_python(spec, context=parts)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{where} is not whole: it lacks {error.filename or error}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{where} is damaged: its {SPEC} cannot be read.") from None
    return record
