"""Which model should I ship for this table, how should I act on it, and how well will it do?"""

from bakeoff.api import Result, compare, export, load, load_model, run, score
from bakeoff.errors import BrokenBatchError, InputError, NotLiveError, UnreachableError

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
    "run",
    "score",
]
