"""How a million rows would go on 16 cores, simulated from the times of a run on one.

Each batch of the pool's tasks is scheduled as the pool would. Whatever takes threads (a fit, or
work by column or block) speeds up by Amdahl's law, with the share that it shows here on two.
"""

import heapq
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from harness import in_memory, mixed_table

from bakeoff import cores
from bakeoff.model import estimator, spec
from bakeoff.search import evaluator
from bakeoff.search.pool import Pool

CORES = 16
STAGES = {
    "reading and audit": ["train_features", "test_features"],
    "search": ["choice"],
    "final fit and test": ["model"],
}


def longest(seconds: list[float], workers: int) -> float:
    ends = [0.0] * workers
    for each in seconds:
        heapq.heappush(ends, heapq.heappop(ends) + each)
    return max(ends)


@dataclass
class Task:
    """A task of the pool, or a whole stage."""

    seconds: float = 0
    threaded: list[tuple[list[float], float]] = field(default_factory=list)  # parts, and share
    batches: list[list["Task"]] = field(default_factory=list)

    def on(self, workers: int) -> float:
        saved = sum(s * (sum(parts) - longest(parts, workers)) for parts, s in self.threaded)
        for batch in self.batches:
            each = [task.on(max(workers // len(batch), 1)) for task in batch]
            saved += sum(task.seconds for task in batch) - longest(each, workers)
        return self.seconds - saved


class Recorder:
    """Its clock stands still while some work is done again, on two threads."""

    def __init__(self) -> None:
        self.now, self.repeating = threading.local(), 0.0
        self.plain_run, self.plain_fit = Pool.run, estimator.fit_estimator
        Pool.run = lambda *arguments: self.run(*arguments)
        evaluator.fit_estimator = spec.fit_estimator = self.fit
        cores.core_count, cores._in_threads = lambda jobs: 2, self.spread

    def timed(self, work, *arguments, **options) -> tuple[object, float]:
        started = time.perf_counter() - self.repeating
        return work(*arguments, **options), time.perf_counter() - self.repeating - started

    def task(self, work, *arguments, **options) -> tuple[object, Task]:
        self.now.task = task = Task()
        result, task.seconds = self.timed(work, *arguments, **options)
        return result, task

    def note(self, parts: list[float], on_two) -> None:
        two, most = self.timed(on_two)[1], sum(parts) - longest(parts, 2)
        self.repeating += two
        self.now.task.threaded.append((parts, min(max((sum(parts) - two) / most, 0), 1)))

    def fit(self, candidate, *arguments, **options):
        fitted, seconds = self.timed(self.plain_fit, candidate, *arguments, **options)
        if seconds > 1:  # no shorter fit is offered threads
            again = options | {"threads": 2}
            if stop := options.get("stop"):
                again["stop"] = type(stop[0])(stop[0].patience, float("inf")), stop[1]
            parts = [seconds / 240] * 240
            self.note(parts, lambda: self.plain_fit(candidate, *arguments, **again))
        return fitted

    def spread(self, work, items):
        done = [self.timed(work, item) for item in items]
        if len(done) > 1:
            with ThreadPoolExecutor(2) as threads:
                self.note([seconds for _, seconds in done], lambda: list(threads.map(work, items)))
        return [result for result, _ in done]

    def run(self, pool, work, tasks, *deadline):
        batch: list[Task] = []
        self.now.task.batches += [batch] * bool(tasks)

        def recorded(shared, each):
            result, task = self.task(work, shared, each)
            batch.append(task)
            return result

        return self.plain_run(pool, recorded, tasks, *deadline)


def main() -> None:
    recipe, table = {"target": {"column": "y"}, "run": {"jobs": 1}}, mixed_table(1_000_000)
    in_memory(table[:500], recipe, "model")  # imports all that a run needs
    recorder, stages, data = Recorder(), {}, None
    for name, outputs in STAGES.items():
        data, stages[name] = recorder.task(in_memory, table, recipe, *outputs, done=data)
    batches = [batch for stage in stages.values() for batch in stage.batches]
    pooled = Task(sum(task.seconds for batch in batches for task in batch), batches=batches)
    rows = {name: [stage] for name, stage in stages.items()}
    for name, tasks in (
        rows | {"all": list(stages.values()), "the pool's tasks": [pooled]}
    ).items():
        one, many = sum(task.seconds for task in tasks), sum(task.on(CORES) for task in tasks)
        print(f"{name:<20} {one:5.1f} s on one, {many:5.1f} s on {CORES}: {one / many:.1f} times")


if __name__ == "__main__":
    main()
