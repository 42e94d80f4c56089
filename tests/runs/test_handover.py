"""Tables are written beside the nodes that follow, and that must not show."""

import errno
import time

import pandas as pd
import pytest
from kedro_datasets.pandas import ParquetDataset
from kit import customers

from bakeoff import InputError


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def writing(monkeypatch):
    """Call this before each table is written, with the file's name."""

    def patch(first):
        plain = ParquetDataset.save

        def save(self, data):
            first(self._filepath.stem)
            plain(self, data)

        monkeypatch.setattr(ParquetDataset, "save", save)

    return patch


def test_a_slow_disk_stores_the_same_tables(train, writing):
    def tables(result):
        return {p.name: pd.read_parquet(p) for p in files(result.out) if p.suffix == ".parquet"}

    usual = tables(train(customers()))
    writing(lambda name: time.sleep(0.15))
    slow = tables(train(customers()))
    assert slow.keys() == usual.keys() >= {"raw_table.parquet", "test_predictions.parquet"}
    for name, table in usual.items():
        pd.testing.assert_frame_equal(slow[name], table)


@pytest.mark.parametrize("table", ["raw_table", "test_predictions"])
def test_a_write_that_fails_late_fails_the_run_and_leaves_nothing(train, writing, tmp_path, table):
    def full(name):
        if name == table:
            time.sleep(1)
            raise OSError(errno.ENOSPC, "No space left on device")

    before = files(train(customers(), out=tmp_path / "runs").out)
    writing(full)
    with pytest.raises(InputError, match="disk is full"):
        train(customers(), out=tmp_path / "runs")
    assert files(tmp_path / "runs") == before


def test_a_node_that_fails_during_a_write_leaves_nothing(train, writing, tmp_path):
    before = files(train(customers(), out=tmp_path / "runs").out)
    writing(lambda name: time.sleep(0.5))
    with pytest.raises(InputError):
        train(customers().assign(renewed="yes"), out=tmp_path / "runs")
    time.sleep(1)
    assert files(tmp_path / "runs") == before
