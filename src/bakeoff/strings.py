"""Our patterns are RE2's, so pandas' "str" must be Arrow's text, whatever a notebook has set."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def arrow_text() -> Iterator[None]:
    import pandas as pd

    if getattr(pd.api.types.pandas_dtype("str"), "storage", None) == "pyarrow":
        yield
        return
    with pd.option_context("future.infer_string", True, "mode.string_storage", "pyarrow"):
        yield
