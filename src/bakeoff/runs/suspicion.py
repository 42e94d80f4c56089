"""Signs that a table is broken, though the model that was trained on it tests well."""

from collections.abc import Iterator

import numpy as np

from bakeoff.batch.checks import LEANED_ON, broken_columns
from bakeoff.decision.intervals import Bootstrap, Interval, clearly_worse, clusters_of
from bakeoff.errors import count, listing, option, quote
from bakeoff.measure.metrics import METRICS, Truth
from bakeoff.runs.replay import Replay
from bakeoff.table.names import match_columns

_FEWEST_ROWS = 20
_MOST_ROWS = 4_000  # a collapse is plain on far fewer
_CUT_SHORT = 0.2  # of the live run's rows; half of them would cost a model little
_RELABELLED = 0.05  # fewer changed labels are corrections, and cannot halve a score
_TOO_GOOD = 0.25  # of the live run's error; an honest new column seldom leaves less


def suspicions(replay: Replay) -> Iterator[str]:
    """The cheap checks come first, since only the first sign is wanted."""
    for check in (_classes, _rows, _columns, _new_leak, _collapse):
        yield from check(replay)


def _classes(replay: Replay) -> Iterator[str]:
    """Classes that are all renamed are the user's doing, and more of many classes are normal."""
    old, labels = replay.model.intake.classes, replay.new.summary["classes"]
    present = set(replay.labels[replay.labels >= 0].tolist())
    lost = [label for at, label in enumerate(old.labels) if at not in present]
    if present and len(labels) < len(old.labels):
        yield f"it has no rows of {listing(lost)}"
    elif present and old.positive is not None and len(labels) > 2:
        yield f"it has the classes {listing(labels)}, where the live model decides between two"


def _rows(replay: Replay) -> Iterator[str]:
    now, then = (run.summary["rows"] for run in (replay.new, replay.live))
    now, then = (rows["train"] + rows["test"] for rows in (now, then))
    if now < _CUT_SHORT * then and replay.added.mean() < 0.5:
        yield f"it is cut short, to {now:,} of the live run's {then:,} rows"


def _broken(replay: Replay, rows: np.ndarray) -> dict[str, str]:
    columns = [c for c in replay.model.intake.columns if c.name not in replay.given_up]
    return broken_columns(replay.typed[rows], columns, replay.live.profile)


def _columns(replay: Replay) -> Iterator[str]:
    for name, how in _broken(replay, np.ones(len(replay.typed), dtype=bool)).items():
        yield f"{quote(name)} {how}"
    aside, profile = replay.new.load("audit")["set_aside"], replay.live.profile.columns
    for name, now in replay.spelt.items():
        if now in aside and name not in replay.given_up and profile[name].weight >= LEANED_ON:
            yield f"{quote(name)}, which the live model leans on, is now set aside ({aside[now]})"


def _new_leak(replay: Replay) -> Iterator[str]:
    """The audit judges one table, and cannot see that a score has leapt with a new column."""
    new, live = replay.new.summary, replay.live.summary
    known = match_columns([*live["features"], *replay.new.recipe.columns.keep], new["features"])
    fresh = [name for name in new["features"] if name not in known.values()]
    if fresh and live["beats_baseline"]:
        now, then = (summary["test"]["roc_auc"] for summary in (new, live))
        if 1 - now["value"] < _TOO_GOOD * (1 - then["value"]) and clearly_worse(then, now, 1):
            yield (
                f"ROC AUC leaps from {then['value']:.3f} to {now['value']:.3f} with the new "
                f"{listing(fresh)}, which may be known only afterwards (if it is known in time, "
                f"say so with {' '.join(option('--keep', name) for name in fresh[:6])} )"
            )


def _ranking(replay: Replay, chosen: np.ndarray) -> Interval | None:
    """The live model's ROC AUC on these rows."""
    rows = np.flatnonzero(chosen & (replay.labels >= 0))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    if len(rows) < _FEWEST_ROWS:
        return None
    classes, labels = replay.model.intake.classes, replay.labels
    if len(np.unique(labels[labels >= 0])) == 1:  # its other classes go by new names
        labels = np.where(labels < 0, (labels.max() + 1) % len(classes.labels), labels)
        rows = np.flatnonzero(chosen)[:: int(chosen.sum()) // _MOST_ROWS + 1]
    if len(np.unique(labels[rows])) < 2:
        return None
    truth = Truth(labels[rows], len(classes.labels), classes.positive)
    bootstrap = Bootstrap(truth, clusters_of(replay.outcomes.iloc[rows]))
    return bootstrap.interval(replay.forecast(rows, []), METRICS["roc_auc"])


def _collapse(replay: Replay) -> Iterator[str]:
    """The live model has clearly lost half of its lead over guessing, or ranks rows backwards."""
    if replay.leans_on_given_up and len(replay.spelt) < len(replay.typed.columns):
        return
    promised = (
        (replay.promise or {}).get("roc_auc") if replay.live.summary["beats_baseline"] else None
    )
    half = (0.5 + promised["low"]) / 2 if promised else 0.5
    against = f", where it promised {promised['value']:.3f}" if promised else ""
    every, added = np.ones(len(replay.labels), dtype=bool), replay.added
    # Rows that are just as they were cannot show a broken table, only a promise that was false.
    whole = _ranking(replay, every)
    if whole and whole.high < (half if replay.relabelled >= _RELABELLED else 0.5):
        yield f"the live model collapses on its rows, to ROC AUC {whole.value:.3f}{against}"
    rows = count(int(added.sum()), "new row")
    found = _ranking(replay, added)
    if found and found.high < half:
        yield f"the live model collapses on its {rows}, to ROC AUC {found.value:.3f}{against}"
    # New rows bring new months and codes. Those count as broken only if they do harm.
    harmed = found and promised and clearly_worse(found._asdict(), promised, 1)
    for name, how in _broken(replay, added).items() if added.sum() >= _FEWEST_ROWS else ():
        if harmed or not replay.typed.loc[added, name].fillna(0).astype(bool).any():
            yield f"among its {rows}, {quote(name)} {how}"
