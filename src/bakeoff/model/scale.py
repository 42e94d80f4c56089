"""The scale on which an estimator learns an amount, and the way back."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scale:
    centre: float = 0
    spread: float = 1
    shift: float | None = None  # if set, it learns the logarithm of the amount plus this
    highest: float = 0  # of those logarithms
    factor: float = 1  # the mean of logarithms gives too low a mean
    floor: float | None = None

    def learned(self, amounts: np.ndarray) -> np.ndarray:
        if self.shift is not None:
            amounts = np.log(amounts.clip(0) + self.shift + 1e-300)
        return (amounts - self.centre) / self.spread

    def restored(self, learned: np.ndarray) -> np.ndarray:
        amounts = learned * self.spread + self.centre
        if self.shift is not None:
            amounts = self.factor * (np.exp(amounts.clip(max=self.highest)) - self.shift)
        return amounts if self.floor is None else np.maximum(amounts, self.floor)


def fit_scale(
    amounts: np.ndarray, weights: np.ndarray | None, shift: float | None, *, centred: bool
) -> Scale:
    values = Scale(shift=shift).learned(amounts)
    centre = float(np.average(values, weights=weights)) if centred else 0
    spread = float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))
    return Scale(centre, spread or 1, shift, float(values.max() + 1))
