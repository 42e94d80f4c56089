"""Numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bakeoff.table.values.cells import NO_TEXT, in_ascii_digits, is_text, spaced

# In pandas, \d takes other scripts' digits or not, by its version and by the column's other cells.
_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:[+-]?inf(inity)?)"
_GROUPED = r"[+-]?[1-9]\d{0,2}(MARK\d{2,3})*MARK\d{3}(POINT\d*)?"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_CLEAR_POINT = re.compile(rf"(?!{_AMBIGUOUS}$)[^.]*\.\d+")
_SAMPLE = 2_000
_FIRST = 16  # cells to try first, since Arrow reads all of a column before it gives up
_EMPTY, _NULL = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())


def _bare(text: pd.Series) -> pd.Series:
    """Strip currency signs and digit-group spaces, and put the minus sign in front."""
    text = in_ascii_digits(text).str.replace("[ \t]*[$€£¥₹%][ \t]*", "", regex=True)
    grouped = text.str.fullmatch("[(+-]?\\d{1,3}([ '\u2019]\\d{3})+([.,]\\d*)?[)-]?")
    text = text.mask(grouped, text.str.replace("[ '\u2019]", "", regex=True))
    return text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)


def _cast(text: pd.Series) -> np.ndarray:
    cells = pa.array(text.where(text.str.fullmatch(_PLAIN)))
    return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False).copy()


def plain_numbers(text: pd.Series) -> np.ndarray | None:
    """The usual case in one step: every cell is empty, or a number as programs write it."""
    cells = pa.array(text.array)
    try:
        filled = pc.if_else(pc.equal(cells, _EMPTY), _NULL, cells)
        filled.slice(0, _FIRST).cast(pa.float64())
        return filled.cast(pa.float64()).to_numpy(zero_copy_only=False).copy()
    except pa.ArrowInvalid:
        return None


def _read(text: pd.Series, decimal: str) -> np.ndarray:
    thousands = "," if decimal == "." else "."
    pattern = _GROUPED.replace("MARK", f"[{thousands}]").replace("POINT", f"[{decimal}]")
    text = text.mask(text.str.fullmatch(pattern), text.str.replace(thousands, "", regex=False))
    return _cast(text.str.replace(",", ".", regex=False))


def read_numbers(column: pd.Series, decimal: str = ".") -> np.ndarray:
    """Floats, with NaN for whatever is no number. The mark matters only where it is ambiguous."""
    if not is_text(column):
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if decimal == "." and (plain := plain_numbers(column)) is not None:
        return plain
    values = _cast(column) if decimal == "." else np.full(len(column), np.nan)
    rest = np.isnan(values) & (column != "").to_numpy()
    if rest.any():
        text = _bare(column[rest])
        found = _read(text, decimal)
        unread = np.isnan(found)
        found[unread] = _read(text[unread], "," if decimal == "." else ".")
        values[rest] = found
    return values


def _marked(column: pd.Series) -> pd.Series:
    """A spread of the column's numbers that hold a point or a comma."""
    if not is_text(column):
        return NO_TEXT
    text = spaced(column, _SAMPLE)
    text = _bare(text[text.str.contains("[.,]")])
    return text[text.str.fullmatch(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")]


def _starts_with_a_clear_point(text: pd.Series) -> bool:
    head = pa.array(text.array).slice(0, 200)
    return any(_CLEAR_POINT.fullmatch(cell.as_py()) for cell in head)


def straddles_a_thousand(column: pd.Series) -> bool:
    """As 990 does beside 1.640, which suggests that the point marks thousands."""
    if not is_text(column) or _starts_with_a_clear_point(column):
        return False
    some = spaced(column, _SAMPLE)
    hundreds, grouped = (
        some.str.fullmatch(rf"[+-]?{start}\d{{3}}").sum() for start in ("", r"\d+\.")
    )
    others = some.str.contains(r"\d{4}|,|^[+-]?0\.|\.\d\d?$").any()
    return bool(grouped and hundreds >= max(3, 0.02 * len(some)) and not others)


def decimal_mark(column: pd.Series) -> str | None:
    """The decimal mark that the column's numbers show, if they do."""
    if not is_text(column):
        return None
    if _starts_with_a_clear_point(column) and plain_numbers(column.head(200)) is not None:
        return "."
    text = _marked(column)
    if text.empty:
        return None
    text = text[~text.str.fullmatch(_AMBIGUOUS)]
    point = text.str.fullmatch(r"[^.]*\.[^.,]*|[^.]*,\d{3},\d{3}").sum()
    comma = text.str.fullmatch(r"[^,]*,[^.,]*|[^,]*\.\d{3}\.\d{3}").sum()
    return None if point == comma else "." if point > comma else ","


def ambiguous_number(column: pd.Series) -> str | None:
    """A cell such as `1.234`, which is a fraction under one mark and thousands under the other."""
    text = _marked(column)
    return next(iter(text[text.str.fullmatch(_AMBIGUOUS)]), None)
