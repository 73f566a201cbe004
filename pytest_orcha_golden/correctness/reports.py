"""Writing a run as JSON, Markdown or HTML."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from pytest_orcha_golden.correctness.causes import Commands
from pytest_orcha_golden.files import write_atomically
from pytest_orcha_golden.runs.record import Run, encode


def write_reports(run: Run, paths: Mapping[str, Path], root: Path, commands: Commands | None) -> None:
    """`paths` is by format. `root` is the manifest's folder, where the page looks for the documents."""
    commands = commands or Commands()
    if "json" in paths:
        write_atomically(paths["json"], msgspec.json.format(encode(run), indent=1) + b"\n")
    if "markdown" in paths:
        from pytest_orcha_golden.correctness.markdown_report import render_markdown

        write_atomically(paths["markdown"], render_markdown(run, commands))
    if "html" in paths:
        from pytest_orcha_golden.correctness.html import render_html

        write_atomically(
            paths["html"],
            render_html(
                run, root, commands if _names_its_source(run, commands) else commands.from_runs([run.id])
            ),
        )


def _names_its_source(run: Run, commands: Commands) -> bool:
    """A page outlives its run, and must not accept a later run's output in place of what it shows."""
    return "--from" in commands.options or run.id == "latest"
