"""Claim a run's place in its folder, and free the space of runs that nobody needs."""

import json
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from bakeoff.runs.folder import Folder, write_whole

_VERSIONS = "[0-9][0-9]_*/*/*"  # layer, dataset, run


def _lock(folder: Folder, run: str) -> FileLock:
    return FileLock(folder.home(run) / "running.lock", thread_local=False)


def _gate(folder: Folder) -> FileLock:
    """Held while pruning, and while a run announces itself."""
    return FileLock(folder.path / "runs" / "prune.lock")


def claim(folder: Folder, run: str, inherited: dict[str, str]) -> FileLock:
    """The lock shows that the run is alive; the system releases it if the process dies."""
    with _gate(folder):
        write_whole(folder.home(run) / "inherited.json", json.dumps(inherited).encode())
        lock = _lock(folder, run)
        lock.acquire()
    return lock


def _is_running(folder: Folder, run: str) -> bool:
    try:
        with _lock(folder, run).acquire(timeout=0):
            return False
    except Timeout:
        return True


def discard(folder: Folder, run: str) -> None:
    """Remove what a run that will never finish has written."""
    for path in [*(p for p in folder.path.glob(_VERSIONS) if p.name == run), folder.home(run)]:
        shutil.rmtree(path, ignore_errors=True)


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def prune(folder: Folder, keep: int) -> tuple[list[str], int]:
    """Keep the live run, and all since the last `keep` models. Returns the runs and bytes gone."""
    with _gate(folder):
        homes = [home for home in (folder.path / "runs").iterdir() if home.is_dir()]
        # Ask who is running first: a run that ends in between is then among the manifests.
        running = [home for home in homes if _is_running(folder, home.name)]
        manifests, live = folder.manifests(), folder.live()
        tested = [manifest.finished for manifest in manifests if manifest.result]
        since = tested[-keep] if len(tested) >= keep else ""
        kept = [m for m in manifests if m.finished >= since or m == live]
        files = [file for manifest in kept for file in manifest.files.values()]
        for home in running:
            files += json.loads((home / "inherited.json").read_bytes()).values()
        needed = {(folder.path / file).parent for file in files}
        spared = {home.name for home in running} | {manifest.run for manifest in kept}
        oldest = min((m.run for m in kept if m.finished >= since), default="")
        doomed = [home for home in homes if home.name not in spared]
        for home in doomed:
            (home / "manifest.json").unlink(missing_ok=True)
        for path in folder.path.glob(_VERSIONS):
            # Scoring has no manifest. Its reports go with age; its predictions are the user's.
            scoring = path.parts[-3].endswith("scoring")
            recent = scoring and (path.name >= oldest or path.parent.suffix != ".json")
            doomed += [] if path in needed or path.name in spared or recent else [path]
        freed = sum(map(_size, doomed))
        for path in doomed:
            shutil.rmtree(path)
    return [manifest.run for manifest in manifests if manifest not in kept], freed
