"""Choose the held-out rows. A unit (a row, its relatives or a group) stays on one side."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from bakeoff.audit.kin import joined_with
from bakeoff.audit.relatives import Relatives, find_ties
from bakeoff.cores import side_by_side
from bakeoff.errors import InputError, count, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Recipe, Split
from bakeoff.table.read.source import Reading
from bakeoff.task.classes import Classes
from bakeoff.task.observations import Observations, numbered

TEST_SIZE = 0.2
RARE = 10
_FEW_LEFT = 0.2  # of the table, to train on
Sides = tuple[np.ndarray, np.ndarray]


def unit_strata(units: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the units in order of appearance, and give each the rarest class that it holds."""
    numbers = numbered(units)
    if numbers.max() + 1 == len(numbers):
        return numbers, labels.astype(int)
    rarest_last = np.argsort(-np.bincount(labels)[labels], kind="stable")
    strata = np.empty(numbers.max() + 1, dtype=int)
    strata[numbers[rarest_last]] = labels[rarest_last]
    return numbers, strata


def rows_of(chosen: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The rows of the chosen units, in the order of the choice. `unit_strata` numbered them."""
    if numbers.max() + 1 == len(numbers):
        return chosen
    place = np.full(numbers.max() + 1, -1)
    place[chosen] = np.arange(len(chosen))
    rows = np.flatnonzero(place[numbers] >= 0)
    return rows[np.argsort(place[numbers[rows]], kind="stable")]


def apart_by_group(early: np.ndarray, late: np.ndarray, groups: np.ndarray, seed: int) -> Sides:
    """Keep only late rows of groups that the early rows lack.

    Where new groups hold under a third of the late rows, some older groups give up their early
    rows to make up that third.
    """
    is_new = ~np.isin(groups[late], groups[early])
    old, sizes = np.unique(groups[late][~is_new], return_counts=True)
    order = np.random.default_rng(seed).permutation(len(old))
    before = is_new.sum() + np.cumsum(sizes[order]) - sizes[order]
    moved = old[order][before < len(late) / 3]
    return early[~np.isin(groups[early], moved)], late[is_new | np.isin(groups[late], moved)]


def _by_time(rows: Observations, time: np.ndarray, split: Split, share: float, seed: int) -> Sides:
    period = np.unique(time, return_inverse=True)[1]
    if rows.late is not None:
        first = period[rows.late].min(initial=period.max() + 1)
    else:
        from_here = np.cumsum(np.bincount(period)[::-1])[::-1] / len(period)
        first = max(int(np.abs(from_here - share).argmin()), 1)
    order = np.argsort(period, kind="stable")
    early, late = order[period[order] < first - split.gap], order[period[order] >= first]
    if rows.group is not None:
        early, late = apart_by_group(early, late, rows.group, seed)
    if not len(early) or not len(late):
        side = "held-out" if len(early) else "training"
        raise InputError(
            f"Splitting by {quote(split.time)} leaves no {side} rows. "
            "Check that column, split.after and split.gap."
        )
    return early, late


def _at_random(
    units: np.ndarray, labels: np.ndarray, split: Split, share: float, seed: int
) -> Sides:
    numbers, strata = unit_strata(units, labels)
    if len(strata) < 3:
        raise InputError(
            f"{quote(split.group)} has only {count(len(strata), 'group')}; 3 is the least."
        )
    shuffle = split.shuffle is not False
    stratify = shuffle and split.stratify is not False
    # A class of one or two units cannot be both validated and tested, so it is only trained on.
    scarce = (np.bincount(strata)[strata] < 3) & stratify
    free = np.arange(len(strata)) if scarce.all() else np.flatnonzero(~scarce)
    room = min(share, 1 - share) * len(free) >= len(np.unique(strata[free]))
    train, test = train_test_split(
        free,
        test_size=min(share, 1 - 1.5 / len(free)),
        shuffle=shuffle,
        random_state=seed,
        stratify=strata[free] if stratify and room and not scarce.all() else None,
    )
    train = np.concatenate([train, np.delete(np.arange(len(strata)), free)])
    return rows_of(train, numbers), rows_of(test, numbers)


def _around_rows(units: np.ndarray, labels: np.ndarray, plain: Sides) -> Sides:
    """Each unit goes where its first row would alone, as far as the shares allow.

    So a change in a few units moves only a few rows.
    """
    train, test = plain
    numbers, strata = unit_strata(units, labels)
    order = np.concatenate([test, train[::-1]])
    turns = pd.Series(np.arange(len(order)), order).groupby(labels[order]).rank(pct=True)
    first = np.unique(numbers, return_index=True)[1]
    queue = np.argsort(turns.sort_index().to_numpy()[first], kind="stable")
    sizes = pd.Series(np.bincount(numbers)[queue])
    by_class = sizes.groupby(strata[queue])
    middles = (by_class.cumsum() - sizes / 2) / by_class.transform("sum")
    held = (middles < len(test) / len(order)) | (by_class.cumcount() == 0)
    held &= by_class.transform("size") >= 3
    return rows_of(queue[~held][::-1], numbers), rows_of(queue[held], numbers)


def split_rows(
    cells: pd.DataFrame, rows: Observations, reading: Reading, recipe: Recipe
) -> tuple[Observations, Observations, Relatives | None, list[Finding]]:
    """The training and the held-out rows, with their units."""
    split, own, given = recipe.split, np.arange(len(rows)), rows.row >= reading.rows
    share = TEST_SIZE if split.test_size is None else split.test_size
    seed = recipe.seed if split.seed is None else split.seed
    literal = split.is_literal
    by_rows = share and rows.time is None and rows.group is None and not given.any()
    by_rows = by_rows and (split.shuffle is not False or literal)
    ties, plain = side_by_side(
        lambda: find_ties(cells, reading.notation, split),
        lambda: _at_random(own, rows.label, split, share, seed) if by_rows else None,
        len(own),
    )
    units = ties.units
    if rows.group is not None:
        units = rows.group if rows.time is not None else joined_with(rows.group, units)
    elif rows.time is not None and split.related == "together":
        rows = replace(rows, group=units)
    if given.any():
        _refuse_overlap(replace(rows, group=rows.group if split.group else None), given, split)
        apart = split.related == "together" and np.isin(units, units[given])
        train, test = own[~given & ~np.asarray(apart)], own[given]
    elif share == 0:
        train, test = own, own[:0]
    elif rows.time is not None:
        train, test = _by_time(rows, rows.time, split, share, seed)
    elif plain is None:
        train, test = _at_random(units, rows.label, split, share, seed)
    elif literal or units.max() + 1 == len(own):
        train, test = plain
    else:
        train, test = _around_rows(units, rows.label, plain)
    findings, relatives, kin = list[Finding](), None, units
    if rows.time is None and rows.group is None:
        findings += ties.told(train, test)
        if (kin := ties.kin).max() + 1 < len(own):
            crossing = np.isin(kin[test], kin[train]).sum() / max(len(test), 1)
            relatives = Relatives(None if given.any() else ties.key, float(crossing), ties.faint)
        if given.any() and not split.related:
            units = ties.units + len(own)  # so that a test file moves no fold
            units[~given] = find_ties(cells[~given], reading.notation, split).units
        elif literal and share:  # the folds must pose the problem that the stated split does
            units = ties.copies
    if unused := len(own) - len(train) - len(test):
        message = f"Left out {count(unused, 'row')} to keep training and held-out rows apart."
        findings.append(Finding("derived", [], message))
    if given.any() and len(train) < _FEW_LEFT * (~given).sum():
        message = (
            f"Only {count(len(train), 'row')} of {(~given).sum():,} have no relative in the test "
            "file, so the model learned from few. Put all rows in one table, without --test, and "
            "whole cases will be held out."
        )
        findings.append(Finding("few_rows", [], message))
    rows = replace(rows, unit=units, kin=None if kin is units else kin, late=None)
    return rows.take(train), rows.take(test), relatives, findings


def _refuse_overlap(rows: Observations, given: np.ndarray, split: Split) -> None:
    if rows.group is not None and np.isin(rows.group[given], rows.group[~given]).any():
        raise InputError(
            f"Some groups of {quote(split.group)} are in both the table and the test file. "
            "Remove them from one of the two."
        )
    if rows.time is not None and rows.time[given].min() < rows.time[~given].max():
        raise InputError(
            f"By {quote(split.time)}, the test file starts before the table ends. "
            "Give a later test file, or leave it out."
        )


def check_classes(train: np.ndarray, test: np.ndarray, classes: Classes) -> list[Finding]:
    trained = np.bincount(train, minlength=len(classes.labels))
    tested = np.bincount(test, minlength=len(classes.labels))
    if (trained > 1).sum() < 2:
        raise InputError(
            f"The training rows hold under two rows of {quote(classes.labels[trained.argmin()])}. "
            "Sort the table differently, or change the split."
        )
    findings = [
        Finding(
            "rare_class",
            [classes.column],
            f"The class {quote(label)} has only {count(trained[at], 'training row')} and "
            f"{count(tested[at], 'held-out row')}. It stays in, but its figures say little.",
        )
        for at, label in enumerate(classes.labels)
        if trained[at] < RARE
    ]
    second = int(np.argsort(tested)[-2])
    if len(test) and tested[second] < RARE:
        message = (
            f"Only {count(tested[second], 'held-out row')} of {quote(classes.labels[second])} "
            "could be tested, so the figures are rough. Collect more rows before relying on them."
        )
        findings.append(Finding("few_rows", [classes.column], message))
    return findings


def check_size(tested: int, target: str) -> list[Finding]:
    message = (
        f"Only {count(tested, 'held-out row')} could be tested, so the figures are rough. Collect "
        "more rows before relying on them."
    )
    return [Finding("few_rows", [target], message)] if 0 < tested < 2 * RARE else []
