"""How a million rows would go on 16 cores, simulated from the times of its tasks.

The product plans for 16 cores, but each task is run alone and timed. Each batch of tasks is then
scheduled as the pool would. Whatever is offered threads (a fit, or work by column or block) speeds
up by Amdahl's law, with the share that it shows here on two. The base is a plain run on one core,
or the recorded one if that was quicker.
"""

import argparse
import copy
import heapq
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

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
_STEPS = 240  # a fit's parallel share divides evenly among any number of threads that it is offered


def longest(seconds: list[float], workers: int) -> float:
    ends = [0.0] * workers
    for each in seconds:
        heapq.heappush(ends, heapq.heappop(ends) + each)
    return max(ends)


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
        self.plain_fit, self.plain_once = estimator.fit_estimator, evaluator.FoldData._once
        Pool.run = lambda *arguments: self.run(*arguments)
        evaluator.FoldData._once = lambda *arguments: self.once(*arguments)
        evaluator.fit_estimator = spec.fit_estimator = self.fit
        cores._in_threads, cores._at_once = self.spread, self.at_once

    def timed(self, work, *arguments) -> tuple[object, Span]:
        outer, self.span = self.span, Span()
        started = time.perf_counter() - self.repeating
        result, span, self.span = work(*arguments), self.span, outer
        span.seconds = time.perf_counter() - self.repeating - started
        return result, span

    def threaded(self, parts: list[float], threads: int, on_one, on_two) -> float:
        """The share that spreads, by the better of two runs on each number of threads."""
        two, one, again = (self.timed(work)[1].seconds for work in (on_two, on_one, on_two))
        self.repeating += two + one + again
        gain = 1 - min(two, again) / min(one, sum(parts))
        share = min(max(gain / (1 - longest(parts, 2) / sum(parts)), 0), 1)
        self.span.saved += share * (sum(parts) - longest(parts, threads))
        return share

    def fit(self, candidate, rows, *arguments, threads=1, **options):
        def on(count: int):
            fresh = options | (
                {"stop": copy.deepcopy(options["stop"])} if "stop" in options else {}
            )
            return partial(self.plain_fit, candidate, rows, *arguments, **fresh, threads=count)

        on_one, on_two = on(1), [on(2), on(2)]
        fitted, span = self.timed(partial(self.plain_fit, candidate, rows, *arguments, **options))
        if threads > 1:
            parts = [span.seconds / _STEPS] * _STEPS
            share = self.threaded(parts, threads, on_one, lambda: on_two.pop()())
            self.fits.append((span.seconds, candidate.name, threads, share))
        return fitted

    def spread(self, work, items):
        def on_two() -> None:
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(work, items))

        threads = cores._cores.get()
        with cores.on_cores(1):
            done = [self.timed(work, item) for item in items]
            if len(done) > 1:
                parts = [span.seconds for _, span in done]
                self.threaded(parts, threads, lambda: [work(item) for item in items], on_two)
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
        print(
            len(done),
            round(seconds, 2),
            round(seconds - saved, 2),
            [round(s.left, 2) for _, s in done][:7],
        )  # DEBUG
        self.span.saved += saved
        self.pooled.seconds += seconds
        self.pooled.saved += saved
        self.making = {}
        return zip(tasks, (result for result, _ in done), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--amount", action="store_true", help="predict one of the numbers")
    asked = parser.parse_args()
    table, plain, data = mixed_table(asked.rows), {}, None
    recipe = {"target": {"column": "x0" if asked.amount else "y"}, "run": {"jobs": 1}}
    in_memory(table[:500], recipe, "model")  # imports all that a run needs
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
