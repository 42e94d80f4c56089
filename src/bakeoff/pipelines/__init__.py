"""Thin Kedro nodes over the library."""
