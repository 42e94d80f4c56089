"""How much of the score goes if a suspicion is true? A quick model on training rows measures it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bakeoff.audit.split import unit_strata
from bakeoff.model.features import signal
from bakeoff.model.features.words import fit_words
from bakeoff.model.learners.base import both_classes
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations, rows_per_case

_ROWS = (3_000, 12_000)  # a quarter of the training rows, within these bounds
_COLUMNS, _CLASSES, _TEXTS = 24, 4, 2
_SMOOTH = {"num_leaves": 8, "min_data_in_leaf": 10, "learning_rate": 0.2, "max_bin": 63}
_SHARP = {"num_leaves": 63, "min_data_in_leaf": 2, "learning_rate": 0.3, "max_bin": 127}
_ALWAYS = {"lambda_l2": 1, "min_data_per_group": 2, "cat_smooth": 3, "max_cat_threshold": 256}
_ALWAYS |= {"min_data_in_bin": 1, "force_col_wise": True, "num_threads": 1, "verbose": -1}


@dataclass(frozen=True)
class Score:
    """A ROC AUC or an R², with each row's pull on it, from which a lead's noise follows."""

    value: float
    pulls: np.ndarray

    def leads(self, other: "Score", by: float, errors: float = 2) -> bool:
        noise = float(np.linalg.norm(self.pulls - other.pulls))
        return self.value - other.value > max(by, errors * noise)

    def beside(self, other: "Score") -> tuple[str, str]:
        digits = 3 if min(self.value, other.value) > 0.95 else 2
        return f"{self.value:.{digits}f}", f"{other.value:.{digits}f}"


def _judged(labels: np.ndarray, scores: np.ndarray, parts: Iterable[np.ndarray]) -> Score:
    """The mean over the parts and classes. Pooling the parts would add their models' biases."""
    values, pulls = [], np.zeros(len(labels))
    for part in parts:
        for label in [1] if scores.shape[1] == 2 else range(scores.shape[1]):
            own, other = part[labels[part] == label], part[labels[part] != label]
            if min(len(own), len(other)) < 3:
                continue
            ranks = np.split(rankdata(scores[np.append(own, other), label]), [len(own)])
            beaten = (ranks[0] - rankdata(ranks[0])) / len(other)
            beaten_by = 1 - (ranks[1] - rankdata(ranks[1])) / len(own)
            values.append(beaten.mean())
            pulls[own] += (beaten - values[-1]) / len(own)
            pulls[other] += (beaten_by - values[-1]) / len(other)
    return Score(float(np.mean(values)) if values else np.nan, pulls / max(len(values), 1))


@dataclass(frozen=True, eq=False)
class Bench:
    """Some training rows, and their features."""

    rows: np.ndarray  # among the training rows
    frame: pd.DataFrame
    columns: list[Column]  # the strongest first
    labels: np.ndarray
    units: np.ndarray
    case: float  # so many rows tell as much as one
    amounts: np.ndarray | None

    @classmethod
    def draw(
        cls, typed: pd.DataFrame, columns: list[Column], known: Observations, groups: np.ndarray
    ) -> "Bench":
        """Whole groups, or a part of each large one, and more of those with a rarer class."""
        random, most = np.random.default_rng(0), int(np.clip(len(known) // 4, *_ROWS))
        numbers, strata = unit_strata(groups, known.label)
        kept = random.random(len(known)) * np.bincount(numbers)[numbers]
        rows = np.flatnonzero(kept < max(60, most / len(strata)))
        if len(rows) > most:
            lots = (random.exponential(size=len(strata)) * np.bincount(strata)[strata])[numbers]
            rows = np.sort(rows[np.argpartition(lots[rows], most)[:most]])
        frame = typed.iloc[rows].reset_index(drop=True)
        amounts = None if known.amount is None else known.amount[rows]
        case = rows_per_case(known.label, known.unit)
        return cls(rows, frame, columns, known.label[rows], known.unit[rows], case, amounts)

    @cached_property
    def classes(self) -> np.ndarray:
        return signal.main_classes(self.labels, _CLASSES)

    @cached_property
    def outcome(self) -> np.ndarray:
        return self.classes if self.amounts is None else signal.tamed(self.amounts)

    @property
    def measure(self) -> str:
        return "ROC AUC" if self.amounts is None else "R²"

    @cached_property
    def parts(self) -> np.ndarray:
        return signal.parts_of(self.units, 3)

    def features(self, without: Sequence[str] = (), besides: Sequence[str] = ()) -> pd.DataFrame:
        """The strongest columns, and any that the experiment is about."""
        left = [column for column in self.columns if column.name not in without]
        chosen = [c for at, c in enumerate(left) if at < _COLUMNS or c.name in besides]
        found = {c.name: self.frame[c.name] for c in chosen if c.kind != "text"}
        found |= {name: self._words[name] for c in chosen if (name := c.name) in self._words}
        return pd.DataFrame(found, index=self.frame.index)

    @cached_property
    def _words(self) -> Mapping[str, np.ndarray]:
        names = [column.name for column in self.columns if column.kind == "text"][:_TEXTS]
        commonest = (self.classes != np.bincount(self.classes).argmax()).astype(int)
        parts = signal.parts_of(self.units)
        return {name: fit_words(self.frame[name], commonest, parts)[1][:, 0] for name in names}

    def predict(
        self, features: pd.DataFrame, labels: np.ndarray, parts: np.ndarray, *, sharp: bool = False
    ) -> np.ndarray:
        """Each part's scores, from a fit on all other rows. Rows of part -1 are only fitted on.

        A `sharp` model remembers single rows, as a forest or a large booster does.
        """
        import lightgbm  # most audits and all scoring do without it

        count, coded = int(labels.max()) + 1, {c.name for c in self.columns if c.has_levels}
        count = 1 if labels.dtype.kind == "f" else count
        scores, matrix = np.zeros((len(labels), count)), features.to_numpy(dtype=np.float32)
        aim = (
            {"objective": "multiclass", "num_class": count}
            if count > 2
            else {"objective": "binary"}
        )
        aim = {"objective": "l2"} if labels.dtype.kind == "f" else aim
        settings = _ALWAYS | (_SHARP if sharp else _SMOOTH) | aim
        categories = [at for at, name in enumerate(features) if name in coded]
        for part in np.unique(parts[parts >= 0]) if matrix.size and np.ptp(labels) else ():
            inside = parts == part
            if (~inside).any():
                data = lightgbm.Dataset(
                    matrix[~inside], labels[~inside], categorical_feature=categories
                )
                model = lightgbm.train(settings, data, num_boost_round=16 if sharp else 30)
                found = np.asarray(model.predict(matrix[inside], num_threads=1))
                scores[inside] = both_classes(found) if count > 1 else found[:, None]
        return scores

    def score(
        self,
        features: pd.DataFrame,
        parts: np.ndarray | None = None,
        *,
        labels: np.ndarray | None = None,
        sharp: bool = False,
    ) -> Score:
        labels = self.outcome if labels is None else labels
        parts = self.parts if parts is None else parts
        return judge(labels, self.predict(features, labels, parts, sharp=sharp), parts)


def judge(labels: np.ndarray, scores: np.ndarray, parts: np.ndarray) -> Score:
    if labels.dtype.kind == "f":  # standardised amounts
        squares, inside = np.square(labels - scores[:, 0]), parts >= 0
        mean = float(squares[inside].mean())
        return Score(1 - mean, inside * (mean - squares) / inside.sum())
    return _judged(
        labels, scores, (np.flatnonzero(parts == p) for p in np.unique(parts[parts >= 0]))
    )
