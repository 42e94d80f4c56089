"""What MLflow loads. An exported model carries a copy of this file, so it imports no bakeoff."""

import pickle
from pathlib import Path
from typing import Any


class Served:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Any = None) -> Any:
        return self.model.predict_table(model_input)


def _load_pyfunc(path: str) -> Served:
    return Served(pickle.loads(Path(path).read_bytes()))
