"""The chosen model's predictions for rows that it did not see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bakeoff.task.base import Task
from bakeoff.task.metrics import Truth, score
from bakeoff.task.observations import Observations
from bakeoff.task.worth import deciding


def probabilities_frame(rows: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"row": rows} | {f"class_{at}": p for at, p in enumerate(probabilities.T)})


def probabilities_in(frame: pd.DataFrame) -> np.ndarray:
    return frame.filter(like="class_").to_numpy()


def predictions_frame(rows: Observations, probabilities: np.ndarray) -> pd.DataFrame:
    """As it is stored: each row's place in the table, its probabilities, and what happened."""
    return probabilities_frame(rows.row, probabilities).join(rows.to_frame().drop(columns="row"))


@dataclass(frozen=True)
class Evidence:
    truth: Truth
    probabilities: np.ndarray
    threshold: float | None

    @classmethod
    def read(
        cls,
        predictions: pd.DataFrame,
        task: Task,
        threshold: float | None,
        prevalence: float | None,
    ) -> Self:
        truth = Observations.from_frame(predictions).truth(task, prevalence)
        return cls(truth, probabilities_in(predictions), threshold)

    @property
    def labels(self) -> list[str]:
        return list(getattr(self.truth.task.target, "labels", []))

    @property
    def deciding(self) -> np.ndarray:
        return deciding(self.probabilities, self.truth.acted_on)

    def main_classes(self, most: int) -> list[int]:
        counts = np.bincount(self.truth.labels, minlength=len(self.labels))
        return sorted(np.argsort(-counts, kind="stable")[:most].tolist())

    def drawn(self, most: int) -> list[int]:
        """The commonest few of the classes that the metrics are about."""
        main = self.main_classes(most)
        return [at for at in self.truth.task.judged(self.truth.labels) if at in main]

    def confusion(self) -> np.ndarray:
        plain = replace(self.truth, prevalence=None)
        return score(plain, self.probabilities, self.threshold).confusion[0].round().astype(int)


def by_prediction(evidence: Evidence, parts: int) -> pd.DataFrame:
    """Means over equal parts of the rows, from the lowest predicted amounts to the highest."""
    (said, low, high), actual = evidence.probabilities.T, evidence.truth.labels
    values = {"predicted": said, "actual": actual, "error": np.abs(said - actual)}
    values |= {"width": high - low, "coverage": (low <= actual) & (actual <= high)}
    weights = evidence.truth.weigh()[0]
    return pd.DataFrame(
        {name: np.average(each[rows], weights=weights[rows]) for name, each in values.items()}
        | {"rows": len(rows)}
        for rows in np.array_split(np.argsort(said, kind="stable"), min(parts, len(said)))
    )
