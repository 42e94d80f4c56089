"""Raw cells: trimmed text, or the numbers and timestamps that a typed source already has."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from bakeoff.cores import by_block, is_worth_spreading, spread
from bakeoff.errors import InputError, listing
from bakeoff.table.names import match_columns

TRUE_WORDS = frozenset({"true", "yes", "y", "t", "1"})
FALSE_WORDS = frozenset({"false", "no", "n", "f", "0"})
GAP_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "?", "-", "--", ".", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
NO_TEXT = pd.Series([], dtype=_TEXT)
_GAPS = pa.array(sorted(GAP_WORDS), pa.large_string())

_SPACES = "[\\x00\t-\r\x1c- \x85\u1680\u2028\u2029]+"
_SPARE_ENDING = r"^(-?\p{Nd}+)[.,]00?$|^(.*[a-z]{2})\.$"
_NUMBERS = ("integer", "floating", "mixed-integer-float", "integer-na", "decimal")

Native = Literal["str", "int", "float", "bool"]
Markers = list[str] | dict[str, list[str]] | None


# Chinese, Japanese, Thai, Lao, Burmese, Khmer and Tibetan put no spaces between words.
UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"


@cache
def _to_ascii() -> dict[int, str | None]:
    digits = {
        at: str(unicodedata.decimal(chr(at))) for at in range(128, 0x20000) if chr(at).isdecimal()
    }
    marks = {0x66B: ".", 0x66C: ",", 0x66A: "%", 0x2212: "-", 0x2013: "-", 0x2019: "'"}
    return digits | marks | dict.fromkeys((0x200E, 0x200F, 0x61C))  # marks of direction


def in_ascii_digits(text: pd.Series) -> pd.Series:
    """Any script's digits, marks and wide forms, as a keyboard of ours would type them."""
    odd = text.str.contains("[^\\x00-\\x7f€£¥°]")
    if not odd.any():
        return text
    # A raised 2 is part of a unit, and no digit.
    plain = text[odd].str.translate({0xB2: "\ue002", 0xB3: "\ue003"}).str.normalize("NFKC")
    return text.mask(odd, plain.str.translate(_to_ascii() | {0xE002: "²", 0xE003: "³"}))


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def spaced(column: pd.Series, most: int) -> pd.Series:
    """No more than so many cells, at equal steps."""
    return column if len(column) < most else column.iloc[:: len(column) // most + 1]


def found_in(text: pd.Series, pattern: str) -> np.ndarray:
    """Which cells match an RE2 pattern, for steps that every column takes.

    pandas spends 0.3 ms on such a call before it reads a cell, which wide tables feel.
    """
    found = pc.match_substring_regex(pa.array(text.array), pattern)
    return np.asarray(found.fill_null(False) if found.null_count else found)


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


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes a column, as it does when the frame is saved."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def with_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with trimmed text as its column names, and its values untouched."""
    frame = with_index(frame)
    return frame.set_axis(trimmed_names(frame), axis=1).reset_index(drop=True)


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Raw cells from a frame of any dtypes."""
    return by_column(as_cells, with_names(frame))


def by_column(work: Callable[[pd.Series], pd.Series], frame: pd.DataFrame) -> pd.DataFrame:
    made = spread(work, (column for _, column in frame.items()), len(frame))
    return pd.DataFrame(dict(zip(frame.columns, made, strict=True)), copy=False)


def taken(frame: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    if not is_worth_spreading(len(rows)):
        return frame.iloc[rows].reset_index(drop=True)
    return by_column(lambda column: pd.Series(column.array.take(rows), copy=False), frame)


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    return by_block(
        lambda rows: pd.util.hash_pandas_object(frame.iloc[rows], index=False).to_numpy(),
        len(frame),
    )


def as_cells(column: pd.Series) -> pd.Series:
    if column.dtype == _TEXT and not (text := pa.array(column.array)).null_count:
        return pd.Series(pd.array(pc.utf8_trim_whitespace(text), _TEXT), name=column.name)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    held = types.infer_dtype(column) if column.dtype.kind in "OS" and not is_text(column) else None
    if held == "decimal":
        whole = all(cell == cell.to_integral_value() for cell in column.dropna())
        column = pd.Series(
            [None if pd.isna(c) else int(c) if whole else float(c) for c in column],
            name=column.name,
            dtype=object,
        )
    if held in _NUMBERS and (numbers := pd.array(column.tolist())).dtype.kind in "iuf":
        return pd.Series(numbers, name=column.name)  # long ids stay whole beside a gap
    column = column.infer_objects().reset_index(drop=True)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if types.is_datetime64_any_dtype(column):  # also in Arrow's types
        zone = getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)
        moments = pd.to_datetime(column, utc=True).astype("datetime64[us, UTC]")
        return moments.dt.tz_convert(zone)
    if held == "bytes":
        column = column.astype(object).map(_decoded, na_action="ignore")
    if types.is_integer_dtype(column) or types.is_float_dtype(column):
        return column
    return column.astype("str").fillna("").str.strip()


def native_type(column: pd.Series) -> Native | None:
    """Of a typed column's values, if they are of one plain type."""
    types_: dict[str, Native] = {
        "string": "str",
        "integer": "int",
        "floating": "float",
        "boolean": "bool",
    }
    return types_.get(types.infer_dtype(column.dropna().head(1_000).astype(object)))


def _decoded(cell: bytes) -> str:
    try:
        return cell.decode()
    except UnicodeDecodeError:  # such as a UUID
        return cell.hex()


def strays(raw: pd.Series, unread: np.ndarray) -> pd.Series:
    """Those of the unread cells that hold something."""
    if not unread.any():
        return NO_TEXT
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
    if not pc.all(pc.string_is_ascii(pa.array(text.array)), min_count=0).as_py():
        text = text.str.normalize("NFKC").str.replace("[\u2018\u2019]", "'", regex=True)
    keys = pc.replace_substring_regex(pa.array(text.array), _SPACES, " ")
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(keys))
    if pc.any(pc.match_substring_regex(keys, "[.,]0*$")).as_py():  # a quicker pattern first
        keys = pc.replace_substring_regex(keys, _SPARE_ENDING, r"\1\2")
    return pd.Series(pd.array(keys, _TEXT), text.index, name=text.name, copy=False)


def fold_values(values: Iterable[object]) -> list[str]:
    return list(fold(pd.Series([str(value) for value in values], dtype="str")))


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct cells, and those cells as text."""
    positions, values = pd.factorize(column.array, use_na_sentinel=False)
    return positions, as_text(pd.Series(values, copy=False))


def keyed(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the distinct keys, and those keys."""
    positions, values = distinct(column)
    merged, keys = pd.factorize(fold(values).array)
    return merged[positions], pd.Index(keys, copy=False)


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
    cells = zip(-np.bincount(positions), values.tolist(), fold(values).tolist(), strict=True)
    levels: dict[str, tuple[str, int, int]] = {}
    for fewer, label, key in sorted(cells):
        commonest, rows, forms = levels.get(key, (label, 0, 0))
        levels[key] = commonest, rows - fewer, forms + 1
    keys = np.array(sorted(levels.keys() - {""}), dtype=object)
    numbers = pd.to_numeric(keys, errors="coerce").astype(float)
    keys = keys if np.isnan(numbers).any() else keys[np.argsort(numbers, kind="stable")]
    index = pd.Index(keys, dtype="str", name="key")
    return pd.DataFrame([levels[key] for key in keys], index, ["label", "rows", "spellings"])
