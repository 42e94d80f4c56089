"""Hold a batch's counts against the profile. A change must be both real and large to be told."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from bakeoff.batch.profile import ColumnProfile, Profile, Tally
from bakeoff.errors import count, listing, quote
from bakeoff.findings import Finding
from bakeoff.table.schema import Column

BROKEN_FROM = 100  # rows
_FALSE_ALARMS = 0.01  # per batch, shared among its tests
_SHIFT = 0.12  # the share of rows that must move; half a standard deviation moves about 0.2
_LEANED_ON = 0.05  # of the profile's weight


def _more_than(found: int, rows: int, share: float, effect: float, alpha: float) -> bool:
    return found > 0 and found / rows >= share + effect and bdtrc(found - 1, rows, share) < alpha


def _shift(before: Tally, now: Tally, alpha: float) -> float:
    """The largest change in a share of rows, if real: Kolmogorov and Smirnov's test at the cuts."""
    if not before.filled or not now.filled or not before.at_cuts:
        return 0
    moved = np.abs(np.array(now.at_cuts) / now.filled - np.array(before.at_cuts) / before.filled)
    chance = np.sqrt(-np.log(alpha / 2) / 2 * (1 / now.filled + 1 / before.filled))
    return float(moved.max()) if moved.max() >= max(_SHIFT, chance) else 0


def _factor(before: Tally, now: Tally) -> float:
    """How many times larger the column's typical non-zero value has become."""
    if min(before.nonzero, now.nonzero) < 5:
        return 1
    return float(10 ** (now.magnitude / now.nonzero - before.magnitude / before.nonzero))


def _breakage(column: Column, profile: ColumnProfile, now: Tally) -> str | None:
    before = profile.tally
    if (
        now.filled < 0.2 * now.rows * before.filled / before.rows
        and now.rows * before.filled > 20 * before.rows
    ):
        return f"is empty or unreadable in {now.gaps / now.rows:.0%} of the rows"
    if column.has_levels and now.unseen > now.filled * (0.4 + 0.6 * profile.novelty):
        return f"holds codes that training never saw in {now.unseen / now.rows:.0%} of the rows"
    return _changed_scale(profile, now) if column.kind == "number" else None


def _changed_scale(profile: ColumnProfile, now: Tally) -> str | None:
    before, scale = profile.tally, profile.scale
    factor = _factor(before, now)
    size, few_values = max(factor, 1 / factor), len(scale.cuts) <= 8
    if size >= (8 if now.nonzero >= 30 else 30):
        way = "large" if factor > 1 else "small"
        return f"has values about {size:,.3g} times as {way} as in training"
    if not now.nonzero and not few_values and before.nonzero > before.filled / 2:
        return "is 0 in every row"
    if scale.low >= 1900 and scale.high <= 2100 and size < 1.02:  # later years are no drift
        return None
    recoded = few_values and now.far > now.filled / 20 and _shift(before, now, 1e-6) > 0.4
    if recoded or now.far > now.filled / 2:
        return f"lies far outside its training range in {now.far / now.rows:.0%} of the rows"
    return None


def _column_findings(
    column: Column, profile: ColumnProfile, now: Tally, strays: list[str], alpha: float
) -> Iterator[Finding]:
    name, before = quote(column.name), profile.tally
    broken = _breakage(column, profile, now) if now.rows >= BROKEN_FROM else None
    such_as = f", such as {listing(strays, 3)}" if strays else ""
    if broken:
        check = "broken" if profile.weight >= _LEANED_ON else "shift"
        yield Finding(check, [column.name], f"{name} {broken}{such_as}.")
        return
    # Where training saw every level at least twice, a new one is no matter of chance.
    novelty = profile.novelty and profile.novelty + 2 * np.sqrt(profile.novelty / before.filled)
    if _more_than(now.unseen, now.rows, min(novelty, 1), 0.01 + novelty / 2, alpha):
        message = (
            f"{name} has values that training never saw in {count(now.unseen, 'row')}{such_as}."
        )
        yield Finding("unseen", [column.name], message)
    gaps = (before.gaps + 2 * np.sqrt(before.gaps)) / before.rows
    if _more_than(now.gaps, now.rows, min(gaps, 1), 0.05 if before.gaps else 0.01, alpha):
        message = (
            f"{name} is empty or unreadable in {now.gaps / now.rows:.0%} of the rows, against "
            f"{before.gaps / before.rows:.0%} in training{'' if column.has_levels else such_as}."
        )
        yield Finding("gaps", [column.name], message)
    if column.kind != "date" and (moved := _shift(before, now, alpha)):
        message = f"{name} has shifted: {moved:.0%} of its rows lie elsewhere than in training."
        yield Finding("shift", [column.name], message)


def check_batch(
    columns: list[Column],
    profile: Profile,
    tallies: dict[str, Tally],
    scores: Tally,
    strays: dict[str, list[str]],
) -> list[Finding]:
    if not scores.rows:
        return []
    alpha = _FALSE_ALARMS / (len(columns) + 1)
    findings = [
        finding
        for c in columns
        for finding in _column_findings(
            c, profile.columns[c.name], tallies[c.name], strays[c.name], alpha
        )
    ]
    # Later dates are no drift, and neither is what they do to the scores.
    dated = any(c.kind == "date" and profile.columns[c.name].weight >= _LEANED_ON for c in columns)
    if not dated and (moved := _shift(profile.scores.tally, scores, alpha)):
        message = f"The scores have shifted: {moved:.0%} of them lie elsewhere than in the test."
        findings.append(Finding("score_shift", [], message))
    return sorted(findings, key=lambda finding: finding.check != "broken")
