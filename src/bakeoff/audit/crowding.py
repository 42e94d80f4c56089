"""Which columns of a wide table a time budget cannot pay for."""

import contextlib
import math
import time
from collections.abc import Collection

import numpy as np
import pandas as pd

from bakeoff.audit.crossing import names_a_period
from bakeoff.audit.ids import names_an_entity
from bakeoff.errors import InputError
from bakeoff.model.features import signal
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation, read_columns
from bakeoff.table.values.describe import describe_columns, guess_kind
from bakeoff.table.values.numbers import plain_numbers, read_numbers
from bakeoff.task.observations import Observations

_BINS, _GUESSED_ROWS = 8, 200
_FEWEST = 100  # columns, whatever the budget
_TRIALS, _TRIED_COLUMNS, _TRIED_ROWS = 5, 6, 20_000
_PER_TYPING = 6  # a column's cost to a run with one fit, over that of typing it
_FITS, _SHARE = 0.8, 0.5  # of the time left: all columns may take the first, or some the second
_SCREENED_CELLS, _SCREENED_ROWS = 3_000_000, 2_000  # the latter at least


def _seconds_per_column(table: pd.DataFrame, notation: Notation) -> float:
    """Timed on this machine and these cells. The median leaves out what a first call imports."""
    random, seconds = np.random.default_rng(0), []
    for places in random.choice(table.shape[1], (_TRIALS, _TRIED_COLUMNS), replace=False):
        some, started = table.iloc[:, places].head(_TRIED_ROWS), time.perf_counter()
        with contextlib.suppress(InputError):  # raised later, if the column stays
            read_columns(some, describe_columns(some, {}, notation))
        seconds.append(time.perf_counter() - started)
    return _PER_TYPING * float(np.median(seconds)) / _TRIED_COLUMNS * len(table) / len(some)


def _codes(column: pd.Series) -> np.ndarray | None:
    """From a rough reading. None for dates and text, which that cannot judge."""
    if column.dtype.kind == "M":
        return None
    values = plain_numbers(column) if cells.is_text(column) else read_numbers(column)
    if values is None:
        if guess_kind(cells.spaced(column, _GUESSED_ROWS)) == "date":
            return None
        if (codes := signal.by_value(column.array)).max() < len(codes) / 2:
            return codes
        if np.isnan(values := read_numbers(column)).mean() > 0.5:
            return None
    return signal.by_range(values, _BINS)


def _alone(column: pd.Series, labels: np.ndarray, parts: np.ndarray) -> float:
    codes = _codes(column)
    return 1 if codes is None else signal.auc(labels, signal.lifts(codes, labels, parts))


def crowded_out(
    table: pd.DataFrame,
    known: Observations,
    wanted: Collection[str],
    notation: Notation,
    seconds: float,
) -> list[str]:
    """Those stay that are wanted or clearly predict by themselves, and then the first ones.

    So do those named like an entity or a period, of which the audit may have to ask.
    The folds come later. To fill up with the next best would pick noise that suits these rows,
    and flatter every score on them (Ambroise and McLachlan, 2002).
    """
    if seconds == math.inf or table.shape[1] <= _FEWEST:
        return []
    ends, each = time.time() + seconds, _seconds_per_column(table, notation)
    if each * table.shape[1] <= _FITS * seconds:
        return []
    most = max(_SCREENED_CELLS // table.shape[1], _SCREENED_ROWS)
    rows = np.random.default_rng(0).permutation(len(table))[:most]
    table, known = (table.iloc[rows], known.take(rows)) if len(table) > most else (table, known)
    labels, parts = signal.main_classes(known.label), signal.parts_of(known.unit)
    alone = {
        str(name): _alone(column, labels, parts)
        for name, column in table.items()
        if name not in wanted and not (names_an_entity(str(name)) or names_a_period(str(name)))
    }
    bar = signal.by_chance(labels)
    ranked = sorted(alone, key=lambda name: -alone[name] * (alone[name] > bar))
    room = max(int(_SHARE * (ends - time.time()) / each), _FEWEST)
    return ranked[room:]
