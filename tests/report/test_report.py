import itertools
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from kit import customers, dataset, fit
from playwright.sync_api import sync_playwright

from bakeoff import terminal

HOSTILE = "<script>document.title='x'</script> $\\frac{$ [red]{{7*7}} ${a}"


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs chromium on the PATH, or its path in CHROMIUM")
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=path, args=flags)


def test_the_page_is_small_offline_and_holds_no_rows(trained):
    page = trained.report.read_text(encoding="utf-8")
    assert len(page.encode()) < 2_000_000
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert not re.search(r"C0\d{4}\b", re.sub(r'"data:[^"]*"', "", page))
    assert trained.verdict.split("\n")[0] in page


def test_the_slider_moves_the_matrix_and_the_gain(trained, browser):
    page = browser.new_page(viewport={"width": 375, "height": 800})
    page.goto(trained.report.as_uri())

    def shown():
        return {name: int(page.inner_text(f"#{name}")) for name in ("tn", "fp", "fn", "tp")}

    assert shown() == trained.summary["test"]["confusion"]
    held_out = dataset(trained, "test_predictions")
    page.locator("#slider").fill("40")
    flagged, yes = (
        held_out["class_1"] > float(page.inner_text("#threshold")),
        held_out["label"] == 1,
    )
    assert shown() != trained.summary["test"]["confusion"]
    assert (shown()["tp"], shown()["fp"]) == ((flagged & yes).sum(), (flagged & ~yes).sum())
    gain = (5 * shown()["tp"] - 2 * shown()["fp"]) / len(held_out)
    assert float(page.inner_text("#gain")) == pytest.approx(gain, abs=1e-3)
    assert page.inner_text("#flagged") == f"{flagged.mean():.1%}"
    page.click("#reset")
    assert shown() == trained.summary["test"]["confusion"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_contents_lead_to_each_section_and_no_label_is_cut(train, browser):
    table = customers().assign(
        **{"a_rather_long_name_" * 4: lambda t: t["balance"] * 1e4 + t["age"]}
    )
    table.loc[::7, "age"] = None
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.goto(train(table, segment="region").report.as_uri())
    links = page.eval_on_selector_all("nav a", "all => all.map(a => a.hash.slice(1))")
    assert links == page.eval_on_selector_all("section", "all => all.map(s => s.id)")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    script = """all => all.map(svg => [...svg.querySelectorAll("text")].map(text => {
        const box = text.getBBox(); return [box.x, box.x + box.width, box.y]; }))"""
    plots = page.eval_on_selector_all("svg", script)
    assert plots
    for boxes in plots:
        assert all(0 <= left < right <= 320 for left, right, _ in boxes)
        assert all(a[1] < b[0] for a, b in itertools.pairwise(boxes[2:]))


@pytest.mark.plots
@pytest.mark.parametrize("classes", [2, 3])
def test_users_text_stays_text(train, capsys, classes):
    table = customers().rename(columns={"balance": HOSTILE, "renewed": "${y}"})
    table = table.replace({"yes": "$\\bad{$", "north": HOSTILE}).assign(**{"\x1b[2J": 1})
    if classes == 3:
        table.loc[table["age"] > 55, "${y}"] = "<img src=x>"
    table.loc[:2, "${y}"] = " $\\BAD{$ "  # so that a finding quotes the label
    result = train(table, "${y}")
    page = result.report.read_text(encoding="utf-8")
    assert "<script>document" not in page
    assert "<img src=x>" not in page
    assert "{{7*7}}" in page
    terminal.show_run(result.summary)
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert '"$\\bad{$"' in printed
    assert '"\\x1b[2J"' in printed


def test_more_classes_get_a_matrix_and_no_threshold():
    table = customers()
    table.loc[table["age"] > 55, "renewed"] = "retired"
    summary = fit(table).summary
    assert (summary["positive"], summary["threshold"]) == (None, None)
    assert np.shape(summary["test"]["confusion"]) == (3, 3)
    assert np.sum(summary["test"]["confusion"]) == summary["rows"]["test"]


def test_ranks_follow_each_metrics_direction(trained):
    ranks = pd.read_csv(next(trained.out.glob("*/metric_ranks.csv/*/*")), index_col="model")
    assert list(ranks.loc["logistic_regression", ["roc_auc", "log_loss"]]) == [1, 1]
    assert list(ranks.loc["baseline", ["roc_auc", "log_loss"]]) == [2, 2]


def test_a_wide_tables_page_lists_the_columns_that_predict_most(train):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1_500, 110))).add_prefix("noise")
    page = train(noise.join(customers(1_500))).report.read_text(encoding="utf-8")
    listed = re.findall(r'<tr><th scope="row">(\w+)</th>', page.split("<summary>Columns")[1])
    assert len(listed) == 100 and set(listed[:3]) == {"balance", "age", "region"}
