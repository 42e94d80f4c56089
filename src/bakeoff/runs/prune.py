"""Claim a run's place in its folder, and free the space of runs that nobody needs.

A folder may hold its user's files too. So a file is deleted only if a run's record lists it, or if
it has one of our names in a place that is named by a run's id. A folder goes only once it is empty.
"""

import contextlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from bakeoff.files import is_part, write_whole
from bakeoff.runs.folder import RUN_ID, Folder, Manifest
from bakeoff.runs.ledger import spent_files

_CLAIM, _RUNNING, _PRUNED = "claim.json", "running.lock", "pruned.json"
_OLD_CLAIM = "inherited.json"  # format 1 listed only the files of earlier runs
_COPIES = ("source.parquet", "test_source.parquet")
# The records come last, so that the next prune can finish an interrupted one.
_IN_A_HOME = (*_COPIES, "model", "recipe.yml", _RUNNING, _PRUNED, _OLD_CLAIM, _CLAIM)
_DATASET = re.compile(rf"\d\d_\w+/([^/]+)/{RUN_ID}/\1|runs/{RUN_ID}/(test_)?source\.parquet")
_STAGED = re.compile(r"\.(.+)\.[0-9a-f]{8}\.part")


def _lock(folder: Folder, run: str) -> FileLock:
    return FileLock(folder.home(run) / _RUNNING, thread_local=False)


def claim(folder: Folder, run: str, files: Iterable[str]) -> FileLock:
    """Announce the files that a run will write or read.

    The lock shows that the run is alive; the system releases it if the process dies.
    """
    with folder.lock():
        write_whole(folder.home(run) / _CLAIM, json.dumps(list(files)).encode())
        lock = _lock(folder, run)
        lock.acquire()
    return lock


def _is_running(folder: Folder, run: str) -> bool:
    try:
        with _lock(folder, run).acquire(timeout=0):
            return False
    except Timeout:
        return True


def _files_of(folder: Folder, run: str) -> set[Path]:
    """What the run's records list: its own datasets, and those that it took from earlier runs."""
    home, listed = folder.home(run), []
    for name in ("manifest.json", _PRUNED):
        with contextlib.suppress(FileNotFoundError):
            listed += json.loads((home / name).read_bytes())["files"].values()
    with contextlib.suppress(FileNotFoundError):
        listed += json.loads((home / _CLAIM).read_bytes())
    with contextlib.suppress(FileNotFoundError):
        listed += json.loads((home / _OLD_CLAIM).read_bytes()).values()
        listed += [p.relative_to(folder.path).as_posix() for p in folder.path.glob(f"*/*/{run}/*")]
    listed += [f"runs/{run}/{name}" for name in _COPIES]
    return {folder.path / file for file in listed if _DATASET.fullmatch(file)}


def _remove(paths: Iterable[Path]) -> int:
    """Delete files, what was staged to become them, and their folders if empty. Counts bytes."""
    freed = 0
    for path in paths:
        if path.is_dir():  # a record's folder
            inside = [file.relative_to(path).as_posix() for file in path.glob("**/*")]
            parts = [path / name for name in inside if is_part(name) or _STAGED.fullmatch(name)]
            freed += _remove(sorted(parts, key=lambda part: -len(part.parts)))
            for folder in (path / "members", path):
                with contextlib.suppress(OSError):
                    folder.rmdir()
        beside = path.parent.glob(".*.part")
        staged = [p for p in beside if (m := _STAGED.fullmatch(p.name)) and m[1] == path.name]
        for file in (*staged, path):
            if file.is_file():
                freed += file.stat().st_size
                file.unlink()
        with contextlib.suppress(OSError):
            path.parent.rmdir()
    return freed


def _home_files(folder: Folder, run: str) -> list[Path]:
    return [folder.home(run) / name for name in ("manifest.json", *_IN_A_HOME)]


def discard(folder: Folder, run: str) -> None:
    """Remove what a run that will never finish has written."""
    own = [path for path in _files_of(folder, run) if path.parent.name == run]
    with contextlib.suppress(OSError):  # the next prune will try again
        _remove([*own, *_home_files(folder, run)])


def _kept(folder: Folder, manifests: list[Manifest], keep: int) -> tuple[set[str], str]:
    """The live run and all since the last `keep` models, and the first id of those since."""
    tested = [manifest.finished for manifest in manifests if manifest.result]
    since = tested[-keep] if len(tested) >= keep else ""
    recent, live = {m.run for m in manifests if m.finished >= since}, folder.live()
    return recent | ({live.run} if live else set()), min(recent, default="")


def prune(folder: Folder, keep: int, wait: float | None = None) -> tuple[list[str], int, int]:
    """Returns the finished runs that were deleted, the records of scorings, and the bytes."""
    with folder.lock():
        records = ("manifest.json", _CLAIM, _OLD_CLAIM, _PRUNED)
        runs = {home.name for home in folder.homes() if any((home / n).exists() for n in records)}
        running = {run for run in runs if _is_running(folder, run)}
        manifests = folder.manifests()
        kept, oldest = _kept(folder, manifests, keep)
        needed = {path for run in kept | running for path in _files_of(folder, run)}
        doomed = sorted(runs - kept - running)
        files = {path for run in doomed for path in _files_of(folder, run)}
        for home in map(folder.home, doomed):
            with contextlib.suppress(FileNotFoundError):
                (home / "manifest.json").replace(home / _PRUNED)
        # Scoring has no manifest. Its reports go with age; its predictions are the user's.
        for path in folder.path.glob("10_scoring/batch_report.json/*/batch_report.json"):
            if re.fullmatch(RUN_ID, path.parent.name) and path.parent.name < oldest:
                files.add(path)
        files.update(spent := [path for path in spent_files(folder, oldest, wait) if path.exists()])
        homes = [path for run in doomed for path in _home_files(folder, run)]
        freed = _remove(path for path in (*sorted(files), *homes) if path not in needed)
    return (
        [manifest.run for manifest in manifests if manifest.run in doomed],
        len({path.parent for path in spent}),
        freed,
    )
