"""Thin Kedro nodes over the library. They need no hook, context or catalog entry of ours."""

from bakeoff.pipelines.factories import scoring_pipeline, training_pipeline

__all__ = ["scoring_pipeline", "training_pipeline"]
