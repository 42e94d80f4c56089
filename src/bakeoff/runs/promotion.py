"""Finish a run: under the folder's lock, decide whether its model takes over from the live one."""

import json
from dataclasses import replace

import numpy as np

from bakeoff.decision.evidence import probabilities_in
from bakeoff.decision.intervals import Bootstrap, Forecast, clearly_worse
from bakeoff.decision.status import MEANINGS, new_questions
from bakeoff.decision.summary import Promotion, cut_of
from bakeoff.errors import InputError, listing
from bakeoff.files import write_whole
from bakeoff.findings import CHECKS
from bakeoff.runs.folder import Folder, Manifest, now
from bakeoff.runs.replay import Replay
from bakeoff.runs.stored import StoredRun
from bakeoff.runs.suspicion import suspicions
from bakeoff.search.pool import one_quiet_thread
from bakeoff.task.kinds import name_of
from bakeoff.task.metrics import METRICS

FEWEST_ROWS = 100
FEWEST_OF_A_CLASS = 10
# From a 95% interval to a 99% one. The test is made every night, and at 95% chance alone would
# hold back a sound run about once a month.
_WIDER = (2.576 / 1.960 - 1) / 2

Ruling = tuple[bool, str]  # whether the new run goes live, and why


def finish(folder: Folder, draft: Manifest) -> None:
    """Write the manifest, by which the run exists. One with a result learns its fate first."""
    with folder.lock(), one_quiet_thread():
        if draft.result:
            new, live = StoredRun(folder, draft), folder.live()
            promoted, reason = _judge(new, StoredRun(folder, live) if live else None)
            stays = live.run if live else None
            promotion = Promotion(
                promoted=promoted, live=draft.run if promoted else stays, reason=reason
            )
            summary = json.dumps({**new.summary, "promotion": promotion}, indent=1)
            write_whole(folder.path / draft.files["summary"], summary.encode())
            draft = replace(draft, result=draft.result | {"promoted": promoted})
        folder.finish(replace(draft, finished=now()))


def _model_of(manifest: Manifest) -> tuple[str, bool]:
    return manifest.files["choice"], manifest.recipe.get("ship", {}).get("refit", False)


def _judge(new: StoredRun, live: StoredRun | None) -> Ruling:
    policy = new.recipe.ship.promote
    if policy == "never":
        return False, "promote is set to never"
    for earlier in new.folder.tested():
        if _model_of(earlier) == _model_of(new.manifest):
            return False, f"it only reports again on the model of run {earlier.run}"
    if live is None:
        return True, "no run was live yet"
    if policy == "always":
        return True, "promote is set to always"
    sound, why = _soundness(new, live)
    if not sound:
        return False, why
    try:
        _ = live.model
    except InputError:  # a pickle from other library versions, or damaged files
        return True, f"{why}, and the model of run {live.id} cannot be loaded"
    if name_of(new.task) != name_of(live.task):
        return True, f"{why}, and run {live.id} took the target otherwise, so is no yardstick"
    replay = Replay(new, live)
    try:
        suspicion = next(suspicions(replay), None)
    except InputError as error:
        suspicion = f"the live model cannot read it ({error.message.rstrip('.')})"
    if suspicion:
        return False, f"the table looks broken: {suspicion}"
    return _comparison(replay, why) if policy == "if-better" else (True, why)


def _soundness(new: StoredRun, live: StoredRun) -> Ruling:
    if new.status != "settle_first":
        return new.status == "ship", MEANINGS[new.status]
    fresh = new_questions(new.findings, live.questions)
    if not fresh:
        return True, f"its only open questions are those that run {live.id} has too"
    about = f" ({listing(fresh[0].columns)})" if fresh[0].columns else ""
    return False, f"it has a new question to settle first: {CHECKS[fresh[0].check].lower()}{about}"


def _comparison(replay: Replay, sound: str) -> Ruling:
    """On held-out rows that are new to both models, or else by what each run promised."""
    new, live, goal = replay.new, replay.live, replay.new.task.completed(replay.new.recipe.goal)
    metric, old, task = METRICS[goal.metric], live.task, new.task
    same_positive = old.judged(np.arange(old.outputs)) == task.judged(np.arange(task.outputs))
    if getattr(old.target, "keys", None) != getattr(task.target, "keys", None) or not same_positive:
        return True, f"{sound}, and run {live.id} has other classes, so is no yardstick"
    trained = new.summary["rows"]["train"]
    rows = np.flatnonzero((replay.places >= trained) & replay.untrained)
    known = replay.known.take(rows)
    second = np.sort(np.bincount(known.label, minlength=2))[-2]
    if len(rows) >= FEWEST_ROWS and second >= FEWEST_OF_A_CLASS:
        held_out = probabilities_in(new.load("test_predictions"))[replay.places[rows] - trained]
        ours = Forecast(held_out, cut_of(new.summary))
        bootstrap = Bootstrap(known.truth(task, goal.prevalence), known.clusters())
        theirs = replay.forecast(rows, without=replay.given_up)
        low, high = bootstrap.lead([ours, theirs], metric, metric.sign)
        low, high = low - _WIDER * (high - low), high + _WIDER * (high - low)
        without = f" without {listing(replay.given_up)}" if replay.given_up else ""
        return high >= 0, (
            f"it is {'not ' if high >= 0 else ''}clearly worse than run {live.id}{without} on "
            f"{len(rows):,} rows that neither was trained on "
            f"(99% interval of its lead in {metric.label}: {low:+.3f} to {high:+.3f})"
        )
    few, figure = (
        "too few rows are new to both models, and",
        (new.summary["test"] or {})[goal.metric],
    )
    promised = (replay.promise or {}).get(goal.metric)
    same_goal = goal == old.completed(live.recipe.goal) or goal.metric == task.usual_metric
    if not (promised and same_goal) or None in (promised["value"], figure["value"]):
        return True, f"{sound}; {few} the score of run {live.id} is no yardstick for it"
    short = clearly_worse(figure, promised, goal.metric)
    return not short, (
        f"{few} it is {'' if short else 'not '}clearly short of the {metric.label} of run "
        f"{live.id} ({figure['value']:.3f} against {promised['value']:.3f})"
    )
