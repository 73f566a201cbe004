"""Golden files: plain JSON, written whole or not at all, and never deleted."""

import os
from pathlib import Path

from pytest_orcha_golden.diff import Json, dump_json, read_json
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import write_atomically
from pytest_orcha_golden.suite.model import Manifest

GOLDEN_FOLDER = "golden"


def read_golden(path: Path) -> Json | None:
    """None only if there is no such file: one that cannot be read must never count as missing."""
    if not os.path.lexists(path):
        return None
    golden = read_json(path)
    if golden is None:
        raise InputError(f"{path} holds only null. Restore it, or delete it and run pytest --create-golden.")
    return golden


def write_golden(path: Path, value: Json) -> None:
    write_atomically(path, dump_json(value))


def unused_goldens(manifests: list[Manifest]) -> list[Path]:
    """The JSON files in golden folders that no case or group names."""
    used = {str(subject.golden) for manifest in manifests for subject in manifest.subjects}
    found = {
        f"{folder}{os.sep}{name}"
        for manifest in manifests
        for folder, _, names in os.walk(manifest.root / GOLDEN_FOLDER)
        for name in names
        if name.endswith(".json")
    }
    return [Path(path) for path in sorted(found - used)]
