"""Options and output that several commands have in common."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pytest_orcha_golden.markup.terminal import printable

if TYPE_CHECKING:
    from pytest_orcha_golden.pipeline.protocols import Pipeline
    from pytest_orcha_golden.suite.model import Manifest


def add_manifest_options(
    parser: argparse.ArgumentParser, pipeline_help: str = "default: ORCHA_GOLDEN_PIPELINE, or the first"
) -> None:
    parser.add_argument(
        "--manifest", type=Path, metavar="PATH", help="default: manifest.yaml, here or in a folder above"
    )
    parser.add_argument("--pipeline", metavar="NAME", help=pipeline_help)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")


def manifest_path(args: argparse.Namespace) -> Path:
    from pytest_orcha_golden.suite.discovery import find_manifest

    return Path(args.manifest or find_manifest(Path.cwd()))


def manifest_of(args: argparse.Namespace) -> "Manifest":
    from pytest_orcha_golden.suite.manifest import load_manifest

    return load_manifest(manifest_path(args))


def connect(
    manifest: "Manifest", name: str | None, *, read_only: bool = False, needs_history: bool = False
) -> AbstractContextManager["Pipeline"]:
    """Open the named pipeline, or the default one, for the length of a `with` block."""
    from pytest_orcha_golden.pipeline.kinds import new_run_id, opened
    from pytest_orcha_golden.pipeline.protocols import PipelineContext

    entry = manifest.pipeline(name)
    context = PipelineContext(
        name=entry.name,
        manifest=manifest,
        run_id=new_run_id(),
        read_only=read_only,
        needs_history=needs_history,
    )
    return opened(entry.settings(), context)


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_lines(lines: Iterable[str]) -> None:
    print(printable("\n".join(lines)))
