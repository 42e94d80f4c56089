from bakeoff.pipelines.data_processing.pipeline import create_pipeline, create_start

__all__ = ["create_pipeline", "create_start"]
