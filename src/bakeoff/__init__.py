"""Which model should I ship for this table, how should I act on it, and how well will it do?"""

from bakeoff import api
from bakeoff.api import Result
from bakeoff.errors import BrokenBatchError, InputError, NotLiveError, UnreachableError
from bakeoff.keywords import from_python

run, score, load = from_python(api.run), from_python(api.score), from_python(api.load)
compare, outcomes = from_python(api.compare), from_python(api.outcomes)
export, load_model = from_python(api.export), from_python(api.load_model)

__version__ = "0.1.0"
__all__ = [
    "BrokenBatchError",
    "InputError",
    "NotLiveError",
    "Result",
    "UnreachableError",
    "compare",
    "export",
    "load",
    "load_model",
    "outcomes",
    "run",
    "score",
]
