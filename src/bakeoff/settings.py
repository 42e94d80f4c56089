"""Kedro's project settings."""

import os

from bakeoff.runs.context import StudyContext
from bakeoff.runs.session import StudySession

os.environ.setdefault("KEDRO_DISABLE_TELEMETRY", "true")

SESSION_CLASS = StudySession
CONTEXT_CLASS = StudyContext
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "studies/sample",
    "merge_strategy": {"parameters": "soft"},
}
