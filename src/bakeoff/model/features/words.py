"""Free text as a few numbers: a linear model's reading of its words."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from bakeoff.model.features.operations import LabelWords, Words
from bakeoff.model.features.terms import Terms, weighed
from bakeoff.table.values.cells import UNSPACED, spaced
from bakeoff.table.values.columns import AS_WRITTEN, Column

_LONGEST = 2_000  # characters read per cell
_LEARNED_FROM = 30_000  # texts whose terms are known
_DOUBT, _LEAST = 3, 0.1  # usual rows added to each term's, and the mean that any term is granted
_OTHER_SCRIPTS = 0.02  # of the characters
_SHARED, _OWN = 1.5, 0.6  # how freely a label's words, and the label itself, may be fitted
_ENDING = " __"  # one word that every row has keeps the vocabulary from being empty


def _pattern(text: pd.Series) -> str:
    """What counts as a word. A look-ahead lets the pieces overlap."""
    some = spaced(text, 1_000).str.slice(0, _LONGEST)
    letters = max(some.str.len().sum(), 1)
    if some.str.count(rf"{UNSPACED}|\pM").sum() > _OTHER_SCRIPTS * letters:
        # Python's \w leaves out the vowel signs of India's scripts. Without spaces, take pairs.
        signs = r"\u0300-\u036f\u0590-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
        letter = rf"(?:(?!{UNSPACED})[\w{signs}])"
        return rf"(?=({UNSPACED}{{2}}|(?<!{letter}){letter}{{2,}}))"
    if some[some != ""].str.contains(" ").mean() < 0.5:  # codes, addresses and the like
        return r"(?=(\S{3}|__))"
    return r"\w+|[^\w\s]"  # a mark, such as ! or $, counts as a word


def _ridge(terms: sparse.csr_array, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts. A term that tells by itself is held back less.

    After Wang and Manning (2012), with a mean outcome in place of their ratio of counts.
    """
    present = sparse.csr_array((np.ones(terms.nnz), terms.indices, terms.indptr), terms.shape)
    outcomes = (wanted - wanted.mean(axis=0)) / wanted.std(axis=0).clip(1e-12)
    means = present.T @ outcomes / (present.sum(axis=0)[:, None] + _DOUBT)
    scale = ((means**2).mean(axis=1) + _LEAST**2) ** 0.25
    present.data = terms.data * scale[terms.indices]
    size = np.sqrt(present.data @ present.data / len(wanted)) or 1
    ridge = Ridge(alpha=2 * size**2, solver="sparse_cg", tol=1e-3).fit(present, wanted)
    return np.atleast_2d(ridge.coef_).T * scale[:, None], np.atleast_1d(ridge.intercept_)


def _as_columns(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "f":
        return labels[:, None]
    return np.asarray(np.eye(labels.max() + 1)[labels][:, int(labels.max() == 1) :])


def fit_label_words(
    column: Column, values: np.ndarray, labels: np.ndarray, parts: np.ndarray
) -> tuple[LabelWords, np.ndarray]:
    """Levels that share words learn from each other. Also gives the rows' cross-fitted scores."""
    tfidf = TfidfVectorizer(token_pattern=r"(?u)\w+", sublinear_tf=True, use_idf=False)
    words = tfidf.fit_transform([label[:_LONGEST] + _ENDING for label in (*column.labels, "")])
    levels = sparse.hstack([_SHARED * words, _OWN * sparse.eye(words.shape[0])]).tocsr()
    codes, wanted = (
        np.where(values >= 0, values, len(column.labels)).astype(int),
        _as_columns(labels),
    )

    def fitted(rows: np.ndarray) -> tuple[Ridge, np.ndarray]:
        """A level's rows are alike, so their mean stands for them all."""
        groups = pd.DataFrame(wanted[rows]).groupby(codes[rows])
        means, ridge = groups.mean(), Ridge(alpha=1.5, solver="sparse_cg", tol=1e-3)
        ridge.fit(levels[means.index], means.to_numpy(), groups.size().to_numpy())
        return ridge, ridge.predict(levels).reshape(levels.shape[0], -1)

    scores = np.zeros(wanted.shape)
    for inside in (parts == part for part in np.unique(parts)):
        scores[inside] = fitted(~inside)[1][codes[inside]]
    (ridge, table), known = fitted(parts >= 0), tfidf.get_feature_names_out().tolist()
    slopes = _SHARED * np.atleast_2d(ridge.coef_).T[: len(known)]
    reading = _LONGEST, _ENDING, tfidf.token_pattern, known, np.ones(len(known))
    of_new = Words(column.name + AS_WRITTEN, *reading, slopes, np.atleast_1d(ridge.intercept_))
    return LabelWords(column.name, table, of_new), scores.T


def fit_words(text: pd.Series, labels: np.ndarray, parts: np.ndarray) -> tuple[Words, np.ndarray]:
    """Also gives each row's scores per class, from a fit that did not see it."""
    texts = text.str.slice(0, _LONGEST) + _ENDING
    # The ending by itself is a second text that has it, should there be only one row.
    terms = Terms.of([*spaced(texts, _LEARNED_FROM), _ENDING], _pattern(text))
    counts, wanted = terms.counts(texts.tolist()), _as_columns(labels)
    idf = np.log((1 + len(text)) / (1 + np.bincount(counts.indices))) + 1
    weights, scores = weighed(counts, idf), np.zeros(wanted.shape)
    for inside in (parts == part for part in np.unique(parts)):
        slopes, intercepts = _ridge(weights[~inside], wanted[~inside])
        scores[inside] = weights[inside] @ slopes + intercepts
    reading = _LONGEST, _ENDING, terms.pattern, terms.words.tolist(), idf
    return Words(str(text.name), *reading, *_ridge(weights, wanted), terms.pairs.to_numpy()), scores
