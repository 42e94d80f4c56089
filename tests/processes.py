"""Real processes that start at once: each is a fork of one that has imported the libraries."""

import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_LIBRARIES = ["pandas", "pyarrow.parquet", "sklearn.ensemble", "sklearn.linear_model", "lightgbm"]
_LIBRARIES += ["catboost", "matplotlib.figure", "kedro.io", "kedro_datasets.pandas", "pytest"]
_LIBRARIES += ["bakeoff.runs.training", "bakeoff.runs.direct", "bakeoff.report.plots", "dynaconf"]
_FORKS.set_forkserver_preload(_LIBRARIES)


def _main(module, arguments, cwd, settings, files, plots):
    os.chdir(cwd)
    os.environ.update(settings)
    # A shell's background job ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, name in enumerate(files, start=1):
        os.dup2(os.open(name, os.O_WRONLY), number)
    if source := settings.get("PYTHONPATH"):  # which may hold another bakeoff
        sys.path.insert(0, source)
        for name in [name for name in sys.modules if name.partition(".")[0] == "bakeoff"]:
            del sys.modules[name]
    if not plots:
        import bakeoff.report.plots

        bakeoff.report.plots.png = lambda draw: b"no plot"
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__")


class Process:
    """`python -m module ...`, with those parts of `Popen` that the tests use."""

    def __init__(self, module, *arguments, cwd=".", plots=False, **settings):
        self._folder = tempfile.TemporaryDirectory()
        self._files = [Path(self._folder.name, name) for name in ("out", "err")]
        for file in self._files:
            file.touch()
        words, cwd = list(map(str, arguments)), Path(cwd).absolute()
        self._process = _FORKS.Process(
            target=_main, args=(module, words, cwd, settings, self._files, plots)
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    @property
    def stdout(self):
        return self._files[0].read_text()

    @property
    def stderr(self):
        return self._files[1].read_text()

    def kill(self):
        self._process.kill()

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self
