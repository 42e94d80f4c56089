import itertools

import pytest
from hypothesis import HealthCheck, settings
from kit import QUICK, customers, saved

import bakeoff

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(tmp_path):
    """A quick run, each in a folder of its own unless one is given."""
    numbers = itertools.count()

    def run(table, target="renewed", **options):
        options = {"out": tmp_path / f"runs-{next(numbers)}", "models": QUICK} | options
        return bakeoff.run(table, target, **options)

    return run


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """One finished run on 3,000 customers with ids. Tests only read it."""
    folder = tmp_path_factory.mktemp("trained")
    table = customers(3_000).assign(customer=[f"C{n:05d}" for n in range(3_000)])
    path = saved(table, folder / "customers.csv")
    return bakeoff.run(path, "renewed", out=folder / "runs", models=QUICK, gain="tp=5,fp=-2")
