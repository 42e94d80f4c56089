"""Who may read a file, so that what is made from a table is no more readable than the table."""

import contextlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class Access:
    """The permission bits that may be set, and the group that they are meant for."""

    mask: int
    group: int | None = None

    def __and__(self, other: "Access") -> "Access":
        groups = {self.group, other.group} - {None}
        if len(groups) > 1:
            return OWNER
        return Access(self.mask & other.mask, next(iter(groups), None))

    def create(self, path: Path) -> BinaryIO:
        """A new file, which nobody else can open even for a moment."""
        file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 & self._safe))  # noqa: SIM115
        self._share(path, 0o040)
        return file

    def make_folder(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir(self._safe, exist_ok=True)
        self._share(path, 0o050)

    def limit(self, path: Path) -> None:
        """Narrow a file, or a folder with all in it, that a library has written."""
        for each in (path, *path.rglob("*")) if self != ANYONE else ():
            each.chmod(each.stat().st_mode & self._safe)
            self._share(each, 0o050 if each.is_dir() else 0o040)

    @property
    def _safe(self) -> int:
        return self.mask if self.group is None else OWNER.mask

    def _share(self, path: Path, bits: int) -> None:
        """Someone outside the table's group cannot hand a file to it, and keeps it private."""
        if self.group is not None and self.mask & bits:
            with contextlib.suppress(PermissionError):
                os.chown(path, -1, self.group)
                path.chmod(path.stat().st_mode | bits)


OWNER, GROUP, ANYONE = Access(0o700), Access(0o770), Access(0o777)


def access_of(path: Path, copy: Path) -> Access:
    """By its permissions, those of all in it, and those of folders above it but not its copy."""
    path, shared, access = path.resolve(), [copy.resolve(), *copy.resolve().parents], ANYONE
    for step in (
        path,
        *path.rglob("*"),
        *(parent for parent in path.parents if parent not in shared),
    ):
        found = step.stat()
        others = stat.S_IXOTH if stat.S_ISDIR(found.st_mode) else stat.S_IROTH
        if not found.st_mode & others:
            access &= Access(GROUP.mask, found.st_gid) if found.st_mode & others << 3 else OWNER
    return access


def create_for(staged: Path, path: Path, access: Access) -> BinaryIO:
    """Open the file that will become `path`. A file that it replaces hands on its permissions."""
    if not path.exists():
        return access.create(staged)
    file, before = OWNER.create(staged), path.stat()
    mode = stat.S_IMODE(before.st_mode)
    if before.st_gid != staged.stat().st_gid:
        try:
            os.chown(staged, -1, before.st_gid)
        except PermissionError:  # our own group gets no more than anyone
            mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with contextlib.suppress(PermissionError):  # some mounts have no permissions to set
        staged.chmod(mode)
    return file
