"""Signs that a table is broken, though the model that was trained on it tests well."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from bakeoff.batch.breaks import times
from bakeoff.batch.checks import LEANED_ON, broken_columns, shifted_columns
from bakeoff.decision.intervals import Bootstrap, Interval, clearly_worse
from bakeoff.errors import count, listing, number, option, quote
from bakeoff.runs.replay import Replay
from bakeoff.table.names import match_columns
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import METRICS, Truth

_FEWEST_ROWS = 20
_MOST_ROWS = 4_000  # a collapse is plain on far fewer
_CUT_SHORT = 0.2  # of the live run's rows; half of them would cost a model little
_RELABELLED = 0.05  # fewer changed labels are corrections
_ODDS = 3  # no class grows or shrinks so much in a table that only gains or loses a night's rows
_MOVED = 0.3  # the same, for the share of a column's rows that lie elsewhere
_UNRIPE = 0.02  # of the table: so few new rows may well have had no time for their outcome
_TOO_GOOD = 0.25  # of the live run's error; an honest new column seldom leaves less


def suspicions(replay: Replay) -> Iterator[str]:
    """The cheap checks come first, since only the first sign is wanted."""
    checks = [_size, _columns, _new_leak, _collapse]
    of_classes = isinstance(replay.model.task.target, Classes)
    for check in [_classes, *checks, _shares] if of_classes else [_level, *checks]:
        yield from check(replay)


def _names(replay: Replay) -> list[str]:
    return replay.live.summary["classes"] or []


def _level(replay: Replay) -> Iterator[str]:
    """Amounts in another unit, with another sign, or reset."""
    name, then = quote(replay.new.summary["target"]), replay.live_labels
    for rows, which in ((slice(None), "its"), (replay.added, "its new")):
        if len(now := replay.labels[rows]) < _FEWEST_ROWS:
            continue
        unripe = len(now) < _UNRIPE * len(replay.labels) and now[0] == np.median(then)
        if not np.ptp(now) and not unripe and np.mean(then == now[0]) ** len(now) < 1e-6:
            yield f"in all of {which} {len(now):,} rows, {name} is {number(now[0])}"
        sizes = [np.log(np.abs(each[each != 0])) for each in (now, then)]
        if min(map(len, sizes)) >= _FEWEST_ROWS:
            noise = 5 * sizes[1].std() / np.sqrt(len(sizes[0]))
            if abs(moved := sizes[0].mean() - sizes[1].mean()) > max(np.log(_ODDS), noise):
                yield f"in {which} rows, {name} is {times(np.exp(moved))}"


def _classes(replay: Replay) -> Iterator[str]:
    """Classes that are all renamed are the user's doing, and more of many classes are normal."""
    old, labels = _names(replay), replay.new.summary["classes"] or []
    present = set(replay.labels[replay.labels >= 0].tolist())
    lost = [label for at, label in enumerate(old) if at not in present]
    if present and len(labels) < len(old):
        yield f"it has no rows of {listing(lost)}"
    elif present and replay.new.task.kind != replay.model.task.kind:
        yield f"it has the classes {listing(labels)}, where the live model decides between two"


def _size(replay: Replay) -> Iterator[str]:
    counts = (run.summary["rows"] for run in (replay.new, replay.live))
    now, then = (rows["train"] + rows["test"] for rows in counts)
    if now < _CUT_SHORT * then and replay.added.mean() < 0.5:
        yield f"it is cut short, to {now:,} of the live run's {then:,} rows"
    features, doubted = replay.live.summary["features"], replay.doubted
    gone = [name for name in features if name not in replay.spelt and name not in doubted]
    if (
        len(gone) > max(len(features) / 2, 2)
        and replay.new.recipe.derive == replay.live.recipe.derive
    ):
        skill = replay.model.task.skill[0]
        scores = [run.summary["test"] for run in (replay.new, replay.live)]
        if scores[0] and scores[1] and clearly_worse(scores[0][skill], scores[1][skill], skill):
            yield f"it has lost most of its columns: {listing(gone)}"


def _columns(replay: Replay) -> Iterator[str]:
    for name, how in broken_columns(
        replay.typed, replay.kept, replay.profile, replay.strays
    ).items():
        yield f"{quote(name)} {how}"
    aside, profile = replay.new.load("audit")["set_aside"], replay.profile.columns
    for name, now in replay.spelt.items():
        if now in aside and name not in replay.given_up and profile[name].weight >= LEANED_ON:
            yield f"{quote(name)}, which the live model leans on, is now set aside ({aside[now]})"


def _new_leak(replay: Replay) -> Iterator[str]:
    """The audit judges one table, and cannot see that a score has leapt with a new column."""
    new, live = replay.new.summary, replay.live.summary
    known = match_columns([*live["features"], *replay.new.recipe.columns.keep], new["features"])
    fresh = [name for name in new["features"] if name not in known.values()]
    if fresh and live["beats_baseline"] and new["test"] and live["test"]:
        skill = replay.model.task.skill[0]
        now, then = new["test"][skill], live["test"][skill]
        if 1 - now["value"] < _TOO_GOOD * (1 - then["value"]) and clearly_worse(then, now, skill):
            yield (
                f"{METRICS[skill].label} leaps from {then['value']:.3f} to {now['value']:.3f} "
                f"with the new {listing(fresh)}. Run again with "
                f"{' '.join(option('--keep', name) for name in fresh[:6])} if that is known in time"
            )


def _ranking(replay: Replay, chosen: np.ndarray) -> Interval | None:
    """The live model's ROC AUC or R² on these rows."""
    rows = np.flatnonzero(chosen & replay.model.task.target.is_label(replay.labels))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    if len(rows) < _FEWEST_ROWS or len(np.unique(replay.labels[rows])) < 2:
        return None
    truth = Truth(replay.labels[rows], replay.model.task)
    bootstrap = Bootstrap(truth, replay.known.take(rows).clusters())
    return bootstrap.interval(replay.forecast(rows, []), METRICS[truth.task.skill[0]])


def _collapse(replay: Replay) -> Iterator[str]:
    """A lower score alone may be drift, or a promise that was false, and retraining is its cure.

    So it takes a collapse, or a lower score with a change in the table that explains it.
    """
    if replay.leans_on_given_up and len(replay.spelt) < len(replay.model.schema.columns):
        return
    skill, guessing = replay.model.task.skill
    promised = replay.promise[skill] if replay.promise else None
    if not guessing and (not promised or (promised["low"] or 0) < 0.1):  # R² needs a good start
        return
    added, profile = replay.added, replay.profile
    rows = count(int(added.sum()), "new row")

    def fell(found: Interval | None) -> bool:
        return bool(found and promised and clearly_worse(found._asdict(), promised, skill))

    def scores(found: Interval) -> str:
        against = f", where it promised {promised['value']:.3f}" if promised else ""
        return f"{METRICS[skill].label} {found.value:.3f}{against}"

    whole = _ranking(replay, replay.untrained) or _ranking(replay, np.ones_like(added))
    new = _ranking(replay, added)
    if new and new.high < ((guessing + promised["low"]) / 2 if promised and guessing else guessing):
        yield f"the live model collapses on its {rows}, to {scores(new)}"
    if whole and whole.high < guessing:
        yield f"the live model collapses on its rows, to {scores(whole)}"
    if whole and fell(whole):
        causes = [
            f"{quote(name)} has shifted in {moved:.0%} of the rows"
            for name, moved in shifted_columns(replay.typed, replay.kept, profile).items()
            if moved >= _MOVED
        ]
        if replay.relabelled >= _RELABELLED:
            causes.insert(0, f"{replay.relabelled:.0%} of the old rows have another label")
        yield from (f"{cause}, and the live model falls to {scores(whole)}" for cause in causes)
    if added.sum() >= _FEWEST_ROWS:
        # New rows bring new months and codes. Those count as broken only if they do harm.
        for name, how in broken_columns(replay.typed[added], replay.kept, profile).items():
            if fell(new) or not replay.typed.loc[added, name].fillna(0).astype(bool).any():
                yield f"among its {rows}, {quote(name)} {how}"


def _shares(replay: Replay) -> Iterator[str]:
    """Lost or reset labels leave the ranking alone, but move every probability."""
    names, labels, added = _names(replay), replay.labels, replay.added
    if (
        not replay.promise
        or replay.new.recipe.goal.prevalence != replay.live.recipe.goal.prevalence
    ):
        return
    if (labels < 0).all():
        return
    then, now = (
        np.bincount(each[each >= 0], minlength=len(names)) + 0.5
        for each in (replay.live_labels, labels)
    )
    shares = then / then.sum()
    moved = np.abs(logit(now / now.sum()) - logit(shares))
    for at in np.flatnonzero(moved > np.maximum(np.log(_ODDS), 5 * np.sqrt(1 / now + 1 / then))):
        yield (
            f"{quote(names[at])} has gone from {shares[at]:.1%} to {now[at] / now.sum():.1%} of "
            "the rows"
        )
    spelt = replay.rows.loc[added, replay.new.summary["target"]]
    if len(spelt) >= _FEWEST_ROWS and spelt.nunique() == 1:
        label = labels[added][0]
        unripe = label == shares.argmax() and added.mean() < _UNRIPE
        if not unripe and (label < 0 or shares[label] ** len(spelt) < 1e-6):
            yield f"its {len(spelt):,} new rows all have the label {quote(spelt.iloc[0])}"
