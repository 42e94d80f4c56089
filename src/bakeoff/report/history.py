"""A folder's history as one offline page: its runs, and promised against realised."""

from typing import Any

from bakeoff.report.templates import templates

_LEFT, _WIDTH, _TOP, _HEIGHT = 52, 340, 10, 130

Record = dict[str, Any]


def _chart(batches: list[Record], name: str) -> Record | None:
    """Per batch with figures: its place, and the heights of each figure and its interval's ends."""
    drawn = [b for b in batches if b["realised"].get(name, {}).get("value") is not None]
    figures = [[b[side].get(name) or {} for side in ("realised", "promised")] for b in drawn]
    values = [v for pair in figures for each in pair for v in each.values() if v is not None]
    if not values:
        return None
    low, high, step = min(values), max(values), _WIDTH / len(drawn)

    def heights(figure: Record) -> Record:
        known = ((key, value) for key, value in figure.items() if value is not None)
        return {key: round(_TOP + _HEIGHT * (high - v) / (high - low or 1), 1) for key, v in known}

    marks = [
        {
            "x": round(_LEFT + step * (at + 0.5), 1),
            "now": heights(now),
            "then": heights(then),
            "batch": batch,
        }
        for at, (batch, (now, then)) in enumerate(zip(drawn, figures, strict=True))
    ]
    return {"name": name, "marks": marks, "step": round(step, 2), "low": low, "high": high}


def history_page(
    folder: str, runs: list[Record], live: str | None, by_hand: list[Record], batches: list[Record]
) -> str:
    names = [
        *(batch["metric"] for batch in batches[-1:]),
        "gain",
        "precision",
        "coverage",
        "calibration",
    ]
    charts = filter(None, (_chart(batches, name) for name in dict.fromkeys(names)))
    values = {"runs": runs, "batches": batches, "charts": list(charts)}
    return (
        templates()
        .get_template("history.html")
        .render(folder=folder, live=live, by_hand=by_hand, **values)
    )
