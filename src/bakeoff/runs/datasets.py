"""The datasets that Kedro does not ship."""

import base64
import json
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from kedro.io import AbstractDataset, AbstractVersionedDataset, DatasetError, Version
from kedro.utils import load_obj
from kedro_datasets._typing import ImagePreview, JSONPreview
from pydantic import TypeAdapter

from bakeoff.errors import InputError
from bakeoff.report.summary import jsonable
from bakeoff.runs.folder import publish, write_whole
from bakeoff.table.synthetic import marketing_list
from bakeoff.urls import is_url, with_safe_urls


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


@cache
def _adapter(record: str, many: bool) -> TypeAdapter[Any]:
    kind = load_obj(record)
    return TypeAdapter(list[kind] if many else kind)  # type: ignore[valid-type]


class RecordDataset(FileDataset):
    """A dataclass as JSON, which stays readable under any library version."""

    def __init__(
        self,
        filepath: str,
        record: str = "builtins.dict",
        many: bool = False,
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath, version, metadata)
        self.record, self.many = record, many

    def _decode(self, content: bytes) -> Any:
        return _adapter(self.record, self.many).validate_json(content)

    def _encode(self, data: Any) -> bytes:
        plain = _adapter(self.record, self.many).dump_python(data, warnings=False)
        return json.dumps(jsonable(plain), indent=1, default=lambda value: value.item()).encode()

    def preview(self) -> JSONPreview:
        return JSONPreview(Path(self._get_load_path()).read_text())


class PredictionsDataset(FileDataset):
    """Saves by renaming a staged file, so the predictions appear whole or not at all."""

    def save(self, data: Path) -> None:
        try:
            publish(data, Path(self._get_save_path()))
        finally:
            data.unlink(missing_ok=True)
