"""A forest as arrays of its nodes, which scikit-learn's own trees walk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bakeoff.bundle import Array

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

    @cached_property
    def _trees(self) -> list[Any]:
        """Rebuilt field by field, so that the stored arrays owe nothing to its memory layout.

        treelite's predictor gave the same numbers, but took 7 to 10 times as long.
        """
        from sklearn.tree._tree import NODE_DTYPE, Tree

        starts, splits = self._starts, self.left > 0
        own = np.arange(len(splits)) - np.repeat(starts, self.sizes)
        nodes = np.zeros(len(splits), NODE_DTYPE)
        nodes["left_child"] = np.where(splits, own + self.left, -1)
        nodes["right_child"] = np.where(splits, own + self.right, -1)
        nodes["feature"][splits], nodes["threshold"][splits] = self.feature, self.cut
        trees = []
        for part in np.split(nodes, starts[1:]):
            tree = Tree(int(self.feature.max(initial=0)) + 1, np.ones(1, dtype=np.intp), 1)
            state = {"nodes": part, "values": np.zeros((len(part), 1, 1))}
            tree.__setstate__(state | {"max_depth": len(part), "node_count": len(part)})
            trees.append(tree)
        return trees

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _leaf(self) -> np.ndarray:
        """Each node's number among the leaves."""
        return np.cumsum(self.left == 0) - 1

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(rows, dtype=np.float32)
        if len(rows) <= _FEW_ROWS:
            nodes = np.array([tree.apply(rows) for tree in self._trees]) + self._starts[:, None]
            return np.asarray(self.shares[self._leaf[nodes]].sum(axis=0) / len(self.sizes))
        total = np.zeros((len(rows), self.shares.shape[1]))
        for tree, start in zip(self._trees, self._starts, strict=True):
            total += self.shares.take(self._leaf[start:].take(tree.apply(rows)), axis=0)
        return total / len(self.sizes)


def forest_of(trees: list[Any]) -> Forest:
    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    own = np.concatenate([np.arange(tree.node_count) for tree in trees])
    splits = joined("children_left") >= 0
    left, right = (
        np.where(splits, joined(f"children_{side}") - own, 0).astype(np.int32)
        for side in ("left", "right")
    )
    # Rows are compared in single precision, so the cut at or below the exact one parts them alike.
    exact = joined("threshold")[splits]
    cut = exact.astype(np.float32)
    cut = np.where(cut > exact, np.nextafter(cut, np.float32(-np.inf)), cut)
    sizes, feature = np.array([tree.node_count for tree in trees]), joined("feature")[splits]
    return Forest(sizes, left, right, feature.astype(np.int32), cut, joined("value")[~splits, 0])
