"""A scoring: one finished run's model, and a place for the predictions."""

import contextlib
import json
import logging
import os
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet
from kedro.io import CatalogProtocol, MemoryDataset

from bakeoff.access import ANYONE, OWNER, access_of
from bakeoff.batch.issued import ID
from bakeoff.batch.performance import chance_of, terms_of
from bakeoff.batch.score import ScoringRequest
from bakeoff.batch.terms import Terms
from bakeoff.batch.write import Destination
from bakeoff.bundle import adapter, jsonable
from bakeoff.errors import InputError
from bakeoff.files import write_anew
from bakeoff.runs import ledger
from bakeoff.runs.folder import now
from bakeoff.runs.history import write_history
from bakeoff.runs.readers import readers_of
from bakeoff.runs.remote import UploadDataset, check_destination
from bakeoff.runs.run import Run, give
from bakeoff.runs.stored import StoredRun
from bakeoff.table.read.places import origin_name
from bakeoff.urls import is_url

log = logging.getLogger(__name__)


class Scoring(Run):
    report: dict[str, Any]
    run: StoredRun
    record: Destination | None = None

    def finish(self, catalog: CatalogProtocol) -> None:
        self.report = catalog.load("batch_report")
        if self.record:
            facts = json.dumps(jsonable(self._facts(self.record.path)), indent=1).encode()
            write_anew(self.record.path.with_name(ledger.FACTS), facts, self.access)
            write_history(self.study.folder)

    def _facts(self, issued: Path) -> dict[str, Any]:
        """All that judging the batch takes, so that its run may be pruned meanwhile."""
        model, report = self.run.remembering, self.report
        assert model.card is not None
        kept, profile = (
            pyarrow.parquet.read_metadata(issued) if issued.exists() else None,
            model.card.profile,
        )
        orders: list[str | None] = [self.study.recipe.scoring.dates]
        orders += [column.dates for column in model.schema.timeline.columns.values()]
        terms = adapter(Terms).dump_python(terms_of(model, profile))
        return {key: report[key] for key in ("run", "findings")} | {
            **terms,
            "table": origin_name(path)
            if (path := self.study.batch.path) and not self.study.frames
            else "(no file)",
            "scored": now(),
            "rows": kept.num_rows if kept else report["rows"],
            "ids": [
                n.removeprefix(ID) for n in (kept.schema.names if kept else []) if n.startswith(ID)
            ],
            "top": bool(kept and kept.num_rows < report["rows"]),
            "metric": profile.metric,
            "promised": profile.promised or {},
            "time": self.run.recipe.split.time,
            "dates": next(filter(None, orders), None),
            "chance": chance_of(model),
        }

    def close(self) -> None:
        """A scoring that issued nothing leaves no record."""
        if self.record and not self.record.path.with_name(ledger.FACTS).exists():
            with contextlib.suppress(OSError):
                self.record.path.unlink(missing_ok=True)
                self.record.path.parent.rmdir()

    @property
    def out(self) -> str:
        return self.study.recipe.scoring.out or (
            str(self.path("predictions")) if self.study.has("predictions") else "its dataset"
        )

    def _provide(self, catalog: CatalogProtocol) -> None:
        study, folder, settings = self.study, self.study.folder, self.study.recipe.scoring
        run = self.run = StoredRun(folder, folder.find(settings.run))
        self._read_from(run, catalog)
        from_file = "batch" in self.pipeline.inputs() and "batch" not in study.frames
        if from_file and study.entries.get("batch", {}).get("location", "") is None:
            raise InputError(
                "There is no table to score. Set scoring.path, or name the pipeline that outputs "
                "batch as well: --pipelines NAME,scoring."
            )
        self.access = readers_of(study.batch, folder.path) if from_file else OWNER
        self.access &= access_of(run.path("model"), folder.path)
        self.writes.discard("predictions")  # they have permissions of their own
        destination = None
        if study.in_memory:
            catalog["predictions"] = MemoryDataset(copy_mode="assign")
        elif study.has("predictions"):
            destination = self._destination(catalog, run)
        if not os.access(folder.path, os.W_OK):
            catalog["batch_report"] = MemoryDataset()
            self.writes.discard("batch_report")
            if settings.record:
                log.warning(f"{folder.path} is read-only, so no record is kept for late labels.")
        elif settings.record and "batch_report" in self.pipeline.all_outputs():
            self.access.make_folder(home := ledger.home_of(folder, self.id))
            self.record = Destination(home / ledger.ISSUED, self.access)
        give(
            catalog,
            scoring_request=ScoringRequest(settings, destination, study.in_memory, self.record),
        )

    def _destination(self, catalog: CatalogProtocol, run: StoredRun) -> Destination:
        batch, table = self.study.entries.get("batch", {}), run.recipe.table
        source = batch.get("location") or batch.get("filepath") or ""
        trained_on = [table.path, table.test, (table.dataset or {}).get("filepath")]
        check_destination(self.out, [source, *trained_on])
        if is_url(self.out):
            catalog["predictions"] = UploadDataset(self.out)
            name = "predictions" + Path(self.out.split("?")[0]).suffix
            return Destination(Path(tempfile.gettempdir(), name), OWNER)
        out, local = Path(self.out), source and not is_url(source) and Path(source).exists()
        return Destination(out, access_of(Path(source), out) if local else ANYONE)
