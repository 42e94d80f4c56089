"""Signs that only one class shows: a reason, a refund, or an amount below another.

They leak the outcome in a part of the rows, so that no column need look strong alone.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.audit.experiment import Bench
from bakeoff.audit.leaks import either_answer, known_in_time
from bakeoff.errors import quote
from bakeoff.findings import Finding
from bakeoff.table.values.columns import Column, is_empty

_STRAY = 0.03  # how often other classes may show a sign, as a share of how often its own does
_LEAST, _TOGETHER = 0.03, 0.1  # of a class's rows: for one sign, and for all of them
_SURE = 15  # rows of other classes that would show it, if it were as common there
_MATTERS, _OF_THE_ERROR = 0.008, 0.07  # of ROC AUC, and of what it lacks
_PAIRS, _TOLD = 30, 3


@dataclass(frozen=True)
class Sign:
    columns: list[str]
    what: str
    rows: np.ndarray
    label: int
    share: float  # of that class's rows


def _telling(counts: np.ndarray, bench: Bench) -> np.ndarray:
    """By candidate and class: the share of that class that shows it, if hardly any other does."""
    totals = np.bincount(bench.labels)
    others, strays = totals.sum() - totals, counts.sum(axis=-1, keepdims=True) - counts
    shares = counts / totals.clip(1)
    # Many an honest segment has next to no row of a rare class.
    pure = strays <= np.where(totals > others, _STRAY / 3, _STRAY) * shares * others
    sure = np.minimum(shares * others, 1.5 * counts) >= _SURE * bench.case
    return np.where(pure & sure & (shares >= _LEAST), shares, 0)


def _sign(columns: list[str], what: str, rows: np.ndarray, bench: Bench) -> Iterator[Sign]:
    counts = np.bincount(bench.labels[rows], minlength=bench.labels.max() + 1)
    if (shares := _telling(counts, bench)).any():
        yield Sign(columns, what, rows, int(shares.argmax()), float(shares.max()))


def _marks(column: Column, bench: Bench) -> Iterator[tuple[str, np.ndarray]]:
    """Large amounts honestly belong to one class, so of a number only its special values count."""
    typed, labels = bench.frame[column.name], bench.labels
    empty = is_empty(typed, column)
    if empty.any():
        yield from (("is empty", empty), ("is filled", ~empty))
    if column.kind == "text" or empty.all():
        return
    values = typed.to_numpy()
    levels, places, counts = np.unique(values[~empty], return_inverse=True, return_counts=True)
    if counts.max() > len(places) / 2:
        yield f"is not {column.show(usual := levels[counts.argmax()])}", ~empty & (values != usual)
    signed = column.kind == "number" and 0 < np.mean(values < 0) < 0.3
    if signed and not _ends_a_slope(values.clip(0), 0, labels):
        yield "is negative", values < 0
    classes = labels.max() + 1
    table = np.bincount(places * classes + labels[~empty], minlength=len(levels) * classes)
    tried = np.arange(len(levels)) if column.has_levels else np.unique([0, len(levels) - 1])
    for level in levels[tried[_telling(table.reshape(-1, classes)[tried], bench).any(axis=1)]]:
        if not column.has_levels and _ends_a_slope(values, level, labels):
            continue
        shown = column.show(level)
        yield f"is {quote(shown) if column.has_levels else shown}", values == level


def _ends_a_slope(values: np.ndarray, level: float, labels: np.ndarray) -> bool:
    """Whether this is an ordinary value, or those next to it already lean to its class."""
    label, rest = np.bincount(labels[values == level]).argmax(), np.abs(values - level) > 0
    distances = np.abs(values[rest] - level)
    if not rest.any() or (level > 0 and distances.min() < np.ptp(distances) / 4):
        return bool(rest.any())
    others = labels[rest][np.argsort(distances)] != label
    return bool(others.any() and others[: max(len(others) // 20, 30)].mean() < 0.5 * others.mean())


def _in_columns(bench: Bench, kept: Collection[str]) -> Iterator[Sign]:
    for column in (column for column in bench.columns if column.name not in kept):
        for what, rows in _marks(column, bench):
            yield from _sign([column.name], f"{quote(column.name)} {what}", rows, bench)


def _far_end(values: np.ndarray, bench: Bench) -> tuple[float, np.ndarray]:
    """The largest share of a class that lies beyond nearly all other rows, and the rows there."""
    order, labels = np.argsort(values)[: np.isfinite(values).sum()], bench.labels
    best, rows = 0.0, np.zeros(len(values), dtype=bool)
    for ranked in (order, order[::-1]):
        ends = np.flatnonzero(np.diff(values[ranked]))
        counts = np.cumsum(np.eye(labels.max() + 1)[labels[ranked]], axis=0)[ends]
        shares = _telling(counts, bench).max(axis=1)
        if shares.max(initial=0) > best:
            best = float(shares.max())
            rows = np.isin(np.arange(len(values)), ranked[: ends[shares.argmax()] + 1])
    return best, rows


def _pairs(bench: Bench) -> list[tuple[Column, Column]]:
    """Dates, and amounts that go together. Neither need say anything alone."""
    ordered = [column for column in bench.columns if column.kind in ("number", "date")]
    values = bench.frame[[column.name for column in ordered]].to_numpy(dtype=float)
    ranks = pd.DataFrame(values[:1_000]).rank(pct=True)
    varied = (ranks.nunique() > 10).to_numpy()
    ordered = [column for column, wanted in zip(ordered, varied, strict=True) if wanted]
    if len(ordered) < 2:
        return []
    close = np.corrcoef(ranks.loc[:, varied].fillna(0.5).to_numpy(), rowvar=False)
    dates = np.array([column.kind == "date" for column in ordered])
    close = np.where(dates[:, None] & dates, 1, close * (dates[:, None] == dates))
    first, second = np.nonzero(np.triu(close, 1) >= 0.3)
    best = np.argsort(-close[first, second], kind="stable")[:_PAIRS]
    return [(ordered[first[at]], ordered[second[at]]) for at in best]


def _between_columns(bench: Bench, kept: Collection[str]) -> Iterator[Sign]:
    for first, second in _pairs(bench):
        names = [first.name, second.name]
        if all(name in kept for name in names):
            continue
        (a, b), (one, other) = bench.frame[names].to_numpy().T, map(quote, names)
        marks = {f"{one} is below {other}": a < b, f"{one} is above {other}": a > b}
        marks[f"{one} equals {other}"] = (a == b) & (a != 0)
        marks[f"the difference of {one} and {other} is at one end"] = _far_end(a - b, bench)[1]
        if first.kind == "number":
            ratio = (a / np.where(b > 0, b, np.nan)).round(3)
            marks[f"the ratio of {one} to {other} is at one end"] = _far_end(ratio, bench)[1]
        signs = [sign for what, rows in marks.items() for sign in _sign(names, what, rows, bench)]
        signs = [sign for sign in signs if sign.share >= (0.3 if "end" in sign.what[-3:] else 0.1)]
        if signs:
            best = max(signs, key=lambda sign: round(sign.share, 1))
            if best.share > 2 * max(_far_end(values, bench)[0] for values in (a, b)):
                yield best


def _hidden(features: pd.DataFrame, signs: Sequence[Sign]) -> pd.DataFrame:
    """As the columns would be before the outcome: those rows take cells from the other rows."""
    random, hidden = np.random.default_rng(0), features.copy()
    for names in dict.fromkeys(tuple(sign.columns) for sign in signs):
        rows = np.any([sign.rows for sign in signs if tuple(sign.columns) == names], axis=0)
        donors = random.choice(np.flatnonzero(~rows) if (~rows).any() else [0], rows.sum())
        for name in (name for name in names if name in hidden):
            hidden.loc[rows, name] = features[name].to_numpy()[donors]
    return hidden


def _covered(bench: Bench, signs: Sequence[Sign], label: int) -> np.ndarray:
    """The rows that show one of a class's signs, if they are enough to matter."""
    rows = np.any([sign.rows for sign in signs if sign.label == label], axis=0)
    return np.asarray(rows & (rows[bench.labels == label].mean() >= _TOGETHER))


def _told(sign: Sign, bench: Bench, labels: Sequence[str]) -> str:
    others = sign.rows[bench.labels != sign.label].mean()
    return (
        f"{sign.what} in {sign.share:.0%} of the rows of {quote(labels[sign.label])}, and in "
        f"{others:.1%} of the others"
    )


def find_telltales(bench: Bench, kept: Collection[str], labels: Sequence[str]) -> Finding | None:
    signs = list(_in_columns(bench, kept))
    signs += [
        pair
        for pair in _between_columns(bench, kept)
        if not any(np.mean(sign.rows[pair.rows]) > 0.5 for sign in signs)
    ]
    signs.sort(key=lambda sign: -sign.share)
    covered = {sign.label: _covered(bench, signs, sign.label) for sign in signs}
    signs = [sign for sign in signs if covered[sign.label].any()]
    names = list(dict.fromkeys(name for sign in signs for name in sign.columns))
    features = bench.features(besides=names)
    for label in list(dict.fromkeys(sign.label for sign in signs))[:3]:
        inside = (bench.labels == label).astype(int)
        without = bench.score(_hidden(features, signs), labels=inside)
        if without.value > 1 - _MATTERS:
            continue
        whole = bench.score(features.assign(**{"(sign)": covered[label]}), labels=inside)
        if whole.leads(without, max(_MATTERS, _OF_THE_ERROR * (1 - without.value)), 1):
            firsts = {tuple(sign.columns): sign for sign in signs[::-1]}
            best = sorted(firsts.values(), key=lambda sign: -sign.share)[:_TOLD]
            high, low = whole.beside(without)
            message = (
                f"{known_in_time(names)} Some rows give their class away: "
                f"{'; '.join(_told(sign, bench, labels) for sign in best)}. A quick check scores "
                f"ROC AUC {high} with that, and {low} without. {either_answer(names)}"
            )
            return Finding("leak", names, message)
    return None
