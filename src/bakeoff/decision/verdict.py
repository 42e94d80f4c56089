"""The answer in plain words. The terminal, the JSON and the report all say the same."""

from bakeoff.decision.summary import Figure, Summary, Test
from bakeoff.errors import number, quote
from bakeoff.findings import MISSED, QUESTIONS
from bakeoff.model.learners.models import BASELINE, BLEND, PERSISTENCE
from bakeoff.task.metrics import METRICS

_IN_UNITS = ("rmse", "mae", "pinball")


def show(value: float, unit: str = "{}") -> str:
    return unit.replace("{}", number(value))


def show_figure(figure: Figure, unit: str = "{}") -> str:
    value, low, high = figure["value"], figure["low"], figure["high"]
    if value is None or low is None or high is None:
        return "undefined"
    return f"{show(value, unit)} (95% interval {show(low, unit)} to {show(high, unit)})"


def _unit(summary: Summary, metric: str) -> str:
    return summary.get("unit", "{}") if metric in _IN_UNITS else "{}"


def _messages(summary: Summary, *checks: str) -> list[str]:
    return [finding["message"] for finding in summary["findings"] if finding["check"] in checks]


def questions(summary: Summary) -> list[str]:
    return _messages(summary, *QUESTIONS)


def headline(summary: Summary) -> str:
    at = "" if summary["threshold"] is None else f" at threshold {summary['threshold']:.3g}"
    if (least := summary.get("least_gain")) is not None:
        at = f", and act on each row whose expected gain is above {least:.3g}"
    match summary["status"]:
        case "ship":
            return f"Ship {summary['winner']}{at}."
        case "settle_first":
            return f"Once that is settled, ship {summary['winner']}{at}."
        case "untested":
            return (
                f"{summary['winner']} leads{'' if least is not None else at}, but was not tested."
            )
    if summary["beats_baseline"] or _messages(summary, MISSED):
        learned = "has learned" if "unit" in summary else "ranks rows"
        return f"Do not ship: the model {learned}, but clearly misses its aim."
    if (
        summary["test"]
        and "roc_auc" in summary["test"]
        and (summary["test"]["roc_auc"]["low"] or 0) > 0.5
    ):
        label = METRICS[summary["metric"]].label
        return f"Do not ship yet: the model ranks rows, but its {label} beats no baseline."
    return "Do not ship: as far as the held-out rows show, nothing was learned."


def _score(summary: Summary) -> str:
    metric, label = summary["metric"], METRICS[summary["metric"]].label
    rows, unit = {row["model"]: row for row in summary["leaderboard"]}, _unit(summary, metric)
    if summary["test"] is None:
        mean = rows[summary["winner"]]["mean"]
        shown = "undefined" if mean is None else show(mean, unit)
        return (
            f"No rows were held out, and its cross-validated {label} of {shown} also chose it, "
            "so expect a little less."
        )
    baseline = summary["baselines"][BASELINE]["test"][metric]["value"]
    rival = f"always predicting the {summary['guess']}" if "guess" in summary else "the baseline"
    against = "" if baseline is None else f", against {show(baseline, unit)} for {rival}"
    subject = "it" if summary["beats_baseline"] else f"the best model, {summary['winner']},"
    figure = show_figure(summary["test"][metric], unit)
    weighed = f", weighted by {quote(summary['weight'])}," if "weight" in summary else ""
    where = f"On {summary['rows']['test']:,} held-out rows{weighed}"
    return f"{where} {subject} scores {label} {figure}{against}."


def _flags(summary: Summary, cases: dict[str, int]) -> str:
    return (
        f"Of 1,000 cases it flags {cases['tp'] + cases['fp']:,} as {quote(summary['positive'])}: "
        f"{cases['tp']:,} rightly and {cases['fp']:,} wrongly. It misses {cases['fn']:,}."
    )


def _gets_right(summary: Summary, cases: dict[str, int]) -> str:
    return f"Of 1,000 cases it gets {cases['right']:,} right."


def _is_off_by(summary: Summary, cases: dict[str, int]) -> str:
    test = summary["test"] or {}
    off, explained = show(test["mae"]["value"], summary["unit"]), test["r2"]["value"] or 0
    share = f"explains {explained:.0%} of the variance"
    share = share if explained >= 0 else f"its R² is {explained:.3g}"
    return (
        f"It is off by {off} on average, and {share}. Its "
        f"90% ranges hold {test['coverage']['value']:.0%} of the held-out amounts."
    )


_PER_THOUSAND = {"binary": _flags, "multiclass": _gets_right, "regression": _is_off_by}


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
    unit, what = _unit(summary, name), "amount" if "unit" in summary else "label"
    theirs, ours = (show(each[name]["value"] or 0, unit) for each in (repeat["test"], test))
    said = f"Repeating the last period's {what} scores {METRICS[name].label} {theirs}"
    if repeat["beaten"]:
        return f"{said}. The model's {ours} is clearly better."
    if _messages(summary, "last_period"):
        return f"{said}. The model's {ours} is not clearly better."
    guesses = "roc_auc" in test and (repeat["test"]["roc_auc"]["low"] or 0) <= 0.5
    return f"{said}, against the model's {ours}{', but only guesses' if guesses else ''}."


def _in_use(summary: Summary, name: str) -> str:
    rival = summary["baselines"][name]
    metric, (low, high) = rival["metric"], (each or 0 for each in rival["lead"])
    unit = _unit(summary, metric)
    return (
        f"The score in use, {quote(name)}, gives {METRICS[metric].label} "
        f"{show(rival['test'][metric]['value'] or 0, unit)} on the {rival['rows']:,} held-out "
        f"rows that have it. The model's lead there is {show(low, unit)} to {show(high, unit)}."
    )


def _ties(summary: Summary) -> str | None:
    rows = [row for row in summary["leaderboard"] if row["model"] not in (BASELINE, PERSISTENCE)]
    best, simplest, fastest = (summary["picks"][name] for name in ("best", "simplest", "fastest"))
    others = [row["model"] for row in rows if row["tied"] and row["model"] != best]
    if not others:
        ran = sum(row["mean"] is not None for row in rows)
        return "Every other model that ran fell behind it." if ran > 1 else None
    rivals = ", ".join(others) if len(others) <= 4 else f"{len(others)} other models"
    outscored = best == BLEND != rows[0]["model"]
    why = " A blend that ties is the safer on new rows." if outscored else ""
    return (
        f"The folds cannot tell {best} from {rivals}. Of these, {simplest} is the simplest and "
        f"{'' if fastest == simplest else fastest + ' '}the fastest.{why}"
    )


def verdict_lines(summary: Summary) -> list[str]:
    """What should stop a launch comes first, then the headline, then the evidence."""
    lines = [*questions(summary), headline(summary), *_messages(summary, MISSED), _score(summary)]
    if (test := summary["test"]) is not None:
        lines += [_per_thousand(summary)] if summary["beats_baseline"] else []
        lines += [_gain(summary, test)] if summary["gains"] else []
        lines += [_persistence(summary, test)] if PERSISTENCE in summary["baselines"] else []
        lines += [_in_use(summary, name) for name, b in summary["baselines"].items() if "lead" in b]
        lines += filter(None, [summary.get("terms", {}).get("gap")])
    lines += _messages(summary, "memory", "attempts")
    lines += filter(None, [_ties(summary)])
    if summary["refit"]:
        lines.append(
            "The stored model was refitted on all rows; these figures belong to the earlier fit."
        )
    return lines
