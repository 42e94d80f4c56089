"""Record a run in MLflow, and write a model that MLflow serves. Its global state is left alone."""

import contextlib
import importlib.util
import json
import os
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.access import OWNER, Access
from bakeoff.errors import InputError
from bakeoff.findings import Finding
from bakeoff.model.spec import Model
from bakeoff.model.wrapper import TableModel
from bakeoff.options import flat
from bakeoff.runs import served
from bakeoff.runs.export import save_pickle
from bakeoff.runs.stored import StoredRun
from bakeoff.urls import safe_url, with_safe_urls

# Unless the user has set them. Else it reports its use, and retries a dead server for minutes.
_SETTINGS = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
_SETTINGS |= {"MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_SETTINGS |= {"MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
_LOADER = "bakeoff_served"
_LONGEST_VALUE = 6_000


def require_mlflow() -> None:
    if importlib.util.find_spec("mlflow") is None:
        raise InputError("That needs MLflow. Install bakeoff's mlflow extra.")


@contextlib.contextmanager
def _mlflow() -> Iterator[Any]:
    require_mlflow()
    added = {name: value for name, value in _SETTINGS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        import mlflow

        with warnings.catch_warnings():  # an example would be a row of the user's table
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            yield mlflow
    finally:
        for name in added:
            os.environ.pop(name, None)


def _signature(model: Model) -> Any:
    """A cell may be a number or text, such as $1,200, as in a file."""
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    schema, ids = model.schema, model.card.profile.ids if model.card else []
    padded = model.card.profile.padded if model.card else []
    more = [*ids, *(column.name for column in schema.optional), *schema.timeline.inputs]
    names = dict.fromkeys([*schema.inputs, *more])
    inputs = Schema(
        [
            ColSpec("string" if name in padded else AnyType(), name, required=name in schema.inputs)
            for name in names
        ]
    )
    made = TableModel.of(model).predict_table(pd.DataFrame(columns=schema.inputs))
    kinds = {"f": "double", "i": "long", "b": "boolean"}
    outputs: list[Any] = [
        ColSpec(AnyType(), name, required=False) for name in ids if name not in made
    ]
    outputs += [ColSpec(kinds.get(kind.kind, "string"), name) for name, kind in made.dtypes.items()]
    return ModelSignature(inputs, Schema(outputs))


def save_mlflow_model(model: Model, out: Path, access: Access) -> None:
    """It holds the exported pickle, so serving it needs only the libraries that it lists."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Give a new or empty folder for the MLflow model.")
    with _mlflow() as mlflow, tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        needs = save_pickle(model, scratch / "model.pkl", OWNER).read_text().splitlines()[1:]
        mlflow.pyfunc.save_model(
            scratch / "model",
            loader_module=_LOADER,
            data_path=str(scratch / "model.pkl"),
            code_paths=[str(shutil.copy(served.__file__, scratch / f"{_LOADER}.py"))],
            signature=_signature(model),
            pip_requirements=needs,
        )
        access.make_folder(out)
        for path in (scratch / "model").rglob("*"):
            place = out / path.relative_to(scratch / "model")
            if path.is_dir():
                access.make_folder(place)
            else:
                with access.create(place) as file:
                    file.write(path.read_bytes())


def _figures(run: StoredRun) -> dict[str, float]:
    tested = (run.summary["test"] or {}).items()
    ends = {"value": "", "low": "_low", "high": "_high"}
    found = {
        f"test_{n}{ends[end]}": own[end] for n, own in tested if n != "confusion" for end in ends
    }
    folds = next(
        row["mean"] for row in run.summary["leaderboard"] if row["model"] == run.summary["winner"]
    )
    found |= {f"folds_{run.summary['metric']}": folds, "threshold": run.summary["threshold"]}
    return {name: value for name, value in found.items() if value is not None}


def _log(mlflow: Any, client: Any, ours: str, run: StoredRun) -> None:
    entities, now = mlflow.entities, int(1_000 * time.time())
    texts = ((k, v if isinstance(v, str) else json.dumps(v)) for k, v in flat(run.manifest.recipe))
    client.log_batch(
        ours,
        [entities.Metric(name, value, now, 0) for name, value in _figures(run).items()],
        [entities.Param(key, text[:_LONGEST_VALUE]) for key, text in texts],
    )
    for path in (
        *map(run.path, ("html_report", "leaderboard", "summary")),
        run.folder.home(run.id) / "recipe.yml",
    ):
        client.log_artifact(ours, str(path))
    with tempfile.TemporaryDirectory() as scratch:
        save_mlflow_model(run.model, Path(scratch, "model"), OWNER)
        client.log_artifacts(ours, str(Path(scratch, "model")), "model")


def track(run: StoredRun, uri: str) -> Finding | None:
    """A finding if that failed. The run is stored by then."""
    summary, name = run.summary, os.environ.get("MLFLOW_EXPERIMENT_NAME") or run.folder.path.name
    tags = {"status": summary["status"], "winner": summary["winner"], "bakeoff_run": run.id}
    tags |= {
        "promoted": str(summary["promotion"]["promoted"]).lower(),
        "mlflow.note.content": summary["verdict"][:_LONGEST_VALUE],
    }
    try:
        with _mlflow() as mlflow:
            client = mlflow.MlflowClient(uri)
            known = client.get_experiment_by_name(name)
            experiment = known.experiment_id if known else client.create_experiment(name)
            ours = client.create_run(
                experiment, tags=tags, run_name=summary.get("name", run.id)
            ).info.run_id
            status = "FAILED"
            try:
                _log(mlflow, client, ours, run)
                status = "FINISHED"
            finally:
                client.set_terminated(ours, status)
    except Exception as error:  # each store has errors of its own
        cause = with_safe_urls(" ".join(str(error).replace(uri, safe_url(uri)).split()))[:300]
        return Finding(
            "mlflow",
            [],
            f"The run is stored, but MLflow at {safe_url(uri)} did not record it: {cause}",
        )
    return None
