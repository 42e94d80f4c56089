"""The chosen model's predictions for rows that it did not see."""

from dataclasses import dataclass

import numpy as np

from bakeoff.measure.metrics import Truth, score


@dataclass(frozen=True)
class Evidence:
    truth: Truth
    probabilities: np.ndarray
    threshold: float | None
    labels: list[str]

    def main_classes(self, most: int) -> list[int]:
        counts = np.bincount(self.truth.labels, minlength=len(self.labels))
        return sorted(np.argsort(-counts, kind="stable")[:most].tolist())

    def drawn(self, most: int) -> list[int]:
        """The positive class, or the commonest few."""
        if self.truth.positive is not None:
            return [self.truth.positive]
        return [at for at in self.main_classes(most) if (self.truth.labels == at).any()]

    def confusion(self) -> np.ndarray:
        plain = Truth(self.truth.labels, self.truth.classes, self.truth.positive)
        return score(plain, self.probabilities, self.threshold).confusion[0].astype(int)
