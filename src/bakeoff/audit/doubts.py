"""The audit's questions. Each comes from an experiment on the training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from bakeoff.audit.crossing import Crossing
from bakeoff.audit.experiment import Bench
from bakeoff.audit.formulas import find_formulas
from bakeoff.audit.giveaways import splits_at_zero
from bakeoff.audit.leaks import find_leaks
from bakeoff.audit.oversampling import find_oversampling
from bakeoff.audit.rows import Problem
from bakeoff.audit.telltales import find_telltales
from bakeoff.findings import Finding
from bakeoff.recipe import Recipe
from bakeoff.table.names import find_columns
from bakeoff.table.values.columns import Column
from bakeoff.task.classes import Classes
from bakeoff.task.observations import Observations


@dataclass(frozen=True)
class Evidence:
    typed: pd.DataFrame
    features: list[Column]
    bystanders: list[Column]  # no features, but they may name an entity or a time
    alone: Mapping[str, float]
    known: Observations


def find_doubts(
    evidence: Evidence, problem: Problem, recipe: Recipe, names: list[str]
) -> Iterator[Finding | None]:
    typed, known, alone, split = evidence.typed, evidence.known, evidence.alone, recipe.split
    strongest = sorted(evidence.features, key=lambda column: -alone[column.name])
    bench, target = Bench.draw(typed, strongest, known, known.unit), problem.task.target
    labels = target.labels if isinstance(target, Classes) else ["zero", "not zero"]
    made_up = None
    if not split.real_rows and bench.amounts is None:
        yield (made_up := find_oversampling(bench, known, labels))
    mixed = find_columns(split.mix, names)
    columns = [c for c in (*strongest, *evidence.bystanders) if c.name not in mixed]

    def relatives(crossing: Crossing) -> list[Finding]:
        related = entity = None
        if problem.relatives and not made_up:
            related = crossing.related_rows(problem.relatives)
        free = known.group is None and known.time is None and split.related != "mixed"
        if free and not (related and related.columns):
            entity = crossing.entity(columns, plain_only=bool(related))
        twice = entity and related and entity.check == related.check
        return list(filter(None, [entity, None if twice else related]))

    crossing = Crossing(
        bench, typed, known, bool(problem.relatives and not problem.relatives.faint)
    )
    found = relatives(crossing)
    # An entity is known in time, and so is a column that is kept by name or made from earlier rows.
    kept = [*find_columns(recipe.columns.keep, names), *problem.roles.lagged]
    kept += [name for finding in found for name in finding.columns] + mixed
    signs = bench.amounts is None or splits_at_zero(bench.labels, bench.amounts)
    leaks = list(filter(None, [find_telltales(bench, kept, labels)])) if signs else []
    doubted = [name for leak in leaks for name in leak.columns]
    if bench.amounts is None:
        leaks += find_leaks(bench, alone, kept, doubted)
    else:
        leaks += find_formulas(bench, [*kept, *doubted])
    # A leak would carry the score on any split, and so hide what else flatters it.
    if leaked := {name for leak in leaks for name in leak.columns}:
        columns = [column for column in columns if column.name not in leaked]
        rest = [column for column in strongest if column.name not in leaked]
        crossing = replace(crossing, bench=replace(bench, columns=rest))
        found = found or relatives(crossing)
    yield from (*leaks, *found)
    if known.time is None:
        yield crossing.time(columns, alone)


def still_open(findings: list[Finding], recipe: Recipe) -> Iterator[Finding]:
    """The audit's findings under the later stages' settings, which it does not read."""
    for finding in findings:
        if finding.check == "memory" and recipe.folds.is_literal(recipe.split):
            message = (
                "Will the model score new cases? The stated folds part related rows, so the "
                "leaderboard and the threshold reward remembering them. If so, run again with "
                "--related together (or --group and a column that names the case) or, if not, "
                "with --related mixed"
            )
            yield Finding("repeated_entity", [], message)
        elif finding.check != "copied" or recipe.goal.prevalence is None:
            yield finding
