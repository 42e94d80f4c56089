import json
import os
from pathlib import Path

import pytest
from distributed import Client
from kit import customers, fit, numbers_of
from processes import Process

from bakeoff import UnreachableError


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on the loopback interface."""
    file = tmp_path / "scheduler.json"
    shared = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    scheduler = ["scheduler", *shared, "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *shared, "--nthreads", "1", "--no-nanny"]
    processes = [Process("dask", *words) for words in (scheduler, worker, worker)]
    try:
        with Client(scheduler_file=str(file), timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield json.loads(file.read_text())["address"], client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_numbers_of_one_machine_and_survives_all_but_its_last_worker(
    cluster, monkeypatch
):
    address, client = cluster
    Path("client").write_text(str(os.getpid()))
    table, recipe = customers(500), {"folds": {"splits": 4}}
    remote = recipe | {"run": {"scheduler": address}}

    def tasks_done():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    local = numbers_of(fit(table, models=None, recipe=recipe).summary)
    assert numbers_of(fit(table, models=None, recipe=remote).summary) == local
    before = tasks_done()
    fit(table, models="random_forest", recipe=remote)
    assert before > 15 and tasks_done() - before == 4

    local = numbers_of(fit(table, models="fatal.Fatal", recipe=recipe).summary)
    Path("trap").touch()
    assert numbers_of(fit(table, models="fatal.Fatal", recipe=remote).summary) == local
    fits = Path("fits").read_text().split()
    assert (len(client.nthreads()), len(set(fits))) == (1, 4) and len(fits) > 4

    monkeypatch.setattr("bakeoff.search.cluster.WORKER_WAIT", 1)
    Path("trap").touch()
    with pytest.raises(UnreachableError, match="lost its workers, and none came in 1 s"):
        fit(table, models="fatal.Fatal", recipe=remote)
