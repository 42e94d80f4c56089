import numpy as np
import pytest
from kit import Prepared, customers, fit

from bakeoff import InputError


def labelled(*labels, rows=240, **options):
    return Prepared(customers(rows).assign(renewed=np.resize(labels, rows)), **options)


@pytest.mark.parametrize(
    ("cells", "classes", "used"),
    [
        (["yes", " YES", "no", "yes", "no", "No"], ["no", "yes"], 240),
        (["1", "1.0", "0", "1"], ["0", "1"], 240),
        (["1", "0", "NA", ""], ["0", "1"], 120),
        (["None", "Severe"], ["None", "Severe"], 240),
        (["EU", "NA", "APAC", "?"], ["APAC", "EU", "NA"], 180),
        (["10", "9", "2"], ["2", "9", "10"], 240),
    ],
)
def test_labels_become_classes(cells, classes, used):
    found = labelled(*cells)
    assert found.task.classes.labels == classes
    assert len(found.train) + len(found.test) == used
    assert used == 240 or str(240 - used) in found.found("labels")[0].message


@pytest.mark.parametrize(
    ("cells", "stated", "positive"),
    [
        (["yes", "yes", "no"], None, "yes"),
        (["0", "1", "1"], None, "1"),
        (["kept", "kept", "faulty"], None, "faulty"),
        (["yes", "no"], False, "no"),
        (["1.0", "2.0"], 2, "2.0"),
    ],
)
def test_the_positive_class(cells, stated, positive):
    assert labelled(*cells, positive=stated).task.positive_label == positive


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes"], "only one class"),
        (["kept"] * 239 + ["lapsed"], '"lapsed" has a single row'),
        ([f"c{n}" for n in range(120)], "limit is 100"),
    ],
)
def test_an_unusable_target_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        labelled(*cells)


def test_gains_are_never_applied_to_a_guessed_class(train):
    table = customers().replace({"yes": "left", "no": "stayed"})
    first = train(table)
    with pytest.raises(InputError, match="positive="):
        train(table, gain="tp=1", out=first.out)


def test_the_positive_class_of_the_last_run_carries_over(train):
    table = customers().replace({"yes": "left", "no": "stayed"})
    first = train(table, positive="stayed")
    assert train(table, out=first.out, gain="tp=1,fp=-1").summary["positive"] == "stayed"


@pytest.mark.parametrize(("rest", "rare"), [(None, 1), (None, 3), ("no", 2), ("no", 4)])
def test_a_rare_class_is_handled_and_named(rest, rare):
    table = customers(200)
    table["renewed"] = rest or table["renewed"]
    table.loc[: rare - 1, "renewed"] = "deferred"
    summary = fit(table, models=None, recipe={"tuning": {"spaces": []}}).summary
    assert any(
        "deferred" in f["message"] for f in summary["findings"] if f["check"] == "rare_class"
    )
    assert not [row for row in summary["leaderboard"] if row["status"] == "failed"]
