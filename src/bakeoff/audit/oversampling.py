"""Rows of one class that were copied or interpolated before the table came here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bakeoff.audit.experiment import Bench
from bakeoff.errors import quote
from bakeoff.findings import Finding
from bakeoff.task.observations import Observations

_PROBED, _NEIGHBOURS, _COLUMNS = 200, 30, 12
_MADE_UP = 0.15  # of a class's rows


def _copied(known: Observations, label: int) -> tuple[float, float] | None:
    """The share of the class's rows that are copies, and its share of the rows without them."""
    first = ~pd.Index(known.unit).duplicated()
    own, distinct = known.label == label, known.label[first] == label
    copies, usual = 1 - distinct.sum() / own.sum(), 1 - (~distinct).sum() / (~own).sum()
    rarer = distinct.sum() < np.bincount(known.label[first]).max()
    found = rarer and copies >= _MADE_UP and copies * own.sum() >= 20 and usual < copies / 3
    return (float(copies), float(distinct.mean())) if found else None


def _bends(points: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """For some rows: how far the straightest line through two of their neighbours misses them."""
    points = np.unique(points, axis=0)
    some = points[np.random.default_rng(0).permutation(len(points))[:_PROBED]]
    ways, count = [], min(_NEIGHBOURS, len(points) - 1)
    for weight in (1, 1 / scale**2):  # whoever made them may have scaled the columns, or not
        distances = (points**2 * weight).sum(axis=1) - 2 * (some * weight) @ points.T
        ways.append(np.argsort(distances, axis=1)[:, 1 : count + 1])
    near = np.hstack(ways)
    steps = (points[near] - some[:, None]) / scale
    # On a grid, rows that differ in few columns are often in line.
    steps *= (np.count_nonzero(steps, axis=2) > max(2, points.shape[1] / 2))[..., None]
    sizes = np.abs(steps).mean(axis=1, keepdims=True)
    # No one column may rule the direction.
    steps /= np.maximum(sizes, np.median(sizes, axis=2, keepdims=True)).clip(1e-300)
    lengths = np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-300)
    cosines = steps / lengths @ (steps / lengths).transpose(0, 2, 1)
    # Two neighbours that are much the same lie in line with any row.
    apart = (cosines < 0) | (np.abs(np.log(lengths) - np.log(lengths).transpose(0, 2, 1)) > 0.2)
    straight = np.abs(cosines) * apart
    return np.asarray(np.sqrt((1 - straight.max(axis=(1, 2)) ** 2).clip(0)))


def _interpolated(bench: Bench, label: int) -> str | None:
    """Made-up rows lie on lines between real ones, and between the whole numbers of a count."""
    own = bench.labels == label
    names = [column.name for column in bench.columns if column.kind == "number"][:100]
    values = bench.frame[names].to_numpy()
    fractions = values % 1 > 0
    counts = (fractions[~own].mean(axis=0) < 0.002) & (fractions[own].mean(axis=0) >= 0.05)
    if counts.sum() >= 2 and (share := fractions[own][:, counts].any(axis=1).mean()) >= _MADE_UP:
        example = quote(names[int(counts.argmax())])
        return (
            f"{share:.0%} have fractions where all other rows have whole numbers, as in {example}"
        )
    varied = [at for at, column in enumerate(values.T) if len(np.unique(column[:500])) > 40]
    points = values[:, varied[:_COLUMNS]]
    points = np.where(np.isnan(points), np.nanmedian(points, axis=0), points) if varied else points
    if len(varied) < 3 or min(len(np.unique(points[side], axis=0)) for side in (own, ~own)) < 40:
        return None
    bends, usual = (_bends(points[side][:2_000], points.std(axis=0)) for side in (own, ~own))
    share = np.mean(bends < min(np.quantile(usual, 0.03) / 2, 0.05))
    return f"{share:.0%} lie on a straight line between others" if share >= _MADE_UP else None


def _huddling(bench: Bench, rows: np.ndarray) -> float:
    """How near a row's nearest fellow is, as a share of the way to its twentieth."""
    random, squares = np.random.default_rng(0), 0.0
    rows = random.permutation(rows)
    for column in [c for c in bench.columns if c.kind != "text"][: 2 * _COLUMNS]:
        values = bench.frame[column.name].fillna(-1 if column.has_levels else 0).to_numpy()
        apart = (values[rows[:_PROBED], None] - values[rows]).astype(np.float32)
        squares += apart != 0 if column.has_levels else np.square(apart / (values.std() or 1))
    nearest = np.sort(np.partition(squares, 20, axis=1)[:, :21], axis=1)
    return float(np.median(np.sqrt((nearest[:, 1] + 1e-9) / (nearest[:, 20] + 1e-9))))


def _huddled(bench: Bench, known: Observations, label: int) -> str | None:
    """Rounding hides the lines, but not that made-up rows crowd around their originals."""
    sides = [np.flatnonzero(side) for side in (bench.labels == label, bench.labels != label)]
    size = min(*map(len, sides), 1_000)
    if size < 150 or sum(column.kind != "text" for column in bench.columns) < 5:
        return None
    kin = bench.units if known.kin is None else known.kin[bench.rows]
    if bench.labels.max() > 1 or len(np.unique(kin[sides[1]])) < 0.9 * len(sides[1]):
        return None  # rows of every class are related
    own, usual = (
        _huddling(bench, side[np.linspace(0, len(side) - 1, size).astype(int)]) for side in sides
    )
    return "many lie in tight clusters, as other rows do not" if own < 0.6 * usual > 0.25 else None


def find_oversampling(bench: Bench, known: Observations, labels: Sequence[str]) -> Finding | None:
    counts = np.bincount(known.label)
    # Nobody oversamples a class far beyond the size of the next.
    most = 1.5 * np.sort(counts)[-2]
    likely = [int(label) for label in np.argsort(-counts)[:4] if 40 <= counts[label] <= most]
    opening = "Was the table oversampled before the split? Of the rows of"
    copies = {label: _copied(known, label) if known.group is None else None for label in likely}
    for label in likely:
        if how := _interpolated(bench, label) or (
            not copies[label] and _huddled(bench, known, label)
        ):
            message = (
                f"{opening} {quote(labels[label])}, {how}. A model tells such rows by how they "
                "were made, so the score is too high. If so, use the rows as they were: bakeoff "
                "needs no balancing, and --prevalence sets a class's real share. If not, run again "
                "with --real-rows"
            )
            return Finding("interpolated", [], message)
    for label, copied in copies.items():
        if copied:
            real = f", or pass --prevalence ({copied[1]:.3g} of the rows without the copies)"
            message = (
                f"{opening} {quote(labels[label])}, {copied[0]:.0%} repeat another, so its "
                f"probabilities and precision are too high. If so, use the rows as they were"
                f"{real if len(labels) == 2 else ''}. If not, run again with --real-rows"
            )
            return Finding("copied", [], message)
    return None
