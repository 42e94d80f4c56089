"""The batches that a folder's runs have scored. A batch exists once its `batch.json` does.

10_scoring/issued/<scoring>/batch.json        what was promised, and the batch's findings
                            issued.parquet    ids and forecasts
                            labels.parquet    those that have come
                            outcome.json      the realised figures
"""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from bakeoff.runs.folder import RUN_ID, Folder

FACTS, ISSUED, LABELS, OUTCOME = FILES = (
    "batch.json",
    "issued.parquet",
    "labels.parquet",
    "outcome.json",
)
_ABANDONED = 24 * 3_600  # seconds without a write, after which an unfinished scoring is dead


def home_of(folder: Folder, scoring: str) -> Path:
    return folder.path / "10_scoring" / "issued" / scoring


@dataclass(frozen=True)
class ScoredBatch:
    home: Path

    @property
    def id(self) -> str:
        return self.home.name

    @cached_property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads((self.home / FACTS).read_bytes()))

    @property
    def scored(self) -> datetime:
        return datetime.fromisoformat(self.facts["scored"])

    @property
    def has_rows(self) -> bool:
        return (self.home / ISSUED).exists()

    @property
    def outcome(self) -> dict[str, Any]:
        """As the JSON of `outcomes` lists it."""
        keys = ("run", "scored", "table", "rows", "metric", "promised")
        found = {"batch": self.id} | {key: self.facts[key] for key in keys}
        found |= {"labelled": 0, "trained_on": 0, "realised": {}, "worse": None}
        with contextlib.suppress(FileNotFoundError):
            found |= json.loads((self.home / OUTCOME).read_bytes())
        return found


def _homes(folder: Folder) -> list[Path]:
    return sorted(path for path in home_of(folder, "").glob("*") if re.fullmatch(RUN_ID, path.name))


def batches(folder: Folder, last: int = 0) -> list[ScoredBatch]:
    """Oldest first. Those that another account keeps private are passed over."""
    found = []
    for batch in map(ScoredBatch, _homes(folder)[-last:]):
        with contextlib.suppress(FileNotFoundError, PermissionError):
            found += [batch] if batch.facts else []
    return found


def spent_files(folder: Folder, oldest: str, wait: float | None) -> Iterator[Path]:
    """What pruning may delete, if `oldest` is the first run that stays. Figures always stay."""
    known = {batch.home: batch for batch in batches(folder)}
    for home in _homes(folder):
        if (batch := known.get(home)) is None:
            with contextlib.suppress(OSError):
                touched = max(path.stat().st_mtime for path in (home, *home.iterdir()))
                if not (home / FACTS).exists() and touched < time.time() - _ABANDONED:
                    yield home / ISSUED
        elif not batch.facts["ids"]:  # no label can ever come
            if batch.id < oldest:
                yield home / FACTS
        else:
            age = datetime.now(UTC) - batch.scored
            settled = batch.id < oldest and batch.outcome["labelled"] == batch.facts["rows"]
            if settled or (wait is not None and age > timedelta(days=wait)):
                yield from (home / ISSUED, home / LABELS)
