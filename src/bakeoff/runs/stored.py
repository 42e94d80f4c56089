"""Open a finished run's results without a Kedro session."""

import io
import json
import pickle
import sys
from pathlib import Path
from typing import Any

from bakeoff.errors import InputError
from bakeoff.runs.folder import Folder, Manifest, write_whole
from bakeoff.runs.libraries import check_libraries, needed


def load(folder: Folder, manifest: Manifest, dataset: str) -> Any:
    content, suffix = folder.read(manifest, dataset), Path(manifest.files[dataset]).suffix
    if suffix == ".pkl":
        check_libraries(folder, manifest)
        return pickle.loads(content)
    if suffix == ".parquet":
        import pandas as pd

        return pd.read_parquet(io.BytesIO(content))
    return json.loads(content) if suffix == ".json" else content.decode()


def export(folder: Folder, manifest: Manifest, out: Path) -> Path:
    """Write the model with the code that it runs, and return the path of its requirements."""
    from importlib import metadata

    import cloudpickle

    if out.suffix not in (".pkl", ".pickle", ".joblib"):
        raise InputError(f"The model is written as a .pkl file, not as {out.name}.")
    model, package = load(folder, manifest, "model"), sys.modules["bakeoff"]
    cloudpickle.register_pickle_by_value(package)
    try:
        content = cloudpickle.dumps(model)
    finally:
        cloudpickle.unregister_pickle_by_value(package)
    pins = needed(manifest) | {
        n: metadata.version(n) for n in ("pyarrow", "pydantic", "click", "cloudpickle")
    }
    lines = [f"# Load with pickle, on Python {sys.version_info.major}.{sys.version_info.minor}."]
    lines += [f"{name}=={version}" for name, version in sorted(pins.items())]
    requirements = out.with_suffix(".requirements.txt")
    write_whole(out, content)
    write_whole(requirements, "\n".join([*lines, ""]).encode())
    return requirements
