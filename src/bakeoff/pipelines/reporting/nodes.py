import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.decision.choice import Choice
from bakeoff.decision.drivers import Drivers
from bakeoff.decision.evidence import Evidence
from bakeoff.decision.final import Assessment, Final, Side
from bakeoff.decision.summary import Summary, cut_of
from bakeoff.model.wrapper import TableModel
from bakeoff.recipe import Recipe
from bakeoff.report import page, tables
from bakeoff.report.facts import RunFacts
from bakeoff.report.summary import summarise
from bakeoff.search.clock import Clock
from bakeoff.search.compare import SearchResult
from bakeoff.table.derive import Timeline
from bakeoff.task.observations import Observations


def fit_and_test(
    choice: Choice,
    chosen_predictions: pd.DataFrame,
    train_features: pd.DataFrame,
    train_observations: Observations,
    test_features: pd.DataFrame,
    test_observations: Observations,
    audit: Audit,
    timeline: Timeline,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[TableModel, Assessment, pd.DataFrame, Drivers]:
    clock = Clock(run_facts.started, recipe.run.budget)
    final = Final(run_facts.id, clock, audit, audit.schema(timeline), choice, recipe)
    train, test = Side(train_features, train_observations), Side(test_features, test_observations)
    model, assessment, predictions, drivers = final.fit_and_test(train, test, chosen_predictions)
    return TableModel.of(model), assessment, predictions, drivers


def summarise_run(
    run_facts: RunFacts,
    audit: Audit,
    tuned: SearchResult,
    choice: Choice,
    assessment: Assessment,
    recipe: Recipe,
) -> tuple[Summary, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    summary = summarise(run_facts, audit, tuned.trials, choice, assessment, recipe)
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
