"""How fast the diff is, beside DeepDiff and stickler-eval, on long invoices with model-like noise."""

import argparse
import multiprocessing
import random
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec

from benchmarks import diff_peers
from benchmarks.invoices import invoice, model_output
from benchmarks.planting import Trial
from pytest_orcha_golden.diff import compare

_SLOW_SECONDS = 2


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks diff-speed", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args(argv).seed
    print("Processor time, best of up to 9 runs. 'exact' means that just the planted changes were named.")

    print("\n1,000 lines, 2% changed (goal: 20 times faster than DeepDiff's fastest correct set-up)")
    trial = _trial(1000, seed)
    peers = {
        "DeepDiff, pre-sorted": diff_peers.deepdiff_presorted,
        "DeepDiff, iterable_match_keys": diff_peers.deepdiff_match_keys,
    }
    thousand, *others = _race(trial, peers)
    seconds, _ = _time(lambda it: compare(it.golden, it.output).trivial, trial)
    _row("ours, listing the trivial changes too", seconds, remark=f"{min(others) / seconds:.0f} times faster")

    peers = {"DeepDiff, ignore_order": diff_peers.deepdiff_ignore_order}
    if find_spec("stickler"):
        peers["stickler-eval"] = diff_peers.stickler
    else:
        print("\nstickler-eval is left out. Install it with: uv sync --group bench")
    for title, options in (
        ("30% of descriptions reworded", {"reworded": 0.3}),
        ("all alike", {"alike": True}),
    ):
        print(f"\n1,000 lines, {title} (goal: exact)")
        _race(_trial(1000, seed, **options), {})
        print(f"100 lines, {title} (goal: exact, and 500 times faster than both)")
        _race(_trial(100, seed, **options), peers)

    for title, options in (
        ("2% changed (goal: at most 15 times the time of 1,000 lines, under 500 MB)", {}),
        ("every line changed (goal: seconds, under 1,000 MB)", {"changed": 1}),
        ("every line changed and reworded (same goal)", {"changed": 1, "reworded": 1}),
    ):
        print(f"\n10,000 lines, {title}")
        # A fresh process, so that the peak memory is this comparison's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, is_exact, megabytes = pool.submit(_alone, seed, options).result()
        _row(
            "ours",
            seconds,
            is_exact,
            f"{seconds / thousand:.1f} times 1,000 lines; {megabytes:.0f} MB at peak",
        )


def _trial(lines: int, seed: int, *, alike: bool = False, **changes: float) -> Trial:
    rng = random.Random(seed)
    return model_output(invoice(lines, rng, alike=alike), rng, **changes)


def _race(trial: Trial, peers: dict[str, Callable]) -> list[float]:
    """Our time, then each peer's."""
    ours, found = _time(diff_peers.ours, trial)
    _row("ours", ours, found.is_exact(trial))
    times = [ours]
    for name, peer in peers.items():
        peer(_trial(3, 0))  # imports are not timed
        seconds, found = _time(peer, trial)
        _row(name, seconds, found.is_exact(trial), f"we are {seconds / ours:,.0f} times faster")
        times.append(seconds)
    return times


def _time(tool: Callable, trial: Trial):
    times = []
    while len(times) < 9 and sum(times) < _SLOW_SECONDS:
        start = time.process_time()
        found = tool(trial)
        times.append(time.process_time() - start)
    return min(times), found


def _alone(seed: int, options: dict) -> tuple[float, bool, float]:
    trial = _trial(10_000, seed, **options)
    seconds, found = _time(diff_peers.ours, trial)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, found.is_exact(trial), peak / 1e6


def _row(name: str, seconds: float, is_exact: bool | None = None, remark: str = "") -> None:
    result = {True: "exact", False: "NOT exact", None: ""}[is_exact]
    print(f"  {name:<38} {seconds * 1000:>9,.1f} ms  {result:<9}  {remark}".rstrip(), flush=True)
