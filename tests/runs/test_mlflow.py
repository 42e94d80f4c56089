"""Against a real MLflow store and servers, which these tests start on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import pandas as pd
from kit import QUICK, customers, invoke, saved

import bakeoff

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def serving(*words):
    url, bin_ = f"http://127.0.0.1:{(port := free_port())}", Path(sys.executable).parent
    settings = os.environ | QUIET | {"PATH": f"{bin_}{os.pathsep}{os.environ['PATH']}"}
    settings["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    words = [bin_ / "mlflow", *words, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(
            words, env=settings, stdout=log, stderr=log, start_new_session=True
        )
    try:
        for _ in range(600):
            assert server.poll() is None, Path("server.log").read_text()[-2_000:]
            with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health"):
                break
            time.sleep(0.2)
        yield url
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def table(rows=400, seed=0):
    made = customers(rows, seed).assign(customer=[f"{n:05}" for n in range(rows)])
    return made.assign(
        balance=made["balance"].map("${:,.2f}".format), age=made["age"].mask(made.index % 9 == 0)
    )


def test_a_run_is_recorded_with_a_model_that_can_be_registered(tmp_path, monkeypatch, web):
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    import mlflow

    saved(table(), tmp_path / "t.csv")
    with serving("server", "--backend-store-uri", f"sqlite:///{tmp_path}/mlflow.db") as url:
        options = "--target", "renewed", "--models", QUICK, "--out", "churn", "--name", "first"
        summary = json.loads(
            invoke("run", f"{web}/t.csv?token=s3cret", *options, "--mlflow", url, "--json")
        )
        client = mlflow.MlflowClient(url, url)
        (run,) = client.search_runs([client.get_experiment_by_name("churn").experiment_id])
        assert (run.info.status, run.info.run_name, run.data.tags["status"]) == (
            "FINISHED",
            "first",
            "ship",
        )
        assert run.data.metrics["test_roc_auc"] == summary["test"]["roc_auc"]["value"]
        assert run.data.params["target.column"] == "renewed"
        files = Path(client.download_artifacts(run.info.run_id, "", str(tmp_path / "")))
        assert mlflow.active_run() is None and mlflow.get_tracking_uri() != url
        with monkeypatch.context() as there:
            there.setenv("MLFLOW_TRACKING_URI", url)
            mlflow.register_model(f"runs:/{run.info.run_id}/model", "churn")
            model = mlflow.pyfunc.load_model("models:/churn/1")
    assert all((files / name).exists() for name in ("report.html", "leaderboard.csv", "recipe.yml"))
    stored = [
        tmp_path / "mlflow.db",
        *(p for p in (tmp_path / "mlartifacts").rglob("*") if p.is_file()),
    ]
    assert len(stored) > 5 and not any(b"s3cret" in path.read_bytes() for path in stored)
    rows = pd.read_csv(saved(table(30, 1).drop(columns="renewed"), tmp_path / "b.csv"), dtype=str)
    assert {"balance", "age", "region"} <= set(
        model.metadata.get_input_schema().required_input_names()
    )
    pd.testing.assert_frame_equal(
        model.predict(rows), bakeoff.score("churn", rows), check_dtype=False
    )


def test_a_server_that_is_down_costs_only_a_finding(train):
    result = train(customers(), mlflow=f"http://me:s3cret@127.0.0.1:{free_port()}")
    (message,) = (f["message"] for f in result.summary["findings"] if f["check"] == "mlflow")
    assert "The run is stored" in message and bakeoff.load(result.out).status == "ship"
    assert not any(
        b"s3cret" in path.read_bytes() for path in result.out.rglob("*") if path.is_file()
    )


def test_predictions_over_http_are_those_of_the_command(train, tmp_path):
    out, rows = (
        train(table(), models=None, effort="quick").out,
        table(40, 1).drop(columns="renewed"),
    )
    invoke("export", out, "--format", "mlflow", "--out", "served")
    assert "exists already" in invoke(
        "export", out, "--format", "mlflow", "--out", "served", code=2
    )
    assert "bakeoff" not in Path("served/requirements.txt").read_text()
    invoke("score", out, saved(rows, tmp_path / "b.csv"), "--out", "p.csv")
    expected = pd.read_csv("p.csv", dtype={"customer": str})
    bodies = [
        ("application/json", f'{{"dataframe_split": {rows.to_json(orient="split", index=False)}}}'),
        ("application/json", f'{{"dataframe_records": {rows.to_json(orient="records")}}}'),
        ("text/csv", rows.to_csv(index=False)),
    ]
    with serving("models", "serve", "-m", "served", "--env-manager", "local") as url:
        for kind, body in bodies:
            request = urllib.request.Request(
                f"{url}/invocations", body.encode(), {"Content-Type": kind}
            )
            with urllib.request.urlopen(request) as answer:
                pd.testing.assert_frame_equal(
                    pd.DataFrame(json.load(answer)["predictions"]), expected
                )
