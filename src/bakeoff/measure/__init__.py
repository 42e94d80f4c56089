"""Metrics and thresholds: how good a set of scores is."""
