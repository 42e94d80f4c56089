"""Which rows the splits keep together, and what is said of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.audit.kin import find_kin, joined_with
from bakeoff.audit.repeats import find_repeats
from bakeoff.cores import side_by_side
from bakeoff.errors import count
from bakeoff.findings import Finding
from bakeoff.recipe import Split
from bakeoff.table.values.columns import Notation

# So many equal rows, such as those that are all zeros, are a usual case, not copies of one.
_COMMON, _COMMON_ROWS = 0.05, 110


@dataclass(frozen=True)
class Relatives:
    key: str | None  # the column that names each case
    crossing: float  # the share of the held-out rows that have a relative among the training rows
    faint: bool = False


@dataclass(frozen=True)
class Ties:
    """Three numberings of the rows."""

    copies: np.ndarray
    kin: np.ndarray  # all related rows
    units: np.ndarray  # those that are surely of one case
    key: str | None = None
    faint: bool = False

    def told(self, train: np.ndarray, test: np.ndarray) -> Iterator[Finding]:
        rows, sizes = len(self.units), np.bincount(self.units)
        if (tied := rows - np.count_nonzero(sizes)) == 0:
            return
        if (repeats := rows - len(np.unique(self.copies))) >= 0.9 * tied:
            told = f"The table has {count(repeats, 'repeat')} of earlier rows, ids and times aside."
        else:
            related, groups = int(sizes[sizes > 1].sum()), count(int(np.sum(sizes > 1)), "group")
            told = f"{related:,} rows in {groups} are as closely related as those of one case."
        fate = "Each row and its relatives stay on one side of the split."
        if crossing := int(np.isin(self.units[test], self.units[train]).sum()):
            fate = (
                "The split was taken as stated, so the training rows hold relatives of "
                f"{count(crossing, 'held-out row')}, which may flatter the score."
            )
        yield Finding("repeated_rows", [], f"{told} {fate}")


def find_ties(cells: pd.DataFrame, notation: Notation, split: Split) -> Ties:
    own = np.arange(len(cells))
    if split.related == "mixed":
        return Ties(own, own, own)
    # A split in time asks how the model does later, on the same customers as much as on others.
    in_time = split.time and not split.related
    found, repeats = side_by_side(
        lambda: None if in_time else find_kin(cells, notation),
        lambda: find_repeats(cells),
        len(cells),
    )
    alike, flatters = repeats
    common = np.bincount(alike)[alike] > max(_COMMON_ROWS, _COMMON * len(own))

    def singly(numbers: np.ndarray) -> np.ndarray:
        return np.asarray(pd.factorize(np.where(common, len(own) + own, numbers))[0])

    copies = singly(alike) if flatters else own
    if not found:
        return Ties(copies, copies, copies)
    kin = joined_with(singly(found.units), copies)
    mostly_copies = len(own) - copies.max() > (len(own) - kin.max()) / 2
    sure = found.one_case or split.related or (mostly_copies and not found.faint)
    return Ties(copies, kin, kin if sure else copies, found.key, found.faint)
