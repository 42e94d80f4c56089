"""A model outside its study: as a folder of data, or as one pickle that needs no bakeoff."""

import hashlib
import pickle
import re
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import fsspec

from bakeoff import bundle
from bakeoff.access import Access
from bakeoff.errors import InputError
from bakeoff.files import write_whole
from bakeoff.model.learners.models import find_model
from bakeoff.model.libraries import versions_of
from bakeoff.model.spec import Model, read_model

PICKLES = (".pkl", ".pickle", ".joblib")
# What scoring imports. The layers in pyproject.toml keep these from needing anything else.
_CODE = ["model", "task", "table/values", "table/__init__.py", "table/derive.py", "table/names.py"]
_CODE += [
    *(f"recipe/{name}.py" for name in ("__init__", "goal", "parts")),
    "bundle.py",
    "cores.py",
    "strings.py",
    "own.py",
    "errors.py",
    "findings.py",
    "files.py",
    "access.py",
    "urls.py",
]

# Runs when the pickle is loaded. The code gets a package name of its own, so that it can touch
# no installed bakeoff.
_LOADER = """
import importlib, importlib.util, pickle, sys

class Finder:
    def find_spec(self, name, *_):
        if name in sources:
            parent = any(other.startswith(name + ".") for other in sources)
            return importlib.util.spec_from_loader(name, self, is_package=parent)
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(sources[module.__name__], module.__name__, "exec"), vars(module))

if package not in sys.modules:
    sys.meta_path.append(Finder())
kind = importlib.import_module(package + ".model.wrapper").TableModel
if isinstance(model, dict):
    read = importlib.import_module(package + ".model.spec").read_model
    loaded = kind.of(read(model.__getitem__, "The model"))
else:
    own, state = pickle.loads(model)
    loaded = own.__new__(own)
    loaded.__setstate__(state)
# It can be pickled again, for a process that has not loaded this file.
code = {name: globals()[name] for name in ("loader", "call", "package", "sources")}
def again(self, _):
    return eval, (call, {**code, "model": pickle.dumps((type(self), self.__getstate__()))})
kind.__reduce_ex__ = again
"""
_CALL = "exec(loader, globals()) or loaded"


def load_folder(folder: Path) -> Model:
    if not (folder / bundle.SPEC).exists():
        hint = "For a study's folder, use bakeoff.load(folder).model."
        raise InputError(f"{folder} holds no exported model: it has no {bundle.SPEC}. {hint}")
    return read_model(lambda name: (folder / name).read_bytes(), str(folder))


def save_folder(model: Model, folder: Path, access: Access) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the model, or a .pkl file.")
    if not folder.exists():
        access.make_folder(folder)
    for name in bundle.write(bundle.pack(model), fsspec.filesystem("file"), folder.as_posix()):
        access.limit(folder / name)


def _sources() -> dict[str, str]:
    """By module, from below the package."""
    root, found = Path(__file__).parents[1], {"": ""}
    for part in map(root.joinpath, _CODE):
        for path in sorted(part.rglob("*.py")) if part.is_dir() else [part]:
            name = ".".join(path.relative_to(root).with_suffix("").parts)
            found[f".{name.removesuffix('.__init__')}"] = path.read_text(encoding="utf-8")
    return found


class _Standalone:
    def __init__(self, model: Model) -> None:
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        sources = _sources()
        package = "_bakeoff_" + hashlib.sha256("".join(sources.values()).encode()).hexdigest()[:12]
        renamed = {
            package + name: re.sub(r"\bfrom bakeoff\b", f"from {package}", text)
            for name, text in sources.items()
        }
        code = {"loader": _LOADER, "call": _CALL, "package": package, "sources": renamed}
        return eval, (_CALL, code | {"model": bundle.pack(self.model)})


def save_pickle(model: Model, out: Path, access: Access) -> Path:
    """Returns the path of its requirements."""
    learners = {find_model(candidate.model).library for candidate in model.design.candidates}
    learners |= {"lightgbm"} if model.ranges or model.stakes else set()
    pins = versions_of({"sklearn", "numpy", "scipy", "pandas", *learners}) | model.pickled_under
    pins |= {name: metadata.version(name) for name in ("pyarrow", "pydantic", "click")}
    lines = ["# Load with pickle, on Python 3.11 or later."]
    lines += [
        f"{name}=={version}"
        for name, version in sorted(pins.items())
        if name not in ("bakeoff", "python")
    ]
    requirements = out.with_suffix(".requirements.txt")
    # It judges no batch, so the hashes of the training rows stay behind.
    model = replace(model, card=model.card and replace(model.card, memory=None))
    write_whole(out, pickle.dumps(_Standalone(model)), access)
    write_whole(requirements, "\n".join([*lines, ""]).encode())
    return requirements
