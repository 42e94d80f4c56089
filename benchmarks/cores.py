"""How a million rows would go on 16 cores, simulated from the times of its tasks.

The product plans for 16 cores, but each task is run alone and timed. Each batch of tasks is then
scheduled as the pool would. Whatever is offered threads (a fit, or work by column or block) speeds
up by Amdahl's law, with the share that it shows here on two. The base is a plain run on one core,
or the recorded one if that was quicker.
"""

import argparse
import heapq
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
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


def on_two(work, items) -> None:
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(work, items))


@dataclass
class Span:
    """Some work's seconds as it ran, and how many of them the cores would save."""

    seconds: float = 0
    saved: float = 0
    made: dict = field(default_factory=dict)  # the seconds of each encoding that it made

    @property
    def left(self) -> float:
        return self.seconds - self.saved


class Recorder:
    """Its clock stands still while some work is done again."""

    def __init__(self) -> None:
        self.span, self.pooled, self.repeating, self.fits = Span(), Span(), 0.0, []
        self.plain_fold_fit, self.plain_once = evaluator._fit_and_predict, evaluator.FoldData._once
        self.plain_spread = cores._in_threads
        Pool.run = lambda *arguments: self.run(*arguments)
        evaluator.FoldData._once = lambda *arguments: self.once(*arguments)
        evaluator._fit_and_predict, spec.fit_estimator = self.fold_fit, self.final_fit
        cores._in_threads, cores._at_once = self.spread, self.at_once

    def timed(self, work, *arguments) -> tuple[object, Span]:
        outer, self.span = self.span, Span()
        started = time.perf_counter() - self.repeating
        result, span, self.span = work(*arguments), self.span, outer
        span.seconds = time.perf_counter() - self.repeating - started
        return result, span

    def again(self, work, *arguments) -> tuple[float, float]:
        """Its seconds, and those of all threads together."""
        started, busy = time.perf_counter(), time.process_time()
        work(*arguments)
        seconds = time.perf_counter() - started
        self.repeating += seconds
        return seconds, time.process_time() - busy

    def on_threads(self, work, threads: int, name: str):
        """`work` takes a number of threads. A library's threads may wait busily, so their share
        goes by the clock: one fit on two threads, against two fits at once on one thread each.
        """
        result, span = self.timed(work, 1)
        if threads > 1:
            runs = [(self.again(work, 2)[0], self.again(on_two, work, [1, 1])[0]) for _ in range(2)]
            two, one = np.min(runs, axis=0)
            share = float(np.clip(2 * (1 - two / one), 0, 1))
            self.span.saved += share * span.seconds * (1 - 1 / threads)
            self.fits.append((span.seconds, name, threads, share))
        return result

    def fold_fit(self, data, job, *matrices):
        def work(threads: int):
            with cores.on_cores(threads):
                return self.plain_fold_fit(data, replace(job, threads=threads), *matrices)

        cores._in_threads = self.plain_spread
        result = self.on_threads(work, job.threads, job.candidates[0].name)
        cores._in_threads = self.spread
        return result

    def final_fit(self, candidate, *arguments, threads, **options):
        def work(count: int):
            return estimator.fit_estimator(candidate, *arguments, **options, threads=count)

        return self.on_threads(work, threads, candidate.name)

    def spread(self, work, items):
        """A thread that waits for the GIL is idle, so here the share goes by how busy two are."""
        threads = cores._cores.get()
        with cores.on_cores(1):
            done = [self.timed(work, item) for item in items]
        if len(parts := [span.seconds for _, span in done]) > 1:
            seconds, busy = self.again(on_two, work, items)
            share = np.clip((1 - seconds / busy) / (1 - longest(parts, 2) / sum(parts)), 0, 1)
            self.span.saved += share * (sum(parts) - longest(parts, threads))
        return [result for result, _ in done]

    def at_once(self, *steps):
        """They share the cores, so that neither is done sooner than an even share allows."""
        results, spans = zip(*map(self.timed, steps), strict=True)
        seconds = sum(span.seconds for span in spans)
        self.span.saved += seconds - max(seconds / CORES, *(span.left for span in spans))
        return results

    def once(self, data, key, make):
        """A task that needs what another of its batch makes has to wait as long."""
        if key not in data._cache:
            found, span = self.timed(self.plain_once, data, key, make)
            self.span.saved += span.saved
            self.span.made |= span.made | {key: span.left - sum(span.made.values())}
            self.making[key] = span.made | {key: self.span.made[key]}
            return found
        for part, seconds in self.making.get(key, {}).items():
            self.span.saved -= 0 if part in self.span.made else seconds
            self.span.made[part] = seconds
        return self.plain_once(data, key, make)

    def run(self, pool, work, tasks, *deadline):
        self.making = {}
        with cores.on_cores(1):
            done = [self.timed(work, pool.shared, task) for task in tasks]
        seconds = sum(span.seconds for _, span in done)
        saved = seconds - longest([span.left for _, span in done], CORES)
        self.span.saved += saved
        self.pooled.seconds += seconds
        self.pooled.saved += saved
        self.making = {}
        return zip(tasks, (result for result, _ in done), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", help="a file, in place of the generated million rows")
    parser.add_argument("--target", default="y", help="x0 is an amount")
    asked = parser.parse_args()
    table = pd.read_csv(asked.table) if asked.table else mixed_table(1_000_000)
    recipe, plain, data = {"target": {"column": asked.target}, "run": {"jobs": 1}}, {}, None
    in_memory(table.sample(500, random_state=0), recipe, "model")  # imports all that a run needs
    for name, outputs in STAGES.items():
        started, data = time.perf_counter(), in_memory(table, recipe, *outputs, done=data)
        plain[name] = time.perf_counter() - started
    recorder, rows, data, recipe["run"] = Recorder(), {}, None, {"jobs": CORES}
    for name, outputs in STAGES.items():
        data, span = recorder.timed(partial(in_memory, table, recipe, *outputs, done=data))
        rows[name] = min(plain[name], span.seconds), span.left
    rows["all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    rows["the pool's tasks"] = recorder.pooled.seconds, recorder.pooled.left
    for name, (one, many) in rows.items():
        print(f"{name:<20} {one:5.1f} s on one, {many:5.1f} s on {CORES}: {one / many:.1f} times")
    for seconds, name, threads, share in sorted(recorder.fits, reverse=True)[:4]:
        print(f"{name}: {seconds:.1f} s, offered {threads} threads, {share:.0%} of it spreads")


if __name__ == "__main__":
    main()
