import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.bundle import jsonable
from bakeoff.decision.choice import Choice
from bakeoff.decision.drivers import Drivers
from bakeoff.decision.evidence import Evidence
from bakeoff.decision.final import Assessment, Final
from bakeoff.decision.held_out import Side
from bakeoff.decision.segments import find_segments
from bakeoff.decision.summary import SegmentRecord, Summary, cut_of
from bakeoff.model.wrapper import TableModel
from bakeoff.recipe import Recipe
from bakeoff.report import page, tables
from bakeoff.report.facts import RunFacts
from bakeoff.report.summary import Extras, summarise
from bakeoff.search.clock import Clock
from bakeoff.search.compare import SearchResult
from bakeoff.table.derive import Timeline
from bakeoff.table.names import find_columns
from bakeoff.task.observations import Observations


def fit_and_test(
    choice: Choice,
    chosen_predictions: pd.DataFrame,
    train_features: pd.DataFrame,
    train_observations: Observations,
    train_marks: pd.DataFrame,
    test_features: pd.DataFrame,
    test_observations: Observations,
    test_marks: pd.DataFrame,
    audit: Audit,
    timeline: Timeline,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[TableModel, Assessment, pd.DataFrame, Drivers]:
    clock = Clock(run_facts.started, recipe.run.budget)
    final = Final(
        run_facts.id, clock, audit, audit.schema(timeline), choice, recipe, run_facts.attempts
    )
    train = Side(train_features, train_observations, train_marks["mark"].to_numpy())
    test = Side(test_features, test_observations, test_marks["mark"].to_numpy())
    model, assessment, predictions, drivers = final.fit_and_test(train, test, chosen_predictions)
    return TableModel.of(model), assessment, predictions, drivers


def review_segments(
    test_rows: pd.DataFrame,
    test_predictions: pd.DataFrame,
    audit: Audit,
    choice: Choice,
    recipe: Recipe,
) -> list[SegmentRecord]:
    names = list(dict.fromkeys(find_columns(recipe.report.segments, test_rows.columns)))
    if not (names and len(test_rows)):
        return []
    cut, clusters = (
        choice.designs[0].rule.threshold,
        Observations.from_frame(test_predictions).clusters(),
    )
    evidence = Evidence.read(test_predictions, audit.task, cut, recipe.goal.prevalence)
    return list(
        jsonable(find_segments(test_rows[names], evidence, clusters, audit.reading.notation))
    )


def summarise_run(
    run_facts: RunFacts,
    audit: Audit,
    compared: SearchResult,
    tuned: SearchResult,
    choice: Choice,
    assessment: Assessment,
    segments: list[SegmentRecord],
    recipe: Recipe,
) -> tuple[Summary, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    summary = summarise(
        run_facts,
        audit,
        choice,
        assessment,
        Extras(tuned.trials, segments, compared.constraint_cost),
        recipe,
    )
    metrics = tables.metrics_table(summary, choice.metrics)
    return summary, tables.leaderboard_table(summary), metrics, tables.ranks_table(metrics)


def _evidence(predictions: pd.DataFrame, summary: Summary, audit: Audit) -> Evidence:
    return Evidence.read(predictions, audit.task, cut_of(summary), summary["prevalence"])


def draw_plots(
    summary: Summary, audit: Audit, fold_scores: pd.DataFrame, test_predictions: pd.DataFrame
) -> dict[str, bytes]:
    from bakeoff.report import plots  # scoring should not pay for importing matplotlib

    return plots.draw_plots(summary, fold_scores, _evidence(test_predictions, summary, audit))


def report_search(summary: Summary, metrics_table: pd.DataFrame, **plots: bytes) -> str:
    return page.search_section(summary, metrics_table, plots)


def report_model(
    summary: Summary, audit: Audit, test_predictions: pd.DataFrame, **plots: bytes
) -> str:
    return page.model_section(summary, _evidence(test_predictions, summary, audit), plots)


def write_report(
    summary: Summary,
    run_facts: RunFacts,
    audit: Audit,
    drivers: Drivers,
    search_section: str,
    model_section: str,
    recipe: Recipe,
) -> str:
    sections = {"models": search_section, "performance": model_section}
    return page.whole_page(summary, run_facts, recipe.seed, audit, drivers, sections)
