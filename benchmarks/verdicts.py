"""How often each tool is right about seeded noise and faults, planted in folders of JSON documents."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks import diff_peers
from benchmarks.planting import FAULTS, NOISE, Trial, plant
from pytest_orcha_golden.diff import read_json
from pytest_orcha_golden.errors import InputError

_GOLDENS = Path(__file__).parent.parent / "golden"
# stickler-eval compares every line with every other, and would spend the whole run on one long list.
_MOST_STICKLER_CHARACTERS = 15_000


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks verdicts", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[_GOLDENS], help="default: golden/")
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer-seconds", type=float, default=30, help="each peer stops after this long")
    options = parser.parse_args(argv)
    try:
        documents = [read_json(path) for folder in options.folders for path in sorted(folder.rglob("*.json"))]
    except InputError as error:
        parser.error(str(error))
    if not (documents := [it for it in documents if it and isinstance(it, dict | list)]):
        parser.error("these folders hold no JSON documents")

    def run(name: str, tool: Callable, seconds: float, among: list = documents) -> Counter:
        tally = score(tool, trials(among, options.trials, options.seed), seconds)
        named = f"{tally['exact'] / tally['faulty']:.2%}" if tally["named"] else "-"
        print(
            f"{name:<15}{tally['trials']:>8,}{tally['faulty']:>13,}"
            f"{tally['false pass']:>14,}{tally['false alarm']:>14,}{named:>15}",
            flush=True,
        )
        return tally

    print(f"{len(documents)} documents. The peers get them with the noise already taken out, but for order.")
    print(
        f"{'':<15}{'trials':>8}{'with faults':>13}{'false passes':>14}{'false alarms':>14}{'named exactly':>15}"
    )
    print(f"{'goal':<15}{'10,000':>8}{'':>13}{0:>14}{0:>14}{'99.00%':>15}")
    tally = run("ours", diff_peers.ours, float("inf"))
    run("DeepDiff", diff_peers.deepdiff_normalized, options.peer_seconds)
    run("syrupy", diff_peers.syrupy_normalized, options.peer_seconds)
    short = [document for document in documents if len(str(document)) <= _MOST_STICKLER_CHARACTERS]
    if find_spec("stickler") and short:
        run("stickler-eval", diff_peers.stickler_normalized, options.peer_seconds, short)
        print(f"stickler-eval ran on the {len(short)} shortest documents.")
    else:
        print("stickler-eval is left out: it needs short documents, and: uv sync --group bench")
    misses = ", ".join(f"{kind} {tally['missed', kind]} of {tally['planted', kind]}" for kind in FAULTS)
    print(f"Our trials that were not named exactly, by the faults in them: {misses}")


def trials(documents: list, count: int, seed: int) -> Iterator[Trial]:
    """In turn: one kind of noise, all noise, one fault, one fault in all noise, three faults in all noise."""
    rng = random.Random(seed)
    for turn in range(count):
        noise = ([rng.choice(NOISE)], NOISE, (), NOISE, NOISE)[turn % 5]
        wanted = (0, 0, 1, 1, 3)[turn % 5]
        for _ in range(20):  # a document may have no place for a fault
            trial = plant(rng.choice(documents), rng, noise, rng.sample(FAULTS, wanted))
            if trial.planted or not wanted:
                break
        yield trial


def score(tool: Callable, planted: Iterator[Trial], seconds: float = float("inf")) -> Counter:
    tally: Counter = Counter()
    deadline = time.monotonic() + seconds
    for trial in planted:
        found = tool(trial)
        tally["trials"] += 1
        if trial.planted:
            is_exact = found.is_exact(trial)
            tally.update(
                {"faulty": 1, "false pass": not found.fails, "named": bool(found.paths), "exact": is_exact}
            )
            tally.update(("planted", kind) for kind in trial.kinds)
            tally.update(("missed", kind) for kind in trial.kinds if not is_exact)
        else:
            tally["false alarm"] += found.fails
        if time.monotonic() > deadline:
            break
    return tally
