"""Idle cores are put to use, and change no result."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit, numbers_of

from bakeoff import cores
from bakeoff.audit import closeness
from bakeoff.model import spec
from bakeoff.model.estimator import FittedEstimator
from bakeoff.model.features.signal import main_classes
from bakeoff.search import race
from bakeoff.search.pool import has_strays, open_pool
from bakeoff.task.metrics import sweep
from bakeoff.task.observations import numbered

TWO_BOOSTERS = [
    {"name": name, "model": "lightgbm", "params": {"n_estimators": 10, "num_leaves": leaves}}
    for name, leaves in (("deep", 8), ("shallow", 3))
]
EVERY_MODEL = {"report": {"every_model": True}, "folds": {"splits": 2, "repeats": 1}}


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(cores, "_FEW_ROWS", 300)
    monkeypatch.setattr(cores, "_LEAST_BLOCK", 200)
    monkeypatch.setattr(closeness, "_BLOCK", 500)


@pytest.fixture
def final_steps(monkeypatch):
    """Of the final fit, in their order: the threads of each fit, and each storing."""
    steps, fitted, stored = [], spec.fit_estimator, FittedEstimator.stored

    def recorded(*arguments, **options):
        found = fitted(*arguments, **options)
        steps.append(options["threads"])
        return found

    monkeypatch.setattr(spec, "fit_estimator", recorded)
    monkeypatch.setattr(FittedEstimator, "stored", lambda *x: steps.append("store") or stored(*x))
    while has_strays():  # of earlier tests
        time.sleep(0.1)
    return steps


def test_work_that_is_spread_gives_the_numbers_of_one_core(request, monkeypatch):
    table = customers(1_500).assign(shop=[f"s{n % 50}" for n in range(1_500)], id=range(1_500))
    table = pd.concat([table, table[:300]], ignore_index=True).astype(str)
    plain, threaded, in_threads = fit(table, jobs=1), [], cores._in_threads
    request.getfixturevalue("small_is_large")
    monkeypatch.setattr(cores, "_in_threads", lambda *x: threaded.append(1) or in_threads(*x))
    one = fit(table, jobs=1)
    assert not threaded
    many = fit(table, jobs=3)
    assert threaded and numbers_of(one.summary) == numbers_of(many.summary)
    assert numbers_of(many.summary) == numbers_of(plain.summary)
    assert many.summary["findings"] == plain.summary["findings"]
    assert many.reading.sha256 == plain.reading.sha256
    assert many.train_marks.equals(plain.train_marks) and many.fold_roles.equals(plain.fold_roles)


@pytest.mark.parametrize("budget", [None, 10_000])
def test_several_final_fits_share_the_cores_before_any_is_stored(
    small_is_large, final_steps, budget
):
    options = {"models": TWO_BOOSTERS, "recipe": EVERY_MODEL, "budget": budget}
    many = fit(customers(), jobs=4, **options).summary
    assert final_steps == [2, 2, "store", "store"]
    assert numbers_of(many) == numbers_of(fit(customers(), jobs=1, **options).summary)


@pytest.mark.parametrize(
    "other",
    [
        {"model": "lightgbm", "params": {"num_threads": 1}},
        {"model": "adaboost", "params": {"estimator": {"model": "lightgbm"}, "n_estimators": 2}},
    ],
)
def test_lightgbm_takes_one_thread_beside_a_model_that_may_set_another_count(final_steps, other):
    fit(customers(), jobs=4, models=[TWO_BOOSTERS[0], other], recipe=EVERY_MODEL)
    assert 1 in final_steps


def test_lightgbm_takes_one_thread_while_an_abandoned_task_runs(final_steps):
    gate = threading.Event()
    with open_pool(gate, jobs=1) as pool:
        assert not list(pool.run(lambda event, _: event.wait(60), [0], time.time() + 0.3))
    try:
        fit(customers(), jobs=4, models=TWO_BOOSTERS[:1], recipe=EVERY_MODEL)
    finally:
        gate.set()
    assert final_steps == [1, "store"]


def test_windows_in_time_of_unlike_sizes_share_one_count_of_threads(small_is_large, monkeypatch):
    threads, plain = [], race.evaluate
    monkeypatch.setattr(race, "evaluate", lambda d, j: threads.append(j.threads) or plain(d, j))
    table = customers(1_000).assign(day=pd.date_range("2020-01-01", periods=1_000))
    fit(table, jobs=6, models=TWO_BOOSTERS[:1], time="day", recipe={"folds": {"splits": 3}})
    assert threads == [1, 1, 1]


def test_no_fit_starts_once_the_budget_is_spent(monkeypatch):
    started, plain = [], race.evaluate
    monkeypatch.setattr(race, "evaluate", lambda d, j: started.append(j) or plain(d, j))
    fit(customers(), models=None, budget=0.01, jobs=4)
    assert [job.candidates[0].name for job in started] == ["lightgbm"]


@pytest.mark.parametrize(("jobs", "worked"), [(1, 4), (3, 6)])
def test_a_caller_that_stops_early_leaves_the_rest_undone(jobs, worked):
    seen = []
    with cores.on_cores(jobs):
        found = cores.spread_as_needed(lambda n: seen.append(n) or n, range(20), 10**6)
        assert [next(found) for _ in range(4)] == [0, 1, 2, 3]
    assert len(seen) == worked


def test_two_steps_run_side_by_side_and_pass_on_an_error():
    meeting = threading.Barrier(2, timeout=60)
    with cores.on_cores(2):
        assert sorted(cores.side_by_side(meeting.wait, meeting.wait, 10**6)) == [0, 1]
        with pytest.raises(ZeroDivisionError):
            cores.side_by_side(int, lambda: 1 / 0, 10**6)


@given(st.lists(st.integers(-1, 60), max_size=12))
def test_units_are_numbered_as_pandas_would(units):
    units = np.array(units, dtype=int)
    assert numbered(units).tolist() == pd.factorize(units)[0].tolist()


@given(st.lists(st.integers(0, 8), min_size=1), st.integers(2, 9))
def test_the_main_classes_are_numbered_without_a_gap(labels, most):
    found = main_classes(np.array(labels), most)
    assert set(found) == set(range(min(len(set(labels)), most)))
    assert len(set(zip(labels, found, strict=True))) == len(set(labels))


@given(st.integers(1, 4_000), st.integers(1, 4_000), st.sampled_from([0, 0.1, 1]))
def test_bins_by_size_are_those_of_a_search_among_the_edges(rows, values, gaps):
    random = np.random.default_rng(rows)
    column = np.where(random.random(rows) < gaps, np.nan, random.integers(values, size=rows))
    edges = np.unique(filled := np.sort(column[~np.isnan(column)]))
    if len(edges) > 1_024:
        edges = np.unique(filled[np.arange(1_024) * len(filled) // 1_024])
    wanted = np.where(np.isnan(column), len(edges), edges.searchsorted(column, "right") - 1)
    assert np.array_equal(closeness._by_size(column), wanted)


@given(st.integers(1, 300), st.integers(1, 300))
def test_tied_scores_are_summed_in_the_order_of_their_rows(rows, values):
    random = np.random.default_rng(rows)
    scores, weights = random.integers(values, size=rows) / 7, random.random((1, rows))
    sums = sweep(scores, np.ones(rows), weights)[1][0]
    assert set(sums[1:]) <= set(weights[0, np.argsort(-scores, kind="stable")].cumsum())
