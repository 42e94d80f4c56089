"""A model that can take a Dask worker down with it."""

import contextlib
import hashlib
import os
from pathlib import Path

from sklearn.linear_model import LogisticRegression


class Fatal(LogisticRegression):
    """Notes each fit that it starts. A worker that finds the trap dies during that fit."""

    def fit(self, X, y):
        if os.getpid() != int(Path("client").read_text()):
            with Path("fits").open("a") as file:
                print(hashlib.sha256(X.tobytes()).hexdigest(), file=file)
            with contextlib.suppress(FileNotFoundError):
                Path("trap").unlink()
                os._exit(1)
        return super().fit(X, y)
