"""Free text as a few numbers: a linear model's reading of its words."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

_LONGEST = 2_000  # characters read per cell


class WordScores:
    """Scores per class. Training rows get theirs from a fit that did not see them."""

    def fit_transform(self, text: pd.Series, labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
        self.vectorizer_ = TfidfVectorizer(max_features=20_000, sublinear_tf=True)
        words = self.vectorizer_.fit_transform(_readable(text))
        wanted = np.eye(labels.max() + 1)[labels][:, int(labels.max() == 1) :]
        scores = np.zeros(wanted.shape)
        for part in np.unique(parts):
            inside = parts == part
            scores[inside] = self._fit(words[~inside], wanted[~inside])._predict(words[inside])
        self._fit(words, wanted)
        return scores

    def transform(self, text: pd.Series) -> np.ndarray:
        positions, different = pd.factorize(text)
        return self._predict(self.vectorizer_.transform(_readable(pd.Series(different))))[positions]

    def _fit(self, words: sparse.csr_matrix, wanted: np.ndarray) -> Self:
        self.model_ = Ridge(alpha=3, solver="sparse_cg", tol=1e-3).fit(words, wanted)
        return self

    def _predict(self, words: sparse.csr_matrix) -> np.ndarray:
        return np.reshape(self.model_.predict(words), (words.shape[0], -1))


def _readable(text: pd.Series) -> list[str]:
    # One word that every row has keeps the vocabulary from being empty.
    return list(text.str.slice(0, _LONGEST) + " __")
