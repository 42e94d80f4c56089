"""The pipelines, wired to the datasets of whichever project runs them."""

from kedro.pipeline import Pipeline

from bakeoff.pipelines import data_processing, model_comparison, reporting, scoring, tuning
from bakeoff.pipelines.wiring import RECIPE, without_inputs

STAGES = {
    "data_processing": data_processing,
    "model_comparison": model_comparison,
    "tuning": tuning,
    "reporting": reporting,
}


def training_pipeline(
    table: str, namespace: str | None = None, *, test: str | None = None, facts: str | None = None
) -> Pipeline:
    """Train on the dataset `table`, by the recipe in `params:<namespace>`.

    Gives `<namespace>.model`, `.summary`, `.leaderboard`, `.html_report` and each stage's datasets.
    `test` names a dataset of held-out rows. With no namespace the recipe is `params:recipe`.
    `facts` names the run's id and place, which bakeoff's own project has from its study's folder.
    """
    stages = Pipeline([stage.create_pipeline() for stage in STAGES.values()])
    stages += Pipeline([]) if facts else data_processing.create_start()
    stages = stages if test else without_inputs(stages, "test_source")
    inputs = {"source": table, "test_source": test, "run_facts": facts}
    return Pipeline(
        stages,
        inputs={ours: theirs for ours, theirs in inputs.items() if theirs},
        parameters={RECIPE: f"params:{namespace}"} if namespace else None,
        namespace=namespace,
    )


def scoring_pipeline(
    table: str, namespace: str | None = None, *, request: str | None = None, **settings: object
) -> Pipeline:
    """Score the dataset `table` with `<namespace>.model`.

    Gives `<namespace>.predictions` and `.batch_report`. The keywords are those of a recipe's
    `scoring` section, such as `explain=True`. `request` names a dataset that holds such settings
    and a file to stream to, as in bakeoff's own project.
    """
    stage = scoring.create_pipeline(**settings)
    stage = stage if request else without_inputs(stage, "scoring_request")
    inputs = {"batch": table} | ({"scoring_request": request} if request else {})
    return Pipeline(stage, inputs=inputs, namespace=namespace)
