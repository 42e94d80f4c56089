"""What a reviewer asks first, in words: the split, the rule, the gains and the blend."""

from bakeoff.audit.columns import Audit
from bakeoff.decision.summary import Summary
from bakeoff.decision.verdict import show_figure
from bakeoff.errors import count, listing, number, quote
from bakeoff.model.design import Design
from bakeoff.recipe import Amount, Goal, Recipe, Split
from bakeoff.task.metrics import METRICS
from bakeoff.task.threshold import objective

_GAP, _GAP_SHARE = 0.04, 0.1  # between the folds' figure and the held-out one; the share, in units
_FEW = 15  # held-out rows of a class


def _split(summary: Summary, audit: Audit, split: Split) -> str:
    rows = summary["rows"]
    if not rows["test"]:
        return f"All {rows['train']:,} rows were trained on, and none held out."
    which = "drawn at random" if split.shuffle is not False else "the table's last"
    if audit.reading.given_rows:
        which = "from your test file"
    elif split.time:
        which = f"the latest by {quote(split.time)}"
    checks = [f["message"] for f in summary["findings"] if f["check"] == "repeated_rows"]
    apart = " Related rows stayed together." if any("stay on one side" in m for m in checks) else ""
    apart = f" No {quote(split.group)} is on both sides." if split.group else apart
    return f"{rows['train']:,} rows for training and {rows['test']:,} held out, {which}.{apart}"


def _rule(summary: Summary, audit: Audit, goal: Goal) -> str:
    if summary["task"] == "regression":
        return f"Predict {quote(summary['target'])}, with a 90% range."
    if summary["task"] == "multiclass":
        return "Predict the likeliest class."
    if "least_gain" in summary:
        within = (
            f", which fills at most {100 * goal.capacity:g}% of the rows" if goal.capacity else ""
        )
        least = summary["least_gain"]
        return f"Flag a row if acting on it is expected to gain over {least:.3g}{within}."
    best = goal.metric if audit.task.decides_for_own else objective(goal)
    aim = f"give the best {METRICS[best].label}"
    limits = {"min_precision": "reach a precision of {}", "min_recall": "reach a recall of {}"}
    for key in goal.stated(*(limits := limits | {"capacity": "flag at most {} of the rows"})):
        aim = limits[key].format(f"{100 * getattr(goal, key):g}%") + ", with the most gain" * bool(
            goal.gain
        )
    why = (
        "You stated that cut."
        if goal.threshold is not None
        else f"The folds chose that cut to {aim}."
    )
    positive, cut = quote(summary["positive"]), summary["threshold"]
    return f"Flag a row if its probability of {positive} is above {cut:.3g}. {why}"


def _worth(worth: float | Amount) -> str:
    if not isinstance(worth, Amount):
        return f"{worth:+g}"
    times = "" if worth.times == 1 else f"{worth.times:g} times "
    return f"{times}{quote(worth.column)}" + (f" {worth.plus:+g}" if worth.plus else "")


def _gains(goal: Goal) -> str:
    names = {
        "tp": "a right flag",
        "fp": "a wrong flag",
        "fn": "a missed case",
        "tn": "a right pass",
    }
    stated = [
        f"{_worth(worth)} for {names[outcome]}" for outcome, worth in goal.gain or () if worth
    ]
    return (
        f"{', '.join(stated)}{', and 0 otherwise' * (len(stated) < len(names))}."
        if stated
        else "None were stated, so no figure is in money."
    )


def _blend(design: Design) -> str:
    assert design.blend is not None
    parts = sorted(
        zip(design.blend.weights, (c.name for c in design.candidates), strict=True), reverse=True
    )
    return (
        ", ".join(f"{weight / sum(design.blend.weights):.0%} {name}" for weight, name in parts)
        + "."
    )


def _monotone(summary: Summary) -> str:
    monotone = summary["monotone"]
    stated = monotone["columns"]
    by_way = {way: [name for name in stated if stated[name] == way] for way in ("up", "down")}
    verbs = {"up": "falls", "down": "rises"}
    ways = (
        f"never {verbs[way]} with a rise in {listing(names, 20)}"
        for way, names in by_way.items()
        if names
    )
    what = (
        "prediction"
        if summary["positive"] is None
        else f"probability of {quote(summary['positive'])}"
    )
    said = f"The {what} {', and '.join(ways)}."
    if not (cost := monotone["cost"]):
        return f"{said} Too few folds ran to measure what that costs."
    label = METRICS[summary["metric"]].label
    return f"{said} On the folds, that costs {show_figure(cost)} in {label}."


def _why_apart(summary: Summary, audit: Audit, split: Split, folds: float) -> str:
    test, metric = summary["test"] or {}, METRICS[summary["metric"]]
    figure = test[summary["metric"]]
    if summary["task"] == "multiclass" and summary["metric"] not in (
        "accuracy",
        "log_loss",
        "brier",
        "mcc",
    ):
        sizes = zip(map(sum, test["confusion"]), summary["classes"] or [], strict=True)
        fewest, label = min(each for each in sizes if each[0])
        if fewest < _FEW:
            rows = count(fewest, "held-out row")
            return f"Each class counts equally, and {quote(label)} has only {rows}, so both sway."
    if figure["low"] <= folds <= figure["high"]:
        return "Chance can explain that: the held-out interval covers both."
    if audit.reading.given_rows or split.time:
        which = "your own" if audit.reading.given_rows else "later"
        return f"The held-out rows are {which}, and need not be like the training rows."
    if metric.sign * (figure["value"] - folds) > 0:
        return "The final fit had more rows than a fold's, and the held-out rows may be easier."
    return "The folds also chose the model, which flatters it there. Trust the held-out figure."


def _gap(summary: Summary, audit: Audit, split: Split) -> str | None:
    folds = next(row["mean"] for row in summary["leaderboard"] if row["model"] == summary["winner"])
    held_out = (summary["test"] or {}).get(summary["metric"], {}).get("value")
    if folds is None or held_out is None or audit.task.own:  # that may be a sum over the rows
        return None
    in_units = METRICS[summary["metric"]].bounds[1] > 2
    if (
        abs(folds - held_out)
        < (_GAP_SHARE * max(abs(folds), abs(held_out)) if in_units else _GAP) + 1e-12
    ):
        return None
    return (
        f"The leaderboard's {number(folds)} is from the folds, and the {number(held_out)} from the "
        f"held-out rows. {_why_apart(summary, audit, split, folds)}"
    )


def terms(summary: Summary, audit: Audit, design: Design, recipe: Recipe) -> dict[str, str]:
    found = {
        "split": _split(summary, audit, recipe.split),
        "rule": _rule(summary, audit, recipe.goal),
        "gains": _gains(recipe.goal) if summary["task"] == "binary" else None,
        "blend": _blend(design) if design.blend else None,
        "monotone": _monotone(summary) if "monotone" in summary else None,
        "gap": _gap(summary, audit, recipe.split),
    }
    return {name: text for name, text in found.items() if text}
