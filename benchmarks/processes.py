"""Timing whole processes, and making the suites that they run."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

PYTEST = (sys.executable, "-m", "pytest", "-q")
COMMAND = (str(Path(sys.executable).with_name("orcha-golden")),)

# As in a user's install, bytecode is cached.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
# A child's peak memory starts at its parent's size, so a small process stands between.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
sys.stderr.write(f"\\n{os.waitstatus_to_exitcode(status)} {time.perf_counter() - began} {usage.ru_maxrss}")
"""

APP = """
import json, time

def extract(path):
    time.sleep({seconds})
    return json.loads(path.read_bytes())
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(command: Sequence[str], folder: Path, *, repeats: int = 1, statuses: Sequence[int] = (0,)) -> Cost:
    """The quickest of the repeats. A command that did not do its job is no measurement."""
    costs = []
    for _ in range(repeats):
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, *command]
        done = subprocess.run(
            launcher, cwd=folder, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True
        )
        errors, _, figures = done.stderr.decode().rpartition("\n")
        status, seconds, kilobytes = map(float, figures.split())
        if status not in statuses or "Traceback" in errors:
            sys.exit(f"{' '.join(command)} gave {status:g}:\n{done.stdout.decode()[-3000:]}{errors}")
        costs.append(Cost(seconds, kilobytes / 1024))
    return min(costs)


def write_suite(
    folder: Path,
    cases: int,
    documents: Callable[[int], tuple[object, object]],
    *,
    seconds: float = 0,
    concurrency: int = 1,
) -> Path:
    """Cases whose "document" holds the output that a function returns after `seconds`."""
    for name in ("documents", "golden"):
        (folder / name).mkdir(parents=True)
    pipeline = f'{{kind: function, call: "app:extract", concurrency: {concurrency}}}'
    manifest = [f"pipelines:\n  app: {pipeline}\ncases:\n"]
    for number in range(cases):
        golden, output = documents(number)
        (folder / f"golden/case-{number}.json").write_text(json.dumps(golden, indent=2))
        (folder / f"documents/{number}.json").write_text(json.dumps(output))
        manifest.append(f"  - id: case-{number}\n    pdf: documents/{number}.json\n    type: invoice\n")
    (folder / "manifest.yaml").write_text("".join(manifest))
    (folder / "app.py").write_text(APP.format(seconds=seconds))
    (folder / "pytest.ini").write_text("[pytest]\ntestpaths = manifest.yaml\n")
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0")
    for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "suite")):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


def small_invoice(number: int) -> dict[str, object]:
    account = {"number": "6815", "confidence": 0.9, "reasoning": "Büromaterial"}
    lines = [
        {"description": name, "quantity": 2, "amount": number + price, "debit-account": account}
        for name, price in (("Toner", 80.0), ("Papier", 24.5), ("Porto", 4.9))
    ]
    return {
        "invoice-number": f"RE-{number}",
        "issuer": {"name": "Müller GmbH"},
        "total": 1.0,
        "line-items": lines,
    }
