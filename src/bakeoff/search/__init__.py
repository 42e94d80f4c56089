"""Candidates times folds give out-of-fold predictions; all else follows from those."""
