"""The datasets that Kedro does not ship. `ModelDataset` is for use in any project."""

import base64
import io
import json
from pathlib import Path, PurePosixPath
from typing import Any, NewType

import fsspec
import pandas as pd
from kedro.io import AbstractDataset, AbstractVersionedDataset, DatasetError, Version
from kedro.io.core import get_filepath_str, get_protocol_and_path
from kedro.utils import load_obj

from bakeoff import bundle
from bakeoff.errors import InputError
from bakeoff.files import publish, write_whole
from bakeoff.model.spec import read_model
from bakeoff.model.wrapper import TableModel
from bakeoff.table.synthetic import marketing_list
from bakeoff.task.observations import Observations
from bakeoff.urls import is_url, with_safe_urls

# kedro-viz knows a preview's kind by the name of its type.
ImagePreview = NewType("ImagePreview", str)
JSONPreview = NewType("JSONPreview", str)
TablePreview = NewType("TablePreview", dict[str, Any])


class BundleDataset(AbstractVersionedDataset[Any, Any]):
    """A record with arrays, as a folder on any file system that fsspec opens."""

    def __init__(
        self,
        *,
        filepath: str,
        record: str = "",
        version: Version | None = None,
        credentials: dict[str, Any] | None = None,
        fs_args: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._protocol, path = get_protocol_and_path(filepath, version)
        self._fs = fsspec.filesystem(self._protocol, **(credentials or {}), **(fs_args or {}))
        self.record, self.metadata = record, metadata
        super().__init__(PurePosixPath(path), version, self._is_whole, self._fs.glob)

    def _is_whole(self, folder: str) -> bool:
        return bool(self._fs.exists(f"{folder}/{bundle.SPEC}"))

    def _folder(self) -> str:
        return get_filepath_str(self._get_load_path(), self._protocol)

    def _read(self, name: str) -> bytes:
        return bytes(self._fs.cat_file(f"{self._folder()}/{name}"))

    def _write(self, record: Any) -> None:
        folder = get_filepath_str(self._get_save_path(), self._protocol)
        bundle.write(bundle.pack(record), self._fs, folder)

    def load(self) -> Any:
        return bundle.unpack(load_obj(self.record), self._read, self._folder())

    def save(self, data: Any) -> None:
        self._write(data)

    def _exists(self) -> bool:
        try:
            return self._is_whole(self._folder())
        except DatasetError:  # no version yet
            return False

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "protocol": self._protocol, "version": self._version}


class ModelDataset(BundleDataset):
    """A model as a folder of data, which `bakeoff.load_model` opens too.

    ```yaml
    churn.model:
      type: bakeoff.datasets.ModelDataset
      filepath: data/06_models/churn
      versioned: true
    ```
    """

    def load(self) -> TableModel:
        return TableModel.of(read_model(self._read, self._folder()))

    def save(self, data: TableModel) -> None:
        self._write(data.model_)

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(json.loads(self._read(bundle.SPEC))["design"]))


class SourceDataset(AbstractDataset[None, str | None]):
    """Where a user's table is. The reading node opens it, since the header is found by name."""

    def __init__(
        self,
        location: str | None = None,
        download: str | None = None,
        synthetic: int | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self.location, self.download, self.synthetic = location, download, synthetic
        self.metadata = metadata

    def load(self) -> str | None:
        if self.location and not is_url(self.location):
            path = Path(self.location)
            if self.synthetic:
                write_whole(path, marketing_list(self.synthetic).to_csv(index=False).encode())
            if not path.exists():
                hint = (
                    f"Download it from {self.download} and put it there."
                    if self.download
                    else "Check the path."
                )
                raise InputError(f"There is no file {path}. {hint}")
        return self.location

    def save(self, data: None) -> None:
        raise DatasetError("A source is only read.")

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.location and with_safe_urls(self.location)}


class FileDataset(AbstractVersionedDataset[Any, Any]):
    """One local file of bytes."""

    def __init__(
        self, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.metadata = metadata

    def load(self) -> Any:
        return self._decode(Path(self._get_load_path()).read_bytes())

    def save(self, data: Any) -> None:
        path = Path(self._get_save_path())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self._encode(data))

    def _decode(self, content: bytes) -> Any:
        return content

    def _encode(self, data: Any) -> bytes:
        return bytes(data)

    def _exists(self) -> bool:
        return Path(self._get_load_path()).exists()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "version": self._version}


class PlotDataset(FileDataset):
    """A matplotlib plot as PNG. Unlike Kedro's own it loads, so the report draws nothing twice."""

    def preview(self) -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()).decode())


class RecordDataset(FileDataset):
    """A dataclass as JSON, which stays readable under any library version."""

    def __init__(
        self,
        filepath: str,
        record: str = "builtins.dict",
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath, version, metadata)
        self.record = record

    def _decode(self, content: bytes) -> Any:
        return bundle.adapter(load_obj(self.record)).validate_json(content)

    def _encode(self, data: Any) -> bytes:
        plain = bundle.adapter(load_obj(self.record)).dump_python(data, warnings=False)
        return json.dumps(bundle.jsonable(plain), indent=1).encode()

    def preview(self) -> JSONPreview:
        return JSONPreview(Path(self._get_load_path()).read_text())


class ObservationsDataset(FileDataset):
    def _decode(self, content: bytes) -> Observations:
        return Observations.from_frame(pd.read_parquet(io.BytesIO(content)))

    def _encode(self, data: Observations) -> bytes:
        return bytes(data.to_frame().to_parquet(compression="lz4"))

    def preview(self, nrows: int = 5) -> TablePreview:
        return TablePreview(bundle.jsonable(self.load().to_frame().head(nrows).to_dict("split")))


class PredictionsDataset(FileDataset):
    """Saves by renaming a staged file, so the predictions appear whole or not at all."""

    def _decode(self, content: bytes) -> pd.DataFrame:
        read = pd.read_csv if self._filepath.suffix.lower() == ".csv" else pd.read_parquet
        return read(io.BytesIO(content))

    def save(self, data: Path) -> None:
        try:
            publish(data, Path(self._get_save_path()))
        finally:
            data.unlink(missing_ok=True)
