"""Lay out an effect's curve. The page draws it as SVG, so that its labels stay text."""

from typing import Any

import numpy as np

from bakeoff.decision.effects import Effect
from bakeoff.errors import number

_LEFT, _RIGHT, _TOP, _BOTTOM, _FOOT = 8, 312, 18, 118, 156  # in a box of 320 by 176
_GAP_WIDTH, _LETTER = 50, 6.6
_CROWDED = 0.1  # of the axis: if nine tenths of the rows lie within less, its steps are made even


def _places(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, bool]:
    """From 0 to 1, and whether that is to scale."""
    places, shares = (values - values[0]) / np.ptp(values), np.cumsum(rows) / rows.sum()
    low, high = places[np.searchsorted(shares, [0.05, 0.95])]
    return (places, True) if high - low >= _CROWDED else (np.linspace(0, 1, len(values)), False)


def _ticks(labels: list[str], x: np.ndarray) -> list[dict[str, Any]]:
    """Both ends, and whatever fits between them."""
    ticks = [{"x": x[0], "text": labels[0], "anchor": "start"}]
    free, last = x[0] + _LETTER * (len(labels[0]) + 2), x[-1] - _LETTER * (len(labels[-1]) + 2)
    for label, at in zip(labels[1:-1], x[1:-1], strict=True):
        if free <= at - (half := _LETTER * len(label) / 2) and at + half <= last:
            ticks.append({"x": at, "text": label, "anchor": "middle"})
            free = at + half + 3 * _LETTER
    return [*ticks, {"x": x[-1], "text": labels[-1], "anchor": "end"}]


def curve(effect: Effect) -> dict[str, Any]:
    filled = [point for point in effect.points if point.value is not None]
    gaps = len(effect.points) - len(filled)
    scores, rows = (np.array([getattr(p, key) for p in effect.points]) for key in ("score", "rows"))
    places, to_scale = _places(np.array([point.value for point in filled]), rows[: len(filled)])
    x = np.append(
        _LEFT + places * (_RIGHT - _LEFT - gaps * _GAP_WIDTH), [_RIGHT - 14] * gaps
    ).round(1)
    y = (_BOTTOM - (scores - scores.min()) / (np.ptp(scores) or 1) * (_BOTTOM - _TOP - 4)).round(1)
    heights = (1 + 16 * rows / rows.max()).round(1)
    ticks = _ticks([point.shown.partition(" ")[0] for point in filled], x[: len(filled)])
    return {
        "line": " ".join(f"{a},{b}" for a, b in list(zip(x, y, strict=True))[: len(filled)]),
        "marks": list(zip(effect.points, x, y, heights, strict=True)),
        "ticks": ticks + [{"x": _RIGHT + 4, "text": "empty", "anchor": "end"}] * gaps,
        "high": number(scores.max()),
        "low": number(scores.min()),
        "foot": _FOOT,
        "to_scale": to_scale,
    }
