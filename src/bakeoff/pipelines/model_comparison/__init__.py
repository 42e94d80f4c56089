from bakeoff.pipelines.model_comparison.pipeline import create_pipeline

__all__ = ["create_pipeline"]
