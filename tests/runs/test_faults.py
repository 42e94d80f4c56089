"""Kills and overlaps, with real processes. FAULT_MOMENTS=50 gives the long form."""

import json
import os
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from kit import QUICK, customers, saved
from processes import Process

import bakeoff
from bakeoff.runs.folder import Folder

MOMENTS = int(os.environ.get("FAULT_MOMENTS", "5"))
BATCH = customers(50, seed=1_000).drop(columns="renewed")


def start(*arguments):
    return Process("bakeoff", *arguments, "--json")


class Study:
    """Every table has labels of its own, so parts of two runs cannot pass for one."""

    def __init__(self, folder):
        self.folder, self.out, self.tables = folder, folder / "runs", {}
        self.start(0).wait()

    def start(self, number):
        table = customers(seed=number).replace({"yes": f"yes{number}", "no": f"no{number}"})
        path = self.tables[f"{number}.csv"] = saved(table, self.folder / f"{number}.csv")
        return start("run", path, "--target", "renewed", "--models", QUICK, "--out", self.out)

    def assert_one_finished_run(self, predictions, run):
        name = bakeoff.load(self.out, run).summary["table"]["name"]
        alone = self.folder / f"alone-{name}"
        if not alone.exists():
            bakeoff.run(self.tables[name], "renewed", models=QUICK, out=alone)
        pd.testing.assert_frame_equal(predictions, bakeoff.score(alone, BATCH))


def test_a_run_killed_mid_write_leaves_the_last_finished_run_whole(tmp_path):
    study, unfinished = Study(tmp_path), 0
    datasets = len(Folder(study.out).find(None).files)
    for number, written in enumerate(
        np.random.default_rng(0).integers(1, datasets + 1, MOMENTS), 1
    ):
        before, runs = len(list(study.out.glob("[01]*/*/*"))), len(Folder(study.out).tested())
        process = study.start(number)
        while (
            process.returncode is None and len(list(study.out.glob("[01]*/*/*"))) < before + written
        ):
            time.sleep(0.001)
        process.kill()
        process.wait()
        unfinished += len(Folder(study.out).tested()) == runs
        predictions = bakeoff.score(study.out, BATCH)
        assert predictions.attrs["run"] == Folder(study.out).tested()[-1].run
        study.assert_one_finished_run(predictions, predictions.attrs["run"])
    assert unfinished >= MOMENTS / 2


def test_overlapping_runs_and_scorings_never_mix(tmp_path):
    study, batch = Study(tmp_path), saved(BATCH, tmp_path / "batch.csv")
    for pair, delay in enumerate(np.random.default_rng(0).uniform(0, 1.5, max(MOMENTS // 5, 1))):
        runs = [study.start(2 * pair + 1), study.start(2 * pair + 2)]
        time.sleep(delay)
        outs = [tmp_path / f"{pair}{side}.parquet" for side in "ab"]
        scorings = [start("score", study.out, batch, "--out", out) for out in outs]
        reports = [json.loads(process.wait().stdout) for process in (*runs, *scorings)]
        assert [report["positive"][-1] for report in reports[:2]] == [
            str(2 * pair + n)[-1] for n in (1, 2)
        ]
        for out, report in zip(outs, reports[2:], strict=True):
            study.assert_one_finished_run(pd.read_parquet(out), report["run"])
        for report in reports[:2]:
            study.assert_one_finished_run(
                bakeoff.score(study.out, BATCH, run=report["run"]), report["run"]
            )


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_long_fit_and_leaves_nothing_behind(tmp_path, sent, code):
    endless = "search: {models: [{model: catboost, params: {iterations: 1000000}}]}"
    (tmp_path / "recipe.yml").write_text(endless)
    table = saved(customers(), tmp_path / "t.csv")
    process = start("run", table, "--target", "renewed", "--recipe", "recipe.yml", "--out", "out")
    try:
        while "Compare models" not in process.stderr:
            assert process.returncode is None
            time.sleep(0.02)
        time.sleep(0.5)
        children = psutil.Process(process.pid).children(recursive=True)
        os.kill(process.pid, sent)
        assert process.wait(timeout=30).returncode == code
    finally:
        process.kill()
    assert "Traceback" not in process.stderr
    assert not [child for child in children if child.is_running()]
    assert not list(tmp_path.glob("out/*/*/20*"))
