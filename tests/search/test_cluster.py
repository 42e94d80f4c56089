import json
import threading
import time

import pytest
from distributed import Client
from kit import customers, fit, numbers_of
from processes import Process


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
            yield json.loads(file.read_text())["address"], client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_numbers_of_one_machine_also_when_a_worker_dies(cluster):
    address, client, workers = cluster
    table, recipe = customers(500), {"folds": {"splits": 4}}
    local = numbers_of(fit(table, models=None, recipe=recipe).summary)
    recipe["run"] = {"scheduler": address}
    assert numbers_of(fit(table, models=None, recipe=recipe).summary) == local

    def tasks_done():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def kill_one_mid_run(start):
        deadline = time.time() + 120
        while tasks_done() < start + 6 and time.time() < deadline:
            time.sleep(0.01)
        workers[0].kill()

    assert tasks_done() > 15
    killer = threading.Thread(target=kill_one_mid_run, args=(tasks_done(),))
    killer.start()
    assert numbers_of(fit(table, models=None, recipe=recipe).summary) == local
    assert workers[0].wait(10).returncode is not None
    killer.join()
