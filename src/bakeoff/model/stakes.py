"""What acting on each row would gain, from its own amounts or from estimates of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.model.features.operations import Typed
from bakeoff.model.sketch import Sketch, fit_sketch
from bakeoff.recipe import Amount, Gain
from bakeoff.table.names import find_column
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

# outcome: whether its row is positive, and whether it is acted on
OUTCOMES = {"tp": (True, True), "fn": (True, False), "fp": (False, True), "tn": (False, False)}


@dataclass(frozen=True, eq=False)
class Term:
    label: int
    plus: float
    times: float = 0
    column: str | None = None  # if it is known in advance
    estimate: Sketch | None = None  # for the rows that lack it

    def __call__(self, typed: Typed | pd.DataFrame, rows: int) -> np.ndarray:
        amounts = np.asarray(typed[self.column]) if self.column else np.full(rows, np.nan)
        if self.estimate and np.isnan(amounts).any():
            amounts = np.where(np.isnan(amounts), self.estimate(typed, np.zeros(rows)), amounts)
        return np.asarray(self.plus + self.times * np.nan_to_num(amounts))


@dataclass(frozen=True, eq=False)
class Stakes:
    terms: list[Term]

    def __call__(self, typed: Typed | pd.DataFrame, rows: int) -> np.ndarray:
        """Per row and class: what acting gains over not acting, if the row is of that class."""
        stakes = np.zeros((rows, 2))
        for term in self.terms:
            stakes[:, term.label] += term(typed, rows)
        return stakes


def fit_stakes(
    typed: pd.DataFrame,
    columns: Sequence[Column],
    known: Observations,
    gain: Gain,
    positive: int,
    afterwards: Collection[str],
) -> Stakes:
    """An amount is modelled on the rows of the class that it counts for."""
    terms = []
    for outcome, worth in gain:
        is_positive, acted = OUTCOMES[outcome]
        label, sign = positive if is_positive else 1 - positive, 1 if acted else -1
        if not isinstance(worth, Amount):
            terms.append(Term(label, sign * worth))
            continue
        name = find_column(worth.column, typed.columns)
        rows, inputs = known.label == label, [c for c in columns if c.name != name]
        amounts = typed[name].to_numpy()[rows]
        estimate = None
        if len(amounts):
            estimate = fit_sketch(typed[rows], inputs, 0 * amounts, amounts, known.weights[rows])
        own = None if name in afterwards else name
        terms.append(Term(label, sign * worth.plus, sign * worth.times, own, estimate))
    return Stakes(terms)
