"""Stored files: their format, and writing one so that it appears whole or not at all."""

import os
import re
import uuid
from pathlib import Path

from bakeoff.access import ANYONE, Access, create_for

FORMAT = 2  # of a stored run, and of a model's folder


def is_part(name: str) -> bool:
    """Whether a file of this name, from a record's folder, is one that `bundle.pack` makes."""
    return bool(re.fullmatch(r"spec\.json|arrays\.npz|members/\d+\.\w+", name))


def staged_name(name: str) -> str:
    return f".{name}.{uuid.uuid4().hex[:8]}.part"


def flush(path: Path) -> None:
    """To the disk, against a power cut. A folder's files are flushed one by one."""
    for file in path.rglob("*.*") if path.is_dir() else [path]:
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())


def publish(staged: Path, path: Path) -> None:
    flush(staged)
    staged.replace(path)


def write_anew(path: Path, content: bytes, access: Access) -> None:
    """Unlike `write_whole`, this takes no permissions from a file that it replaces."""
    staged = path.with_name(staged_name(path.name))
    try:
        with access.create(staged) as file:
            file.write(content)
        publish(staged, path)
    finally:
        staged.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, access: Access = ANYONE) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(staged_name(path.name))
    try:
        with create_for(staged, path, access) as file:
            file.write(content)
        publish(staged, path)
    finally:
        staged.unlink(missing_ok=True)
