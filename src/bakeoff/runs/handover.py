"""Run nodes in turn. A table goes straight to the next node, and is written meanwhile.

Writing tables and reading them back would otherwise leave all cores but one idle.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import zip_longest
from typing import Any

import pandas as pd
from kedro.io import DataCatalog
from kedro.pipeline import Node
from kedro_datasets.pandas import ParquetDataset

from bakeoff.runs.run import Run

WRITER = "bakeoff-writer"  # its thread's name


class Handover:
    def __init__(self, run: Run, catalog: DataCatalog) -> None:
        self.run, self.catalog = run, catalog
        self.writer = ThreadPoolExecutor(1, WRITER)
        self.writes: dict[str, Future[None]] = {}
        self.tables: dict[str, pd.DataFrame] = {}

    def run_nodes(self, nodes: Sequence[Node], announce: Callable[[Node], None]) -> None:
        """However it ends, no write is still under way, so none outlasts the run's cleaning up."""
        try:
            for node, following in zip_longest(nodes, nodes[1:]):
                announce(node)
                self._run(node)
                wanted = following.inputs if following else []
                self.tables = {name: self.tables[name] for name in self.tables.keys() & wanted}
                for write in self.writes.values():
                    if write.done() or not following:
                        write.result()
        finally:
            self.writer.shutdown(cancel_futures=True)

    def _run(self, node: Node) -> None:
        for name, value in node.run({name: self._load(name) for name in node.inputs}).items():
            self.run.before_saving(name)
            if isinstance(self.catalog[name], ParquetDataset):
                self.tables[name] = value
                self.writes[name] = self.writer.submit(self._save, name, value.copy(deep=False))
            else:
                self._save(name, value)

    def _save(self, name: str, value: Any) -> None:
        self.catalog.save(name, value)
        self.run.after_saving(name)

    def _load(self, name: str) -> Any:
        if name not in self.writes:
            return self.catalog.load(name)
        if name not in self.tables:
            self.writes[name].result()
            self.tables[name] = self.catalog.load(name)
        return self.tables[name].copy(deep=False)
