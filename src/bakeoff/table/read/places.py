"""From a path, a URL, a folder or a zip archive to the files that hold the table."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, TypeAlias

import fsspec
import pandas as pd

from bakeoff.errors import InputError, UnreachableError, listing
from bakeoff.table.read import formats
from bakeoff.table.read.request import Request
from bakeoff.urls import is_url, location, safe_url

Origin: TypeAlias = str | pd.DataFrame

_PATIENCE = 60  # seconds of silence from a server
_LATER = (408, 425, 429)  # like 5xx, these statuses may pass
_HIDDEN = re.compile(r"(^|/)(\.|_[^/=]*(/|$)|~\$|Thumbs\.db|desktop\.ini)")
_ABOUT = re.compile(r"(?i)read.?me|licen[cs]e|manifest|metadata")
_IN_A_WORKBOOK = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")


def as_origin(table: Any) -> Origin:
    """A location or a pandas frame, from a path or from any frame that converts to one."""
    if isinstance(table, str | os.PathLike):
        return location(table)
    if hasattr(table, "to_arrow") and not isinstance(table, pd.DataFrame):
        table = table.to_arrow()
    if hasattr(table, "schema") and hasattr(table, "to_batches"):
        from bakeoff.table.read.typed import from_arrow

        return from_arrow(table)
    table = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"A table is a path or a DataFrame, not a {type(table).__name__}.")
    return table


def origin_name(origin: Origin) -> str:
    if not isinstance(origin, str):
        return "The table"
    shown = re.split("[?;#]", safe_url(origin))[0] if is_url(origin) else origin
    return PurePath(shown.split("::")[0]).name


@dataclass(frozen=True)
class Place:
    """One file, or the parts of a Parquet table under `root`."""

    system: Any
    paths: list[str]
    format: formats.Format = "text"
    compression: str | None = None
    root: str | None = None

    def open(self, at: int = 0) -> Any:
        return self.system.open(self.paths[at], "rb", compression=self.compression)

    def start(self) -> bytes:
        with self.open() as file:
            return bytes(file.read(512))


@contextmanager
def opened(location: str, request: Request) -> Iterator[Place]:
    with ExitStack() as stack:
        path = location
        if is_url(location):
            path = f"{stack.enter_context(tempfile.TemporaryDirectory())}/table"
            _download(location, path)
        local = fsspec.filesystem("file")
        is_folder = Path(path).is_dir()
        place = _within(local, path, request) if is_folder else _file(local, path, request.name)
        if place.format == "zip":
            file = stack.enter_context(place.open())
            archive = fsspec.filesystem("zip", fo=file, skip_instance_cache=True)
            stack.callback(archive.close)
            is_workbook = any(map(archive.isfile, _IN_A_WORKBOOK))
            place = (
                replace(place, format="workbook") if is_workbook else _within(archive, "", request)
            )
        if place.format == "zip":
            raise InputError(f"{request.name} holds another zip archive. Unpack it first.")
        yield place


def _download(url: str, path: str) -> None:
    """Once, so that every pass reads the same bytes."""
    is_web, options = url.lower().startswith(("http:", "https:")), {}
    if is_web:
        from aiohttp import ClientTimeout

        patience = ClientTimeout(sock_connect=_PATIENCE, sock_read=_PATIENCE)
        options = {"client_kwargs": {"timeout": patience, "trust_env": True}}
    try:
        system, inner = fsspec.url_to_fs(url, skip_instance_cache=True, **options)
    except (ImportError, ValueError) as error:
        raise InputError(f"{url} cannot be opened: {str(error).rstrip('.')}.") from None
    try:
        if is_web or not system.isdir(inner):
            system.get_file(inner, path)
        else:
            system.get(inner.rstrip("/") + "/", path, recursive=True)
    except FileNotFoundError:
        raise InputError(f"There is nothing at {url} (not found). Check the address.") from None
    except Exception as error:  # each file system has errors of its own
        if getattr(error, "filename", None) == path or getattr(error, "errno", None) == 28:
            raise
        status = getattr(error, "status", None)
        cause = f"HTTP status {status}" if status else str(error) or "no answer in time"
        refused = isinstance(error, PermissionError) or "Credentials" in type(error).__name__
        if refused or (status and status < 500 and status not in _LATER):
            raise InputError(f"{url} refuses to be read: {cause}.") from None
        raise UnreachableError(f"{url} cannot be reached: {cause}.") from None


def _file(system: Any, path: str, name: str) -> Place:
    place = Place(system, [path])
    compression = formats.compression_of(place.start())
    named = fsspec.utils.infer_compression(name)
    place = replace(place, compression=compression or (None if named in ("zip", "gzip") else named))
    return replace(place, format=formats.format_of(name, place.start()))


def _in_order(path: str) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]


def _within(system: Any, root: str, request: Request) -> Place:
    base = system.info(root)["name"].rstrip("/") if root else ""
    inside = {path.removeprefix(base).lstrip("/"): path for path in system.find(root)}
    if any(re.search(r"(^|/)(_delta_log|\.hoodie)/|\.metadata\.json$", name) for name in inside):
        raise InputError(
            f"{request.name} is a Delta, Hudi or Iceberg table, whose files also hold deleted "
            "rows. Export it as Parquet, or name a dataset that reads it in a recipe."
        )
    names = sorted((name for name in inside if not _HIDDEN.search(name)), key=_in_order)
    data = [name for name in names if not _ABOUT.match(PurePosixPath(name).name)] or names
    tables = [name for name in data if formats.named_format(name)] or data
    if not tables:
        raise InputError(f"{request.name} holds no file.")
    if others := sorted(set(names) - set(tables)):
        request.notes.append(f"Passed over {listing(others)} in {request.name}.")
    first = _file(system, inside[tables[0]], tables[0])
    if first.format == "parquet" and len(set(map(formats.named_format, tables))) == 1:
        return replace(first, paths=[inside[name] for name in tables], root=base)
    if len(tables) > 1:
        raise InputError(
            f"{request.name} holds {len(tables):,} files that could be the table: "
            f"{listing(tables)}. Pass one of them, or join them into one file."
        )
    return first
