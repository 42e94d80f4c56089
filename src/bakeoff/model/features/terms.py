"""Count the terms of texts: words, and pairs of neighbouring words.

A pair is one number, made of its words' places, so it costs next to nothing to look up.
scikit-learn's vectorizers join each pair into a string, which doubles the time of scoring.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

_AT_ONCE = 2_000  # texts
_MOST_WORDS, _MOST_PAIRS = 20_000, 40_000


def _split(texts: Sequence[str], pattern: str) -> tuple[np.ndarray, np.ndarray]:
    """All words in a row, and each one's text."""
    found = list(map(re.compile(pattern).findall, map(str.lower, texts)))
    rows = np.repeat(np.arange(len(found)), list(map(len, found)))
    return np.fromiter(itertools.chain.from_iterable(found), object, len(rows)), rows


def _paired(places: np.ndarray, rows: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    whole = (rows[1:] == rows[:-1]) & (places[1:] >= 0) & (places[:-1] >= 0)
    return (places[:-1] * words + places[1:])[whole], rows[1:][whole]


def _commonest(terms: np.ndarray, rows: np.ndarray, most: int) -> np.ndarray:
    """Of those in several texts."""
    places, distinct = pd.factorize(terms)
    texts = np.bincount(pd.unique(rows * len(distinct) + places) % max(len(distinct), 1))
    order = np.argsort(-texts, kind="stable")[:most]
    return np.asarray(distinct[order[texts[order] > 1]])


@dataclass(frozen=True)
class Terms:
    pattern: str  # of a word, in lower case
    words: pd.Index
    pairs: pd.Index

    def __post_init__(self) -> None:
        """This also builds pandas' tables, which threads must not do at once."""
        if not (self.words.is_unique and self.pairs.is_unique):
            raise ValueError("A term is listed twice.")

    @classmethod
    def of(cls, texts: Sequence[str], pattern: str) -> "Terms":
        found, rows = _split(texts, pattern)
        words = pd.Index(_commonest(found, rows, _MOST_WORDS), dtype=object)
        pairs = _paired(words.get_indexer(pd.Index(found, dtype=object)), rows, len(words))
        return cls(pattern, words, pd.Index(_commonest(*pairs, _MOST_PAIRS)))

    def _counts(self, texts: Sequence[str]) -> sparse.csr_array:
        found, rows = _split(texts, self.pattern)
        words = self.words.get_indexer(pd.Index(found, dtype=object))
        codes, pair_rows = _paired(words, rows, len(self.words))
        pairs = self.pairs.get_indexer(pd.Index(codes))
        rows = np.append(rows[words >= 0], pair_rows[pairs >= 0]).astype(np.int32)
        terms = np.append(words[words >= 0], pairs[pairs >= 0] + len(self.words)).astype(np.int32)
        shape = len(texts), len(self.words) + len(self.pairs)
        return sparse.csr_array((np.ones(len(rows)), (rows, terms)), shape)

    def counts(self, texts: Sequence[str]) -> sparse.csr_array:
        """Texts by words and then pairs."""
        starts = range(0, len(texts) or 1, _AT_ONCE)
        parts = [self._counts(texts[at : at + _AT_ONCE]) for at in starts]
        return sparse.vstack(parts, format="csr") if len(parts) > 1 else parts[0]


def weighed(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """TF-IDF in place, with logarithmic counts and rows of length 1."""
    counts.data = (np.log(counts.data) + 1) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
    return counts
