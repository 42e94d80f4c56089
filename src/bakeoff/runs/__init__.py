"""Kedro glue: a run is all or nothing for whoever reads its folder."""
