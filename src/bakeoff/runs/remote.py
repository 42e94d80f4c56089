"""Where predictions may go, and how they reach a URL."""

import shutil
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
import pandas as pd
from kedro.io import AbstractDataset

from bakeoff.errors import InputError, UnreachableError
from bakeoff.urls import is_url, safe_url


def _system(url: str) -> tuple[Any, str]:
    try:
        # An instance of our own, since a transaction belongs to the instance.
        system, path = fsspec.url_to_fs(url, skip_instance_cache=True)
    except (ImportError, ValueError) as error:
        raise InputError(f"{url} cannot be opened: {error}") from None
    return system, path


def check_destination(out: str, inputs: list[str | None]) -> None:
    name = PurePosixPath(safe_url(out).split("?")[0] if is_url(out) else out)
    if name.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Predictions are written as .csv or .parquet, not as {name.name}.")
    if is_url(out):
        if {"http", "https"} & {out.partition(":")[0].lower()}:
            raise InputError(f"{out} can only be read. Write to a file, or a URL such as s3://.")
        _system(out)
    if any(_same(out, path) for path in inputs if path):
        raise InputError(
            f"{out} is an input table, and would be overwritten. Choose another --out."
        )


def _same(first: str, second: str) -> bool:
    if is_url(first) or is_url(second):
        return first.split("://")[-1].split("?")[0] == second.split("://")[-1].split("?")[0]
    return Path(first).exists() and Path(second).exists() and Path(first).samefile(second)


class UploadDataset(AbstractDataset[Path, pd.DataFrame]):
    """Sends a staged file to a URL, where it appears whole or not at all."""

    def __init__(self, url: str) -> None:
        self.url = url

    def save(self, data: Path) -> None:
        system, path = _system(self.url)
        try:
            with system.transaction, data.open("rb") as file, system.open(path, "wb") as out:
                shutil.copyfileobj(file, out)
        except (PermissionError, FileNotFoundError, NotImplementedError) as error:
            raise InputError(f"{self.url} cannot be written: {error}") from None
        except Exception as error:  # each file system has errors of its own
            raise UnreachableError(f"{self.url} cannot be reached: {error}") from None
        finally:
            data.unlink(missing_ok=True)

    def load(self) -> pd.DataFrame:
        system, path = _system(self.url)
        with system.open(path, "rb") as file:
            return pd.read_csv(file) if path.lower().endswith(".csv") else pd.read_parquet(file)

    def _describe(self) -> dict[str, Any]:
        return {"filepath": safe_url(self.url)}
