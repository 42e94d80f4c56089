"""What crosses the split and flatters the score: related rows, an entity, or time."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.audit.experiment import Bench, Score, judge
from bakeoff.audit.giveaways import rank_correlation
from bakeoff.audit.ids import names_an_entity
from bakeoff.audit.relatives import Relatives
from bakeoff.errors import count, option, quote
from bakeoff.findings import Finding
from bakeoff.model.features import signal
from bakeoff.table.names import words_of
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

_MATTERS = 0.02  # of the score, or else
_OF_THE_ERROR = 0.25
_REMEMBERED = 0.1  # any model loses a little where whole neighbourhoods are held out
_TRIED = 2  # columns of each kind
_LATE = 0.3  # of the rows
_PERIOD = re.compile(
    r"(?!.*\b(per|of|since|until|lead|tenure)\b)(\w+ )?(t|ts|time|timestamp|date|period|wave|"
    r"year|yr|fy|season|quarter|month|week|day|cohort|batch|step|seq)( (no|num|number|index|idx))?"
)


def _flatters(mixed: Score, apart: Score, errors: float = 2) -> bool:
    least = np.clip(_OF_THE_ERROR * (1 - apart.value), 0.005, _MATTERS)
    return mixed.leads(apart, least, errors)


def names_a_period(name: str) -> bool:
    return bool(_PERIOD.fullmatch(" ".join(words_of(name))))


@dataclass(frozen=True, eq=False)
class Crossing:
    bench: Bench
    typed: pd.DataFrame  # of all training rows: the features, and the columns that were set aside
    known: Observations
    related: bool  # relatives were found, and would make many a column look like an entity's

    @property
    def _quick(self) -> str:
        return f"A quick check scores {self.bench.measure}"

    def _scores(
        self, units: np.ndarray, groups: np.ndarray, without: tuple[str, ...] = ()
    ) -> tuple[Score, Score]:
        """With the groups on both sides of the folds, and kept together."""
        known = replace(self.known, unit=units)
        bench = Bench.draw(self.typed, self.bench.columns, known, groups)
        features, parts = bench.features(without), signal.parts_of(groups[bench.rows], 3)
        return bench.score(features, sharp=True), bench.score(features, parts, sharp=True)

    def related_rows(self, relatives: Relatives) -> Finding | None:
        kin = self.known.unit if self.known.kin is None else self.known.kin
        within = float(np.mean(np.bincount(kin)[kin] > 1))
        crosses = relatives.crossing >= 0.03
        mixed, apart = self._scores(np.arange(len(kin)), kin)
        high, low = mixed.beside(apart)
        scores = f"{self._quick} {high} with relatives on both sides, and {low} without."
        if relatives.faint and not mixed.leads(apart, _REMEMBERED):
            return None
        if not _flatters(mixed, apart):
            if not crosses or relatives.crossing < 2 * within:
                return None
            scores = "The training rows alone cannot show how much that flatters the score."
        if not crosses:
            message = (
                f"Related rows were kept together, so the figures hold for new cases. {scores} "
                "If the rows to score will have relatives in this table, pass --related mixed"
            )
            return Finding("memory", [], message)
        how = option("--group", relatives.key) if relatives.key else "--related together"
        how += "" if relatives.key else " (or --group and a column that names the case)"
        where = f"{relatives.crossing:.0%} of the held-out rows have a relative in training."
        return Finding(
            "repeated_entity",
            [relatives.key] if relatives.key else [],
            f"Will the model score new cases? {where} {scores} For new ones, such as people who "
            f"are not in this table, run again with {how} or, for those of this table, with "
            "--related mixed",
        )

    def _marks(self, name: str, codes: np.ndarray) -> int:
        """How many other columns tell which value a row has, as they tell patients apart."""
        sizes, marks = np.bincount(codes), 0
        for column in self.bench.columns[:20]:
            values = self.bench.frame[column.name]
            if column.kind == "number" and column.name != name and values.nunique() > 10:
                ranks = values.rank(pct=True).fillna(0.5).to_numpy()
                means = (np.bincount(codes, ranks) / sizes)[codes]
                within = np.square(ranks - means).sum() / max(len(codes) - len(sizes), 1)
                own = self.bench.frame[name].rank(pct=True).fillna(0.5)
                marks += within < ranks.var() / 2 and abs(np.corrcoef(own, ranks)[0, 1]) < 0.5
        return marks

    def _entities(self, columns: list[Column]) -> Iterator[tuple[float, Column, bool]]:
        """How likely each is to name an entity, and whether only other columns suggest it."""
        bench, units = self.bench, np.count_nonzero(np.bincount(self.known.unit))
        noise = 1 / np.sqrt(len(bench.labels) - np.bincount(bench.labels).max() + 1)
        for column in (column for column in columns if column.kind in ("category", "number")):
            values = bench.frame[column.name].to_numpy()
            codes = signal.by_value(values)
            if codes.max() < 7 or np.bincount(codes).max() > len(codes) / 3:
                continue
            name, named = column.name, names_an_entity(column.name)
            if not named and not column.has_levels and codes.max() > len(codes) / 2:
                continue
            levels = len(column.levels) or self.typed[name].nunique()
            many = levels >= max(60, units / 12)
            if levels >= 0.9 * units:
                continue
            if named or (many and column.has_levels):  # few of its rows may meet on the bench
                yield 1 + named, column, False
                continue
            exact = signal.auc(bench.classes, signal.lifts(codes, bench.classes, bench.parts))
            if exact < 0.5 + noise or levels < 12 or (exact > 0.95 and levels < 30):
                continue
            coded = len({re.sub(r"\d+", "#", level) for level in column.levels[:50]}) == 1
            if many and signal.acts_as_code(values, bench.classes, bench.parts):
                yield exact, column, bool(self.related)
            elif self._marks(name, codes) >= 2 - coded:
                yield exact, column, not coded

    def entity(self, columns: list[Column], *, plain_only: bool) -> Finding | None:
        likely = [each for each in self._entities(columns) if not (plain_only and each[2])]
        likely.sort(key=lambda each: -each[0])
        for _, column, by_others in likely[:_TRIED]:
            name, values = column.name, self.typed[column.name].to_numpy()
            groups = pd.factorize(values)[0]
            groups = np.where(groups < 0, groups.max() + 1 + np.arange(len(groups)), groups)
            if self.known.unit.max() + 1 < len(groups) and _within(groups, self.known.unit):
                continue
            # An honest category carries a score too, but the other columns do not stand in for it.
            mixed, apart = self._scores(self.known.unit, groups, (name,) if by_others else ())
            if _flatters(mixed, apart, 3 if by_others else 2):
                high, low = mixed.beside(apart)
                return Finding(
                    "repeated_entity",
                    [name],
                    f"Will the model score new values of {quote(name)}? Its "
                    f"{count(len(np.unique(values)), 'value')} recur on both sides of the split. "
                    f"{self._quick} {high} on known ones, and {low} on new ones. If "
                    f"so, run again with {option('--group', name)} or, if not, with "
                    f"{option('--mix', name)}",
                )
        return None

    def _clocks(self, columns: list[Column]) -> Iterator[tuple[float, str]]:
        """With their evidence: 2 for a date; a half each for its name, order and uniqueness."""
        places = self.known.row[self.bench.rows]
        for column in (column for column in columns if column.kind in ("date", "number")):
            values, words = self.bench.frame[column.name].to_numpy(), words_of(column.name)
            filled = ~np.isnan(values)
            if (
                filled.mean() < 0.9
                or not np.ptp(values[filled])
                or {"birth", "born", "dob"} & {*words}
            ):
                continue
            in_step = int(abs(np.corrcoef(values[filled], places[filled])[0, 1]) > 0.97)
            named = names_a_period(column.name)
            if column.kind == "date" or in_step or named:
                distinct = len(np.unique(values[filled]))
                counts = int(in_step and distinct > 0.9 * len(values))
                if distinct >= (3 if named or column.kind == "date" else 20):
                    yield (
                        2 * (column.kind == "date") + (in_step + named + counts) / 2,
                        column.name,
                    )

    def time(self, columns: list[Column], alone: Mapping[str, float]) -> Finding | None:
        bench, mixed = self.bench, None
        clocks = sorted(self._clocks(columns), key=lambda each: (-each[0], -alone.get(each[1], 0)))
        for rank, name in clocks[:_TRIED]:
            times = bench.frame[name].to_numpy()
            cuts = np.unique(times[~np.isnan(times)])[1:]
            shares = 1 - np.sort(times).searchsorted(cuts) / len(times)
            late = times >= cuts[np.abs(shares - _LATE).argmin()]
            if rank < 2 and _sorted_by_outcome(bench, times, late):
                continue
            features = bench.features(besides=[name])
            if mixed is None:
                mixed = bench.predict(features, bench.outcome, bench.parts)
            # It may be a duration or a sorted amount, so only rows of about one time are compared.
            judged = (
                bench.parts
                if rank >= 1
                else np.where(late, 0, 1 + (times > np.nanmedian(times[~late])))
            )
            at_random = judge(bench.outcome, mixed, judged)
            in_order = bench.score(features, np.where(late, 0, -1))
            if _flatters(at_random, in_order):
                high, low = at_random.beside(in_order)
                keep = f" {option('--keep', name)}" if name in features else ""
                return Finding(
                    "time_order",
                    [name],
                    f"Will the model predict later rows, by {quote(name)}? The split mixes earlier "
                    f"and later ones. {self._quick} {high} that way, and {low} on "
                    f"the latest rows from the earlier ones. If so, run again with "
                    f"{option('--time', name)}{keep} or, if not, with {option('--mix', name)}",
                )
        return None


def _sorted_by_outcome(bench: Bench, times: np.ndarray, late: np.ndarray) -> bool:
    if bench.amounts is not None:
        return rank_correlation(times, bench.amounts) > 0.999
    labels = bench.classes
    early, later = (np.bincount(labels[side], minlength=labels.max() + 1) for side in (~late, late))
    return bool(np.any((np.minimum(early, later) <= 0.01 * (early + later)) & (early + later > 30)))


def _within(groups: np.ndarray, units: np.ndarray) -> bool:
    """Whether the split already keeps nearly all of these groups together."""
    return len(pd.unique(groups * (units.max() + 1) + units)) < 1.02 * len(pd.unique(groups))
