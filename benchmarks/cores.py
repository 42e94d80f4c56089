"""How a million rows would go on 16 cores, simulated from the times of a run on one.

Each batch of the pool's tasks is scheduled as the pool would. A fit that gets several threads
speeds up by Amdahl's law, with the share that LightGBM's final fit shows here on two. Encoding,
and all that happens outside the pool, gains nothing.
"""

import heapq
import threading
import time
from dataclasses import dataclass

from harness import in_memory, mixed_table

from bakeoff.model import estimator, spec
from bakeoff.search import evaluator
from bakeoff.search.pool import Pool

CORES = 16


@dataclass
class Task:
    seconds: float = 0
    threaded: float = 0  # the part of them in a learner that takes threads


def record(
    recipe: dict, table: object
) -> tuple[dict[str, float], dict[str, list[list[Task]]], float]:
    """Each stage's seconds and batches, and the share of the final fit that threads speed up."""
    batches: list[list[Task]] = []
    now, plain_run, plain_fit, fits = threading.local(), Pool.run, estimator.fit_estimator, []

    def fit(candidate, *arguments, **options):
        started = time.perf_counter()
        fitted = plain_fit(candidate, *arguments, **options)
        if candidate.model in ("lightgbm", "catboost", "extra_trees"):
            now.task.threaded += time.perf_counter() - started
        fits[:] = [(candidate, *arguments), options, time.perf_counter() - started]
        return fitted

    def run(pool, work, tasks, *deadline):
        batches.append(batch := [])

        def timed(shared, task):
            now.task, started = Task(), time.perf_counter()
            result = work(shared, task)
            now.task.seconds = time.perf_counter() - started
            batch.append(now.task)
            return result

        return plain_run(pool, timed, tasks, *deadline)

    Pool.run, evaluator.fit_estimator, spec.fit_estimator = run, fit, fit
    seconds, by_stage, data = {}, {}, None
    for stage, outputs in STAGES.items():
        started, batches[:] = time.perf_counter(), []
        data = in_memory(table, recipe, *outputs, done=data)
        seconds[stage], by_stage[stage] = time.perf_counter() - started, list(batches)
    started = time.perf_counter()
    plain_fit(*fits[0], **fits[1] | {"threads": 2})
    return seconds, by_stage, 2 * (1 - (time.perf_counter() - started) / fits[2])


STAGES = {
    "reading and audit": ["train_features", "test_features"],
    "search": ["choice"],
    "final fit and test": ["model"],
}


def simulated(batch: list[Task], share: float) -> float:
    threads, ends = max(CORES // max(len(batch), 1), 1), [0.0] * CORES
    for task in batch:
        saved = task.threaded * share * (1 - 1 / threads)
        heapq.heappush(ends, heapq.heappop(ends) + task.seconds - saved)
    return max(ends)


def main() -> None:
    recipe = {"target": {"column": "y"}, "run": {"jobs": 1}}
    seconds, batches, share = record(recipe, mixed_table(1_000_000))
    print(f"Threads speed up {share:.0%} of a fit.")
    totals = [0.0, 0.0]
    for stage, one in seconds.items():
        pooled = sum(task.seconds for batch in batches[stage] for task in batch)
        many = one - pooled + sum(simulated(batch, share) for batch in batches[stage])
        totals = [totals[0] + one, totals[1] + many]
        print(f"{stage:<20} {one:5.1f} s on one, {many:5.1f} s on {CORES}: {one / many:.1f} times")
    print(f"{'all':<20} {totals[0] / totals[1]:.1f} times")


if __name__ == "__main__":
    main()
