"""Which code a run ran: the commit, and a fingerprint of what is not committed."""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pytest_orcha_golden.runs.record import REPORT_MARK
from pytest_orcha_golden.suite.golden import GOLDEN_FOLDER
from pytest_orcha_golden.suite.model import STATE_FOLDER, Manifest

_MOST_FILES = 20_000
_HASHED_BYTES = 1 << 18
_BY_PRODUCTS = (".log", ".pyc", ".swp", ".coverage", ".DS_Store")
_CACHES = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".git", "node_modules", STATE_FOLDER}
)


def head_commit(folder: Path) -> str | None:
    return (_git(folder, "rev-parse", "--verify", "HEAD") or "").strip() or None


def code_fingerprint(manifest: Manifest, commit: str | None, outputs: list[Path]) -> str | None:
    """None if there is too much to tell. The suite's own files and a run's `outputs` are not code."""
    root, real_root = str(manifest.root), os.path.realpath(manifest.root)
    own = [manifest.path, *outputs, *(group.golden for group in manifest.match_groups.values())]
    own += [path for case in manifest.cases.values() for path in (case.pdf, case.golden)]
    aside = {name for path in own for name in (str(path), str(path).replace(root, real_root, 1))}
    goldens = f"{Path(real_root, GOLDEN_FOLDER)}{os.sep}"
    changed = (
        name
        for name in _uncommitted(Path(real_root), commit)
        if name not in aside
        and not name.endswith(_BY_PRODUCTS)
        and not (name.startswith(goldens) and name.endswith(".json"))
    )
    names = list(islice(changed, _MOST_FILES))
    if len(names) == _MOST_FILES:
        return None
    digest = hashlib.sha256((commit or "").encode())
    for name in sorted(set(names)):
        digest.update(_state_of(Path(name)))
    return digest.hexdigest()


def _uncommitted(folder: Path, commit: str | None) -> Iterator[str]:
    """What git lists as changed or new, and every file of a folder that git does not follow."""
    top = commit and _git(folder, "rev-parse", "--show-toplevel")
    status = top and _git(folder, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    if not top or status is None or _git(folder, "check-ignore", ".") is not None:
        yield from _files_in(str(folder))
    for entry in (status or "").split("\0"):
        if top and entry and _CACHES.isdisjoint(entry[3:].split("/")):
            path = Path(top.rstrip("\n"), entry[3:])
            yield from _files_in(str(path)) if path.is_dir() else [str(path)]


def _files_in(folder: str) -> Iterator[str]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        is_passed_over = "pyvenv.cfg" in names or real in seen
        seen.add(real)
        folders[:] = [] if is_passed_over else sorted(set(folders) - _CACHES)
        if not is_passed_over:
            yield from (f"{parent}{os.sep}{name}" for name in names)


def _state_of(path: Path) -> bytes:
    state = b"absent"
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                state = file.read(_HASHED_BYTES)
            if path.suffix != ".py" and REPORT_MARK.encode() in state[:2000]:
                return b""
            if len(state) == _HASHED_BYTES:
                state += f"{path.stat().st_size} {path.stat().st_mtime_ns}".encode()
    return os.fsencode(path) + hashlib.sha256(state).digest()


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
