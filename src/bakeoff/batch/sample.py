"""An even sample of a batch's rows, of bounded size however long the batch is."""

import numpy as np
import pandas as pd


class Sample:
    def __init__(self, size: int) -> None:
        self.size, self.seen = size, 0
        self.rows, self._lots = pd.DataFrame(), np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, rows: pd.DataFrame) -> None:
        lots = self._random.random(len(rows))
        self.seen += len(rows)
        all_lots = np.concatenate([self._lots, lots])
        last = np.partition(all_lots, self.size)[self.size] if len(all_lots) > self.size else 1
        parts = [self.rows[self._lots < last]] if len(self._lots) else []
        self.rows = pd.concat([*parts, rows[lots < last]], ignore_index=True)
        self._lots = all_lots[all_lots < last]
