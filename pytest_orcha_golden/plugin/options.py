"""The command-line and ini options, and which files are manifests."""

import argparse
import os
from pathlib import Path

import pytest

REPORT_OPTIONS = ("golden_json", "golden_html", "golden_markdown")


def add_options(parser: pytest.Parser) -> None:
    parser.addini("orcha_manifest", "The manifests to collect, in place of manifest.yaml", type="args")
    option = parser.getgroup("orcha-golden", "golden files for document pipelines").addoption
    option("--update-golden", action="store_true", help="Run the selected cases and accept their output")
    option("--create-golden", action="store_true", help="Write only the goldens that are missing")
    option("--golden-force", action="store_true", help="Let an update accept empty or collapsed output")
    option(
        "--golden-reuse", action="store_true", help="Use stored output of the last 24 h if no input changed"
    )
    option("--golden-pipeline", metavar="NAME", help="The manifest's pipeline to use")
    option("--golden-concurrency", metavar="N", type=_count, help="Documents in flight in the whole run")
    option("--golden-timeout", metavar="S", type=_seconds, help="Seconds that one document may take")
    option(
        "--golden-repeat", metavar="N", type=_count, default=1, help="Run each case N times; show what varies"
    )
    option("--golden-shard", metavar="I/N", type=_shard, help="Run the I-th of N disjoint parts, I from 1")
    option("--golden-keep", action="store_true", help="Keep the tenant of a failed case, and print its id")
    option("--golden-json", metavar="PATH", help="Write the run as a JSON report")
    option("--golden-html", metavar="PATH", help="Write the run as an HTML report")
    option("--golden-markdown", metavar="PATH", help="Write the run as a Markdown report")


def wants_a_session(config: pytest.Config) -> bool:
    """Whether an option promises something even if no case is collected."""
    return any(
        config.getoption(name) for name in (*REPORT_OPTIONS, "update_golden", "create_golden", "golden_shard")
    )


def named_manifests(config: pytest.Config) -> list[Path]:
    base = config.inipath.parent if config.inipath else config.rootpath
    return [Path(os.path.normpath(base / name)) for name in config.getini("orcha_manifest")]


def is_manifest(path: Path, session: pytest.Session) -> bool:
    if path.suffix not in (".yaml", ".yml"):
        return False
    named = named_manifests(session.config)
    if path in named:
        return True
    on_command_line = session.isinitpath(path)
    if not on_command_line and (named or path.name != "manifest.yaml"):
        return False
    from pytest_orcha_golden.suite.discovery import is_ours

    return (on_command_line and path.name == "manifest.yaml") or is_ours(path)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 10_000:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to 10000, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give seconds above 0, not {text!r}")


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"give I/N with I from 1 to N, such as 1/4, not {text!r}")
    return int(index), int(count)
