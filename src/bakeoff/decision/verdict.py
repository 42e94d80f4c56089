"""The answer in plain words. The terminal, the JSON and the report all say the same."""

from bakeoff.decision.summary import Figure, Summary, Test
from bakeoff.errors import quote
from bakeoff.findings import MISSED, QUESTIONS
from bakeoff.model.learners.models import BASELINE, PERSISTENCE
from bakeoff.task.metrics import METRICS


def show_figure(figure: Figure) -> str:
    if figure["value"] is None:
        return "undefined"
    return f"{figure['value']:.3f} (95% interval {figure['low']:.3f} to {figure['high']:.3f})"


def _messages(summary: Summary, *checks: str) -> list[str]:
    return [finding["message"] for finding in summary["findings"] if finding["check"] in checks]


def questions(summary: Summary) -> list[str]:
    return _messages(summary, *QUESTIONS)


def headline(summary: Summary) -> str:
    at = "" if summary["threshold"] is None else f" at threshold {summary['threshold']:.3g}"
    match summary["status"]:
        case "ship":
            return f"Ship {summary['winner']}{at}."
        case "settle_first":
            return f"Once that is settled, ship {summary['winner']}{at}."
        case "untested":
            return f"{summary['winner']} leads{at}, but was not tested."
    if summary["beats_baseline"] or _messages(summary, MISSED):
        return "Do not ship: the model ranks rows, but clearly misses its aim."
    if summary["test"] and (summary["test"]["roc_auc"]["low"] or 0) > 0.5:
        label = METRICS[summary["metric"]].label
        return f"Do not ship yet: the model ranks rows, but its {label} beats no baseline."
    return "Do not ship: as far as the held-out rows show, nothing was learned."


def _score(summary: Summary) -> str:
    metric, label = summary["metric"], METRICS[summary["metric"]].label
    rows = {row["model"]: row for row in summary["leaderboard"]}
    if summary["test"] is None:
        mean = rows[summary["winner"]]["mean"]
        shown = "undefined" if mean is None else f"{mean:.3f}"
        return (
            f"No rows were held out, and its cross-validated {label} of {shown} also chose it, "
            "so expect a little less."
        )
    baseline = summary["baselines"][BASELINE]["test"][metric]["value"]
    against = "" if baseline is None else f", against {baseline:.3f} for the baseline"
    subject = "it" if summary["beats_baseline"] else f"the best model, {summary['winner']},"
    figure = show_figure(summary["test"][metric])
    return (
        f"On {summary['rows']['test']:,} held-out rows {subject} scores {label} {figure}{against}."
    )


def _flags(summary: Summary, cases: dict[str, int]) -> str:
    return (
        f"Of 1,000 cases it flags {cases['tp'] + cases['fp']:,} as {quote(summary['positive'])}: "
        f"{cases['tp']:,} rightly and {cases['fp']:,} wrongly. It misses {cases['fn']:,}."
    )


def _gets_right(summary: Summary, cases: dict[str, int]) -> str:
    return f"Of 1,000 cases it gets {cases['right']:,} right."


_PER_THOUSAND = {"binary": _flags, "multiclass": _gets_right}


def _per_thousand(summary: Summary) -> str:
    cases = {name: round(value) for name, value in summary["per_thousand"].items()}
    return _PER_THOUSAND[summary["task"]](summary, cases)


def _gain(summary: Summary, test: Test) -> str:
    everyone, no_one = (summary["gains"][name]["value"] for name in ("everyone", "no_one"))
    return (
        f"It gains {show_figure(test['gain'])} per row; acting on everyone gains "
        f"{everyone:.3f}, and on no one {no_one:.3f}."
    )


def _persistence(summary: Summary, test: Test) -> str:
    repeat = summary["baselines"][PERSISTENCE]
    name = repeat["metric"]
    theirs, ours = (each[name]["value"] or 0 for each in (repeat["test"], test))
    said = f"Repeating the last period's label scores {METRICS[name].label} {theirs:.3f}"
    if repeat["beaten"]:
        return f"{said}. The model's {ours:.3f} is clearly better."
    if _messages(summary, "last_period"):
        return f"{said}. The model's {ours:.3f} is not clearly better."
    guesses = (repeat["test"]["roc_auc"]["low"] or 0) <= 0.5
    return f"{said}, against the model's {ours:.3f}{', but only guesses' if guesses else ''}."


def _ties(summary: Summary) -> str | None:
    rows = [row for row in summary["leaderboard"] if row["model"] not in (BASELINE, PERSISTENCE)]
    best, simplest, fastest = (summary["picks"][name] for name in ("best", "simplest", "fastest"))
    others = [row["model"] for row in rows if row["tied"] and row["model"] != best]
    if not others:
        ran = sum(row["mean"] is not None for row in rows)
        return "Every other model that ran fell behind it." if ran > 1 else None
    rivals = ", ".join(others) if len(others) <= 4 else f"{len(others)} other models"
    return (
        f"The folds cannot tell {best} from {rivals}. Of these, {simplest} is the simplest and "
        f"{'' if fastest == simplest else fastest + ' '}the fastest."
    )


def verdict_lines(summary: Summary) -> list[str]:
    """What should stop a launch comes first, then the headline, then the evidence."""
    lines = [*questions(summary), headline(summary), *_messages(summary, MISSED), _score(summary)]
    if (test := summary["test"]) is not None:
        lines += [_per_thousand(summary)] if summary["beats_baseline"] else []
        lines += [_gain(summary, test)] if summary["gains"] else []
        lines += [_persistence(summary, test)] if PERSISTENCE in summary["baselines"] else []
    lines += _messages(summary, "memory")
    lines += filter(None, [_ties(summary)])
    if summary["refit"]:
        lines.append(
            "The stored model was refitted on all rows; these figures belong to the earlier fit."
        )
    return lines
