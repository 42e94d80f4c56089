"""The session of `kedro run`, which ends as the command does."""

import json
import signal
from typing import Any

from kedro.framework.session import KedroSession

from bakeoff import terminal
from bakeoff.errors import NotLiveError
from bakeoff.recipe.secrets import scrubbed
from bakeoff.report.facts import new_run_id
from bakeoff.runs.failures import guarded, leave
from bakeoff.runs.hooks import RunHooks
from bakeoff.runs.scoring import Scoring
from bakeoff.runs.stored import StoredRun
from bakeoff.runs.training import Training


class StudySession(KedroSession):
    def __init__(self, session_id: str, **arguments: Any) -> None:
        super().__init__(new_run_id(), **arguments)

    @property
    def _hooks(self) -> RunHooks | None:
        hooks: RunHooks | None = self._hook_manager.get_plugin("bakeoff-run")
        return hooks

    def _secrets(self) -> list[Any]:
        return self._hooks.study.secrets() if self._hooks else []

    def _close_run(self) -> None:
        if self._hooks and self._hooks.run:
            self._hooks.run.close()

    def run(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        try:
            with guarded(self._secrets, self._close_run):
                outputs = super().run(*arguments, **options)
        except KeyboardInterrupt:
            leave(signal.SIGINT)
        except Exception:
            self._scrub_events()
            raise
        self._show()
        return outputs

    def _scrub_events(self) -> None:
        """kedro-viz keeps a failure's traceback for its Workflow tab."""
        path, secrets = self._project_path / ".viz" / "kedro_pipeline_events.json", self._secrets()
        if path.exists():
            events = json.loads(path.read_bytes())
            for event in events:
                event |= {
                    k: scrubbed(event[k], secrets) for k in {"error", "traceback"} & set(event)
                }
            path.write_text(json.dumps(events, indent=2))

    def _show(self) -> None:
        run = self._hooks.run if self._hooks else None
        if isinstance(run, Scoring):
            terminal.show_batch(run.report, run.out)
        if not isinstance(run, Training):
            return
        folder = run.study.folder
        if tested := [manifest for manifest in folder.tested() if manifest.run == run.id]:
            summary = StoredRun(folder, tested[0]).summary
            terminal.show_run(summary)
            if run.study.recipe.ship.require_live and not summary["promotion"]["promoted"]:
                raise NotLiveError(summary)
        else:
            terminal.say(f"Stored in {folder.path} as run {run.id}. The live model is unchanged.")
