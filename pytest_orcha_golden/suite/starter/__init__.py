"""The files that a new suite starts with. `demo/` holds copies from the sample suite."""

import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

from pytest_orcha_golden.diff import dump_json
from pytest_orcha_golden.suite.discovery import DEFAULT_NAME
from pytest_orcha_golden.suite.json_schema import SCHEMA_NAME, manifest_schema
from pytest_orcha_golden.suite.starter.documents import Glob

_MODULE_NAME = "golden_pipeline.py"
SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA_NAME}\n"
_HERE = Path(__file__).parent


def starter_files(kind: str, globs: Sequence[Glob]) -> dict[Path, bytes]:
    manifest = Template(_text("manifest.yaml")).substitute(
        pipelines=pipelines_section(kind), cases="".join(map(_case_entry, globs))
    )
    files = {Path(DEFAULT_NAME): (SCHEMA_LINE + manifest).encode()}
    if kind == "function":
        files[Path(_MODULE_NAME)] = _text(_MODULE_NAME).encode()
    return files


def demo_files() -> dict[Path, bytes]:
    demo = _HERE / "demo"
    return {path.relative_to(demo): path.read_bytes() for path in sorted(demo.rglob("*.*"))}


def schema_file(folder: Path) -> dict[Path, bytes]:
    """Nothing if the folder has the very same schema already."""
    path, content = folder / SCHEMA_NAME, dump_json(manifest_schema()).encode()
    return {} if path.is_file() and path.read_bytes() == content else {path: content}


def pipelines_section(kind: str) -> str:
    return _text(f"{kind}.yaml")


def _case_entry(glob: Glob) -> str:
    entry = f"  - glob: {json.dumps(glob.pattern, ensure_ascii=False)}\n"
    if glob.prefix:
        entry += f"    id: {json.dumps(glob.prefix, ensure_ascii=False)}  # put before each id\n"
    return entry


def _text(name: str) -> str:
    return (_HERE / f"{name}.txt").read_text("utf-8")
