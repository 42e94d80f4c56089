"""The tutorial runs from top to bottom, and shows what its text says."""

import ast
import html
import re
import sys

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from kit import ROOT
from nbclient import NotebookClient

pytestmark = pytest.mark.xdist_group("notebook")  # so that it runs once
TUTORIAL = ROOT / "notebooks" / "tutorial.ipynb"


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def outputs(workplace):
    """Each code cell's outputs, by the cell's id."""
    notebook = nbformat.read(TUTORIAL, as_version=4)
    # With no installed kernels to choose from, "python3" is this interpreter's ipykernel.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert kernel.kernel_spec.argv[0] == sys.executable
    NotebookClient(notebook, km=kernel, timeout=120).execute(cwd=workplace, cleanup_kc=True)
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def shown(outputs, kind="text/plain"):
    return "".join(output.get("text") or output.data[kind] for output in outputs)


def held_out_auc(verdict):
    return float(re.search(r"held-out rows it scores ROC AUC (\d\.\d+)", verdict)[1])


def test_the_tutorial_is_stored_without_outputs():
    cells = nbformat.read(TUTORIAL, as_version=4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_planted_leak_is_named_and_dropping_it_gives_an_honest_score(outputs):
    leaky, fixed = shown(outputs["leak"]), shown(outputs["fix"])
    assert "--drop welcome_pack" in leaky
    assert "welcome_pack" not in fixed
    assert held_out_auc(leaky) > 0.95
    assert 0.65 < held_out_auc(fixed) < 0.85


def test_the_gain_puts_the_threshold_near_where_a_call_breaks_even(outputs):
    threshold = float(re.search(r"at threshold (\d\.\d+)", shown(outputs["fix"]))[1])
    assert threshold == pytest.approx(5 / (40 + 5), abs=0.05)


def test_the_report_and_the_leaderboard_are_displayed(outputs):
    page = html.unescape(shown(outputs["report"], "text/html"))
    assert "<html" in page
    assert f"{held_out_auc(shown(outputs['fix'])):.3f}" in page
    board = shown(outputs["leaderboard"])
    assert board.index("logistic_regression") < board.index("baseline")


def test_the_loop_shows_errors_a_new_feature_and_a_model_of_ones_own(outputs):
    assert "mean" in shown(outputs["errors"])
    assert 'Features added: "from_middle_age"' in shown(outputs["feature"])
    assert "Held out (600 rows)" in shown(outputs["feature"])
    assert re.search(r"mine +0\.[678]", shown(outputs["own"]))
    assert "search.models went from" in shown(outputs["compare"])


def test_new_rows_get_probabilities_and_reasons(outputs):
    rows = ast.literal_eval(shown(outputs["probabilities"]).removeprefix("array"))
    assert [sum(row) for row in rows] == pytest.approx([1] * 5, abs=0.002)
    # The strongest effect that the synthetic table is built with.
    assert "last_campaign = accepted (+" in shown(outputs["score"], "text/html")


def test_the_tutorial_warns_of_nothing_and_leaves_no_files(outputs, workplace):
    assert not [each for cell in outputs.values() for each in cell if each.get("name") == "stderr"]
    assert not list(workplace.iterdir())
