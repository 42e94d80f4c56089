"""Free text is read by its words, its marks and their order."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import fit
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import roc_auc_score

from bakeoff.model.features import terms
from bakeoff.model.features.signal import parts_of
from bakeoff.model.features.words import fit_words

PATTERN = r"\w+|[^\w\s]"
TEXTS = st.lists(st.text("aAbé!? \n", max_size=12), min_size=1, max_size=12)


@given(TEXTS, TEXTS)
def test_terms_are_counted_and_weighed_as_by_scikit_learn(old, new):
    old = [*old, "a b", "a b"]
    ours = terms.Terms.of(old, PATTERN)
    pairs = zip(*np.divmod(ours.pairs, len(ours.words)), strict=True)
    names = [*ours.words, *(f"{ours.words[first]} {ours.words[second]}" for first, second in pairs)]
    theirs = CountVectorizer(token_pattern=PATTERN, ngram_range=(1, 2), min_df=2).fit(old)
    assert sorted(names) == theirs.get_feature_names_out().tolist()
    counts = theirs.transform(new)[:, [theirs.vocabulary_[name] for name in names]]
    np.testing.assert_array_equal(ours.counts(new).toarray(), counts.toarray())
    tfidf = TfidfTransformer(sublinear_tf=True).fit(ours.counts(old))
    weights = terms.weighed(ours.counts(new), tfidf.idf_)
    np.testing.assert_allclose(weights.toarray(), tfidf.transform(counts).toarray())


def test_texts_count_the_same_in_any_number_at_once(monkeypatch):
    texts = ["not good", "good, not bad", "", "not good!", "bad"] * 3
    found = terms.Terms.of(texts, PATTERN)
    whole = found.counts(texts).toarray()
    monkeypatch.setattr(terms, "_AT_ONCE", 4)
    np.testing.assert_array_equal(found.counts(texts).toarray(), whole)
    assert found.counts([]).shape == (0, whole.shape[1])


def notes(rows, yes, no, seed=0):
    """The two phrases have the same words."""
    random = np.random.default_rng(seed)
    told = random.random(rows) < 0.5
    filler = (" ".join(f"w{n}" for n in row) for row in random.integers(300, size=(rows, 6)))
    text = [f"{yes if one else no} {rest}" for one, rest in zip(told, filler, strict=True)]
    return pd.DataFrame({"note": text, "renewed": told ^ (random.random(rows) < 0.1)})


@pytest.mark.parametrize(
    "phrases", [("good not bad", "bad not good"), ("thanks!", "thanks?"), ("plan A", "plan B")]
)
def test_order_marks_and_single_letters_are_read(phrases):
    result = fit(notes(600, *phrases))
    assert result.summary["test"]["roc_auc"]["value"] > 0.8


def test_a_rows_own_label_never_reaches_its_score():
    table = notes(1_500, "a", "a")
    labels, parts = table["renewed"].to_numpy(int), parts_of(np.arange(1_500))
    words, scores = fit_words(table["note"], labels, parts)
    assert abs(roc_auc_score(labels, scores) - 0.5) < 0.06
    assert roc_auc_score(labels, words(table)[0]) > 0.7  # as it would without the parts
