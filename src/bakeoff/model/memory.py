"""Know a run's own rows again by their hashes, so that its model is never judged on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.bundle import Array
from bakeoff.cores import by_block
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Column

NEW, LIKE_HELD_OUT, LIKE_TRAINED, TRAINED = range(4)  # `LIKE`: equal in features, but not in ids
_HALF = np.uint64(32)
_OFTEN = 0.05
_FEW = 0.005  # of a batch: so many rows may equal a training row by a chance that training missed


def id_text(column: pd.Series) -> pd.Series:
    """A spreadsheet or pandas may have made 17.0 of 17, or given a day its midnight."""
    text = cells.as_text(cells.as_cells(column)).reset_index(drop=True)
    return text.str.replace(r"^(\d+)\.0$|^(\d{4}-\d\d-\d\d)[ T]00:00:00$", r"\1\2", regex=True)


def _hashed(columns: Mapping[str, pd.Series | np.ndarray], rows: int) -> np.ndarray:
    frame = pd.DataFrame(columns, range(rows), copy=False).assign(**{"": 0})
    return np.asarray(pd.util.hash_pandas_object(frame, index=False, categorize=False)) >> _HALF


def _single(column: pd.Series) -> np.ndarray:
    """Single precision hides the last digits, which saving a table may change."""
    values = column.to_numpy("f4")
    return np.asarray(np.where(np.isnan(values), np.float32(np.inf), values + 0))


def row_marks(
    typed: pd.DataFrame, columns: Sequence[Column], ids: Sequence[pd.Series]
) -> np.ndarray:
    """Half of each mark is for the features and half for the ids."""

    def marks(rows: slice) -> np.ndarray:
        some = typed.iloc[rows].reset_index(drop=True)
        own = {c.name: some[c.name] if c.kind == "text" else _single(some[c.name]) for c in columns}
        named = {str(at): id_text(column.iloc[rows]) for at, column in enumerate(ids)}
        return np.asarray(_hashed(own, len(some)) << _HALF | _hashed(named, len(some)) * bool(ids))

    return by_block(marks, len(typed))


def _among(marks: np.ndarray, ordered: np.ndarray, shift: np.uint64) -> np.ndarray:
    if not len(ordered):
        return np.zeros(len(marks), dtype=bool)
    at = np.searchsorted(ordered, marks >> shift << shift).clip(max=len(ordered) - 1)
    return np.asarray(ordered[at] >> shift == marks >> shift)


@dataclass(frozen=True, eq=False)
class Memory:
    trained: Array
    held_out: Array
    chance: float  # the share of new rows that will equal a training row in their features

    @classmethod
    def of(cls, trained: np.ndarray, held_out: np.ndarray, *, refit: bool) -> "Memory":
        trained = np.append(trained, held_out) if refit else trained
        repeated = float(pd.Series(trained >> _HALF).duplicated(keep=False).mean())
        return cls(np.sort(trained), np.sort(held_out), repeated)

    def recall(self, marks: np.ndarray) -> np.ndarray:
        exact = _among(marks, self.trained, np.uint64(0)) & (marks << _HALF > 0)
        alike = [_among(marks, each, _HALF) for each in (self.trained, self.held_out)]
        return np.select([exact, *alike], [TRAINED, LIKE_TRAINED, LIKE_HELD_OUT], NEW).astype(
            np.int8
        )


def own_rows(recalled: np.ndarray, chance: float) -> np.ndarray:
    """Which rows of a batch are the run's own. Equal features count only beyond chance.

    A batch that holds the training rows holds the held-out ones too, and those are no news either.
    """
    noise = 4 * np.sqrt((chance * (1 - chance) + _FEW) / max(len(recalled), 1))
    beyond_chance = np.sum(recalled >= LIKE_TRAINED) > len(recalled) * (chance + noise + _FEW)
    # Where rows often repeat by chance, ids tell better which of them are new.
    by_ids = chance > _OFTEN and (recalled == TRAINED).any()
    return np.asarray(recalled > NEW if beyond_chance and not by_ids else recalled == TRAINED)
