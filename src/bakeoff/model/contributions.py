"""Split each prediction's distance from the usual one into parts, one per column."""

import threading
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from bakeoff.model.estimator import StoredEstimator
from bakeoff.model.features.operations import Typed, in_parts
from bakeoff.model.learners.parts import Asked, Explainer, Parts, secant
from bakeoff.model.learners.pickled import Pickled
from bakeoff.model.profile import Profile, like_training
from bakeoff.model.spec import Model
from bakeoff.task.pooling import FLOOR

_WALKED = 15  # columns; for a pickle, each costs one more prediction
_LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": np.asarray,
    "log": np.exp,
    "logit": expit,
}


class Contributions:
    """Members are added up where the blend adds them: as amounts, or as log odds."""

    def __init__(self, model: Model, profile: Profile) -> None:
        self.model, self.profile, self.columns = model, profile, model.schema.columns
        usual = model.encoded(like_training(profile, self.columns))
        self.usual = {name: np.nan_to_num(usual[name]).mean(axis=0) for name in model.encodings}
        # There is no usual text, but the encodings centre its numbers.
        texts = {column.name for column in self.columns if column.kind == "text"}
        for name, encoding in model.encodings.items():
            self.usual[name][
                [f.source in texts for f in encoding.outputs(model.features.outputs)]
            ] = 0
        self.floor = FLOOR if model.design.blend or model.design.rule.calibration else 1e-12
        self._explainers: dict[tuple[int, int | None], Explainer] = {}
        self._lock = threading.Lock()

    def _onto(self, encoding: str) -> sparse.csr_array:
        """A feature of several columns is theirs in equal shares."""
        inputs = self.model.encodings[encoding].outputs(self.model.features.outputs)
        places = {column.name: at for at, column in enumerate(self.columns)}
        cells = [
            (1 / (1 + len(f.others)), at, places[n])
            for at, f in enumerate(inputs)
            for n in (f.source, *f.others)
        ]
        shares, rows, columns = zip(*cells, strict=True)
        return sparse.csr_array((shares, (rows, columns)), (len(inputs), len(places)))

    def _explainer(self, estimator: StoredEstimator, output: int) -> Explainer:
        assert not isinstance(estimator.predictor, Pickled)
        own = estimator.present.index(output) if len(estimator.present) > 2 else None
        with self._lock:
            if (key := (id(estimator), own)) not in self._explainers:
                asked = Asked(own, self.usual[estimator.encoding], self._onto(estimator.encoding))
                self._explainers[key] = estimator.predictor.explainer(asked)
        return self._explainers[key]

    def _common(self, scores: np.ndarray, floor: float | None = None) -> np.ndarray:
        if self.model.task.outputs == 1:
            return scores
        chances, floor = scores.clip(0, 1), floor or self.floor
        return np.asarray(np.log((chances + floor) / (1 - chances + floor)))

    def _in_common(self, parts: Parts, estimator: StoredEstimator, output: int) -> np.ndarray:
        total = parts.values.sum(axis=1)
        ends = _LINKS[parts.link](np.append(parts.base + total, parts.base))
        ends = self._common(estimator.scale.restored(ends) if estimator.scale else ends)
        toward = -1 if len(estimator.present) == 2 and output == estimator.present[0] else 1
        return np.asarray(toward * parts.values * secant(ends[:-1] - ends[-1], total)[:, None])

    def _walked(self, estimator: StoredEstimator, typed: Typed, output: int) -> np.ndarray:
        """From the row to the typical one, a column at a time."""
        columns, rows = self.profile.columns, pd.DataFrame(typed)
        order = np.argsort([-columns[column.name].weight for column in self.columns], kind="stable")

        def now() -> np.ndarray:
            return estimator.scores(self.model.encoded(rows)[estimator.encoding])[:, output]

        def odds(scores: np.ndarray) -> np.ndarray:
            return self._common(scores, max(self.floor, FLOOR))

        parts, first = np.zeros((len(rows), len(self.columns))), (before := now())
        for at in order[:_WALKED]:
            column, typical = self.columns[at], columns[self.columns[at].name].typical
            rows[column.name] = (
                "" if column.kind == "text" else np.nan if typical is None else typical
            )
            parts[:, at], before = odds(before) - odds(after := now()), after
        return np.asarray(
            parts
            * secant(self._common(first) - self._common(before), odds(first) - odds(before))[
                :, None
            ]
        )

    def _of_output(self, typed: Typed, output: int) -> np.ndarray:
        design, encoded, total = self.model.design, self.model.encoded(typed), np.zeros(())
        for weight, fits in zip(
            design.blend.weights if design.blend else [1], self.model.members, strict=True
        ):
            for estimator in (each for each in fits if output in each.present):
                if isinstance(estimator.predictor, Pickled):
                    own = self._walked(estimator, typed, output)
                else:
                    parts = self._explainer(estimator, output)(encoded[estimator.encoding])
                    own = self._in_common(parts, estimator, output)
                total = total + own * weight / len(fits)
        if self.model.recall and self.model.misses:
            if_new, main = self.model.scores_if_new(typed), self.model.recall.distance.space
            moved = self._common(self.model.recalled(typed, if_new)[0]) - self._common(if_new)
            answers = np.isin([column.name for column in self.columns], main.main_columns)
            total = total + moved[:, [output]] * answers / answers.sum()
        return np.asarray(
            total * (design.rule.calibration.weights[0] if design.rule.calibration else 1)
        )

    def __call__(self, typed: pd.DataFrame, forecast: np.ndarray) -> np.ndarray:
        """Rows by columns: toward the positive class, the predicted class or a higher amount."""
        task, parts = self.model.task, np.zeros((len(typed), len(self.columns)))
        focus = task.focus(forecast)
        for output in np.unique(focus).tolist():
            some = in_parts(typed[focus == output], self.model.features)
            parts[focus == output] = np.vstack([self._of_output(each, output) for each in some])
        if task.outputs == 1:
            return parts
        chances, total = task.main_score(forecast).clip(1e-15, 1 - 1e-15), parts.sum(axis=1)
        moved = chances - expit(logit(chances) - total)
        return np.asarray(parts * secant(moved, total, chances * (1 - chances))[:, None])
