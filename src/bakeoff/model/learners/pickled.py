"""An estimator with no stable form: a pickle of it alone, and the libraries that it names."""

import io
import pickle
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.errors import InputError
from bakeoff.model.learners.base import amounts_of, scores_of
from bakeoff.model.libraries import check_versions, python_version, versions_of

# Nothing says that an estimator can predict in two threads, and some of scikit-learn's change the
# process's warning filters as they do.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True, eq=False)
class Pickled:
    file: Annotated[bytes, *file_of("pkl")]
    libraries: dict[str, str]
    form: Literal["pickle"] = "pickle"
    amounts: bool = False

    @cached_property
    def estimator(self) -> Any:
        check_versions(self.libraries)
        try:
            return pickle.loads(self.file)
        except (ImportError, AttributeError) as error:
            raise InputError(f"The model's estimator cannot be loaded: {error}.") from None

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        with _ONE_AT_A_TIME:
            estimator = self.estimator
            try:
                return (
                    amounts_of(estimator.predict(rows))
                    if self.amounts
                    else scores_of(estimator, rows)
                )
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"The model's {type(estimator).__name__} cannot take these rows: {error}. "
                    "It must allow for new labels and empty cells."
                ) from error


def pickled(estimator: Any, amounts: bool) -> Pickled:
    import cloudpickle

    modules = set()

    class Watching(cloudpickle.Pickler):
        def reducer_override(self, thing: Any) -> Any:
            modules.update({type(thing).__module__, getattr(thing, "__module__", None)})
            return super().reducer_override(thing)

    file = io.BytesIO()
    Watching(file, protocol=5).dump(estimator)
    libraries = versions_of({m for m in modules if isinstance(m, str)})
    if b"cloudpickle" in file.getvalue():  # it holds code, which only one Python can run
        libraries |= versions_of({"cloudpickle"}) | python_version()
    return Pickled(file.getvalue(), libraries, amounts=amounts)
