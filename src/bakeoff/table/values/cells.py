"""Raw cells: trimmed text, or the numbers and timestamps that a typed source already has."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from bakeoff.errors import InputError, listing
from bakeoff.table.names import match_columns

TRUE_WORDS = frozenset({"true", "yes", "y", "t", "1"})
FALSE_WORDS = frozenset({"false", "no", "n", "f", "0"})
GAP_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "?", "-", "--", ".", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_GAPS = pa.array(sorted(GAP_WORDS), pa.large_string())

_NUMBERS = ("integer", "floating", "mixed-integer-float")

Markers = list[str] | dict[str, list[str]] | None


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def is_gap(text: pd.Series) -> np.ndarray:
    """Which cells are empty or hold a usual word for a gap."""
    return np.asarray(pc.is_in(pc.utf8_lower(pa.array(text.array)), _GAPS))


def as_text(column: pd.Series) -> pd.Series:
    """The cells as text, with an empty string for a gap and no point after a whole number."""
    if is_text(column):
        return column
    text = column.astype("str").fillna("")
    return text.str.removesuffix(".0") if types.is_float_dtype(column) else text


def trimmed_names(frame: pd.DataFrame) -> list[str]:
    names = [str(name).strip() for name in frame.columns.tolist()]
    require_distinct(names, "The table")
    return names


def with_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with trimmed text as its column names, and its values untouched."""
    return frame.set_axis(trimmed_names(frame), axis=1).reset_index(drop=True)


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Raw cells from a frame of any dtypes."""
    return pd.DataFrame(
        {name: as_cells(column) for name, column in with_names(frame).items()}, copy=False
    )


def as_cells(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects().reset_index(drop=True)
    if types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if column.dtype == object and types.infer_dtype(column) in _NUMBERS:  # with None for a gap
        return pd.Series(pd.array(column.tolist()), name=column.name)
    if types.is_integer_dtype(column) or types.is_float_dtype(column):
        return column
    return column.astype("str").fillna("").str.strip()


def strays(raw: pd.Series, unread: np.ndarray) -> pd.Series:
    """Those of the unread cells that hold something."""
    text = as_text(raw[unread])
    return text[~is_gap(text)]


def require_distinct(names: list[str], where: str) -> None:
    if len(set(names)) < len(names):
        index = pd.Index(names)
        raise InputError(
            f"{where} has more than one column called {listing(list(index[index.duplicated()]))}. "
            "Rename one, or give every column's name in the recipe's table.names."
        )


def fold(text: pd.Series) -> pd.Series:
    """One key for all spellings of a value: letter case, spaces, a full stop, `1.0` for `1`."""
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("[\u2018\u2019]", "'", regex=True)
    text = text.str.replace(r"[\s\x00]+", " ", regex=True).str.strip().str.lower()
    return text.str.replace(r"^(-?\d+)[.,]00?$|^(.*[a-z]{2})\.$", r"\1\2", regex=True)


def fold_values(values: Iterable[object]) -> list[str]:
    return list(fold(pd.Series([str(value) for value in values], dtype="str")))


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct cells, and those cells as text."""
    positions, values = pd.factorize(column, use_na_sentinel=False)
    return positions, as_text(pd.Series(values))


def keyed(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the distinct keys, and those keys."""
    positions, values = distinct(column)
    merged, keys = pd.factorize(fold(values))
    return merged[positions], keys


def holds(column: pd.Series, values: Iterable[object]) -> np.ndarray:
    """Which cells spell one of these values. YAML's `yes` arrives as True and matches yes."""
    values = list(values)
    wanted = set(fold_values(values))
    for value in values:
        if isinstance(value, bool):
            wanted |= (TRUE_WORDS | {"on"}) if value else (FALSE_WORDS | {"off"})
    positions, keys = keyed(column)
    return np.asarray(keys.isin(wanted))[positions]


def blank(frame: pd.DataFrame, markers: Markers) -> pd.DataFrame:
    """Empty the cells that hold the recipe's missing markers."""
    if not markers:
        return frame
    by_column = dict.fromkeys(frame.columns, markers) if isinstance(markers, list) else markers
    frame = frame.copy(deep=False)
    for name, found in match_columns(by_column, frame.columns).items():
        column = frame[found]
        frame[found] = column.mask(holds(column, by_column[name]), "" if is_text(column) else None)
    return frame


def spellings(column: pd.Series) -> pd.DataFrame:
    """Per key in sorted order: its commonest spelling, its rows and its number of spellings."""
    positions, values = distinct(column)
    cells = pd.DataFrame({"key": fold(values), "label": values, "rows": np.bincount(positions)})
    cells = cells[cells["key"] != ""].sort_values(["rows", "label"], ascending=[False, True])
    levels = cells.groupby("key").agg(
        label=("label", "first"), rows=("rows", "sum"), spellings=("rows", "size")
    )
    numbers = pd.to_numeric(levels.index.to_series(), errors="coerce")
    return levels if numbers.isna().any() else levels.iloc[np.argsort(numbers, kind="stable")]
