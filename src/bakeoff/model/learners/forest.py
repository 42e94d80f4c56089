"""A forest as arrays of its nodes, which scikit-learn's own trees walk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from bakeoff.bundle import Array
from bakeoff.model.learners.parts import Asked, Explainer, Nodes, Parts, along_paths

_FEW_ROWS = 64  # up to here, one look-up for all trees is quicker than one per tree


@dataclass(frozen=True, eq=False)
class Forest:
    sizes: Array  # nodes per tree
    # Per node, how far on its children are; 0 for a leaf. A row goes left if at most the cut.
    left: Array
    right: Array
    # Per node that splits:
    feature: Array
    cut: Array
    shares: Array  # leaves by classes
    form: Literal["forest"] = "forest"
    alike: Array | None = None  # per leaf, its row of `shares`, if leaves that are alike share one
    counts: Array | None = None  # per leaf, its training rows

    @cached_property
    def _trees(self) -> list[Any]:
        """Rebuilt field by field, so that the stored arrays owe nothing to its memory layout.

        treelite's predictor gave the same numbers, but took 7 to 10 times as long.
        """
        from sklearn.tree import DecisionTreeRegressor

        kind, _, fitted = DecisionTreeRegressor().fit([[0]], [0]).tree_.__reduce__()
        starts, splits = self._starts, self.left > 0
        own = np.arange(len(splits)) - np.repeat(starts, self.sizes)
        nodes = np.zeros(len(splits), fitted["nodes"].dtype)
        nodes["left_child"] = np.where(splits, own + self.left, -1)
        nodes["right_child"] = np.where(splits, own + self.right, -1)
        nodes["feature"][splits], nodes["threshold"][splits] = self.feature, self.cut
        trees = []
        for part in np.split(nodes, starts[1:]):
            tree = kind(int(self.feature.max(initial=0)) + 1, np.ones(1, dtype=np.intp), 1)
            state = {"nodes": part, "values": np.zeros((len(part), 1, 1))}
            tree.__setstate__(state | {"max_depth": len(part), "node_count": len(part)})
            trees.append(tree)
        return trees

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _leaf(self) -> np.ndarray:
        """Each leaf's row of `shares`, by node."""
        numbers = np.cumsum(self.left == 0) - 1
        return numbers if self.alike is None else self.alike[numbers]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(rows, dtype=np.float32)
        if len(rows) <= _FEW_ROWS:
            nodes = np.array([tree.apply(rows) for tree in self._trees]) + self._starts[:, None]
            return np.asarray(self.shares[self._leaf[nodes]].sum(axis=0) / len(self.sizes))
        total = np.zeros((len(rows), self.shares.shape[1]))
        for tree, start in zip(self._trees, self._starts, strict=True):
            total += self.shares.take(self._leaf[start:].take(tree.apply(rows)), axis=0)
        return total / len(self.sizes)

    def explainer(self, asked: Asked) -> Explainer:
        inner, leaves = np.flatnonzero(self.left), np.flatnonzero(self.left == 0)
        parents, features = np.full((2, len(self.left)), -1)
        parents[inner + self.left[inner]] = parents[inner + self.right[inner]] = inner
        features[inner], numbers = self.feature, np.cumsum(self.left == 0) - 1
        values = self.shares[self._leaf[leaves], -1 if asked.output is None else asked.output]
        counts = np.ones(len(leaves)) if self.counts is None else self.counts
        of_leaves, base = along_paths(
            Nodes(parents, features, leaves, values / len(self.sizes), counts), asked.onto
        )

        def parts(rows: np.ndarray) -> Parts:
            rows = np.ascontiguousarray(rows, dtype=np.float32)
            nodes = np.column_stack([tree.apply(rows) for tree in self._trees]) + self._starts
            return Parts(of_leaves(numbers[nodes]), base, "identity")

        return parts


def _small(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _distinct(leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different leaves, and each one's place among them. Most hold a single class or row."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(leaves, copy=False), index=False)
    _, first, alike = np.unique(hashes, return_index=True, return_inverse=True)
    return leaves[first], _small(alike)


def forest_of(trees: list[Any]) -> Forest:
    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    own = np.concatenate([np.arange(tree.node_count) for tree in trees])
    splits = joined("children_left") >= 0
    left, right = (
        _small(np.where(splits, joined(f"children_{side}") - own, 0)) for side in ("left", "right")
    )
    # Rows are compared in single precision, so the cut at or below the exact one parts them alike.
    exact = joined("threshold")[splits]
    cut = exact.astype(np.float32)
    cut = np.where(cut > exact, np.nextafter(cut, np.float32(-np.inf)), cut)
    sizes, feature = np.array([tree.node_count for tree in trees]), joined("feature")[splits]
    shares, alike = _distinct(np.concatenate([t.value[t.children_left < 0, 0] for t in trees]))
    counts = _small(np.ceil(joined("weighted_n_node_samples")[~splits]).clip(1).astype(int))
    return Forest(sizes, left, right, _small(feature), cut, shares, alike=alike, counts=counts)
