import functools
import gc
import http.server
import itertools
import threading
import uuid

import pytest
from hypothesis import HealthCheck, settings
from kit import QUICK, customers, saved

import bakeoff
from bakeoff.report import plots

gc.set_threshold(100_000)  # as the command does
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


@pytest.fixture(autouse=True)
def _without_plots(request, monkeypatch):
    """Drawing takes two thirds of a small run, so only the tests that are marked for it do it."""
    if not request.node.get_closest_marker("plots"):
        monkeypatch.setattr(plots, "png", lambda draw: b"no plot")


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


@pytest.fixture
def web(tmp_path):
    """The address of a server on loopback for the scratch folder."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def s3():
    """A stand-in on loopback, which all of this process's S3 clients use."""
    boto3 = pytest.importorskip("boto3")
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "DEFAULT_REGION": "us-east-1"}
    settings["ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (settings | {"EC2_METADATA_DISABLED": "true"}).items():
            patch.setenv(f"AWS_{name}", value)
        yield boto3.resource("s3")
    server.stop()


@pytest.fixture
def bucket(s3):
    return s3.create_bucket(Bucket=f"bucket-{uuid.uuid4().hex}")
