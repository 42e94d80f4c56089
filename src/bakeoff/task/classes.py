"""Turn the target column into class numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, count, listing, quote, suggest
from bakeoff.findings import Finding
from bakeoff.recipe import Label
from bakeoff.table.values import cells
from bakeoff.table.values.cells import Native
from bakeoff.table.values.numbers import read_numbers

MAX_CLASSES = 100
FEWEST_ROWS = 10
UNLABELLED = -1
UNKNOWN = -2
_COULD_BE_A_CLASS = {"na", "none"}


@dataclass(frozen=True)
class Classes:
    column: str
    keys: list[str]
    labels: list[str]
    gaps: list[str]  # the keys that mean "no label"
    native: Native = "str"

    @property
    def values(self) -> np.ndarray:
        """The labels as pandas would hold them, for comparing with a user's own column."""
        if self.native == "str":
            return np.array(self.labels, dtype=object)
        convert: dict[str, Callable[[str], object]] = {
            "int": int,
            "float": float,
            "bool": lambda label: label.lower() == "true",
        }
        return np.array([convert[self.native](label) for label in self.labels])

    def encode(self, column: pd.Series) -> np.ndarray:
        positions, keys = cells.keyed(column)
        codes = pd.Index(self.keys).get_indexer(keys)
        gap = keys.isin([*self.gaps, *(cells.GAP_WORDS - set(self.keys))])
        return np.where(gap, UNLABELLED, np.where(codes < 0, UNKNOWN, codes))[positions]

    def is_label(self, labels: np.ndarray) -> np.ndarray:
        return labels >= 0

    def strays(self, column: pd.Series, labels: np.ndarray) -> pd.Series:
        return column[labels == UNKNOWN]

    def find(self, label: Label) -> int:
        hits = np.flatnonzero(cells.holds(pd.Series(self.labels, dtype="str"), [label]))
        if len(hits) != 1:
            hint = suggest(str(label), self.labels)
            raise InputError(f"{quote(self.column)} has no class {quote(label)}. {hint}")
        return int(hits[0])


def find_classes(
    column: pd.Series, *, held_as: Native | None, markers_stated: bool
) -> tuple[Classes, list[Finding]]:
    name = str(column.name)
    levels = cells.spellings(column)
    gaps = [] if markers_stated else _gap_keys(levels.index)
    unlabelled = len(column) - int(levels.drop(gaps)["rows"].sum())
    levels = cells.spellings(column[~cells.holds(column, gaps)]) if gaps else levels
    _refuse_unusable(name, levels)
    labels = list(levels["label"])
    native = _native(levels["label"], held_as)
    notes = []
    if unlabelled:
        notes.append(f"Left out {count(unlabelled, 'row')} with no label in {quote(name)}.")
    if merged := list(levels.loc[levels["spellings"] > 1, "label"]):
        notes.append(f"{quote(name)} spells {listing(merged)} in several ways, which were merged.")
    if doubtful := [x for key, x in levels["label"].items() if key in cells.GAP_WORDS]:
        notes.append(
            f"{listing(doubtful)} in {quote(name)} is taken as a class. If it means that there is "
            "no label, list it in the recipe's table.missing."
        )
    findings = [Finding("labels", [name], note) for note in notes]
    return Classes(name, list(levels.index), labels, gaps, native), findings


def _native(labels: pd.Series, held_as: Native | None) -> Native:
    """The type that a typed source held them as, or else the one that pandas would read them as."""
    if held_as:
        return held_as
    if set(labels.str.lower()) == {"true", "false"}:
        return "bool"
    if labels.str.fullmatch(r"-?[1-9]\d{0,17}|0").all():
        return "int"
    return "float" if labels.str.fullmatch(r"-?([1-9]\d{0,14}|0)(\.\d+)?").all() else "str"


def _gap_keys(keys: pd.Index) -> list[str]:
    """`NA` and `None` are gaps among numbers or yes and no, but may be a class among words."""
    words = [key for key in keys if key in cells.GAP_WORDS]
    others = keys.drop(words)
    coded = others.isin(cells.TRUE_WORDS | cells.FALSE_WORDS) | ~np.isnan(
        read_numbers(others.to_series().astype("str"))
    )
    if len(others) < 2:
        return []
    return words if coded.all() else [key for key in words if key not in _COULD_BE_A_CLASS]


def _refuse_unusable(name: str, levels: pd.DataFrame) -> None:
    rows, labels = int(levels["rows"].sum()), list(levels["label"])
    if len(levels) < 2:
        found = f"only one class, {quote(labels[0])}" if labels else "no labels"
        raise InputError(f"{quote(name)} has {found}. A target needs two classes or more.")
    if len(levels) > MAX_CLASSES:
        raise InputError(
            f"{quote(name)} has {len(levels):,} different values; the limit is {MAX_CLASSES} "
            "classes. Choose another target or, for an amount, pass --task regression."
        )
    if (levels["rows"] > 1).sum() < 2:
        single = list(levels.loc[levels["rows"] == 1, "label"])
        raise InputError(
            f"In {quote(name)}, {listing(single)} has a single row, so nothing can be validated. "
            "Add more rows of that class."
        )
    if rows < FEWEST_ROWS:
        raise InputError(
            f"{quote(name)} has only {rows} labelled rows; {FEWEST_ROWS} is the least."
        )
