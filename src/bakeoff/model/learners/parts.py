"""An estimator's score for each row, as a base and one part per column of the user's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

Link = Literal["identity", "log", "logit"]
_DENSE_CELLS = 4_000_000


@dataclass(frozen=True)
class Parts:
    values: np.ndarray  # rows by columns
    base: float
    link: Link  # of their sum to the estimator's output


@dataclass(frozen=True)
class Asked:
    output: int | None  # with more than two classes, the one to explain
    usual: np.ndarray  # the mean input
    onto: Any  # inputs by columns: each input's shares


Explainer = Callable[[np.ndarray], Parts]


def toward(output: int | None, outputs: int) -> np.ndarray:
    """The weights of an estimator's margins in the one that is explained."""
    return np.ones(1) if outputs == 1 else np.eye(outputs)[output or 0] - 1 / outputs


def secant(rise: np.ndarray, run: np.ndarray, otherwise: Any = 0) -> np.ndarray:
    moved = np.abs(run) > 1e-12
    return np.where(moved, rise / np.where(moved, run, 1), otherwise)


def of_library(shap: np.ndarray, asked: Asked, amounts: np.ndarray | None) -> Parts:
    """From a library's own values, whose last is the base. `amounts` shows its link, on one row."""
    if shap.ndim == 3:
        shap = toward(asked.output, shap.shape[1]) @ shap
    link: Link = "logit"
    if amounts is not None:
        link = "identity" if np.isclose(shap[0].sum(), amounts[0, 0], 1e-3, 1e-4) else "log"
    return Parts(shap[:, :-1] @ asked.onto, float(shap[0, -1]), link)


@dataclass(frozen=True)
class Nodes:
    """Of all the trees together."""

    parents: np.ndarray  # -1 for a root
    features: np.ndarray  # on which each splits
    leaves: np.ndarray  # the places of those that do not
    values: np.ndarray  # per leaf
    weights: np.ndarray


def along_paths(nodes: Nodes, onto: Any) -> tuple[Callable[[np.ndarray], np.ndarray], float]:
    """Each split is credited with the change in the mean below it (Saabas, 2014).

    Gives a function from each row's leaves to its parts, and the base. Exact SHAP values of such
    trees take tens of times as long as predicting.
    """
    steps, size = [(np.arange(len(nodes.leaves)), nodes.leaves)], len(nodes.parents)
    while (inner := nodes.parents[steps[-1][1]] >= 0).any():
        steps.append((steps[-1][0][inner], nodes.parents[steps[-1][1][inner]]))
    leaf, node = map(np.concatenate, zip(*steps, strict=True))
    weights = nodes.weights[leaf]
    means = np.bincount(node, weights * nodes.values[leaf], size) / np.bincount(node, weights, size)
    leaf, node = (each[nodes.parents[node] >= 0] for each in (leaf, node))
    above, shape = nodes.parents[node], (len(nodes.leaves), onto.shape[0])
    table = (
        sparse.csr_array((means[node] - means[above], (leaf, nodes.features[above])), shape) @ onto
    )
    table = table.toarray() if np.prod(table.shape) <= _DENSE_CELLS else table

    def parts(reached: np.ndarray) -> np.ndarray:
        starts = np.arange(len(reached) + 1) * reached.shape[1]
        found = (
            sparse.csr_array(
                (np.ones(reached.size), reached.ravel(), starts), (len(reached), shape[0])
            )
            @ table
        )
        return np.asarray(found.toarray() if sparse.issparse(found) else found)

    return parts, float(means[nodes.parents < 0].sum())
