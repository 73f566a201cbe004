"""GitHub Actions: the step summary, and annotations on the goldens' lines."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from pytest_orcha_golden.correctness.causes import Cause, Commands, causes_of, describe_change
from pytest_orcha_golden.correctness.markdown_report import render_markdown
from pytest_orcha_golden.diff import FieldPath, Reason, format_path
from pytest_orcha_golden.errors import InputError, WriteError
from pytest_orcha_golden.markup.terminal import printable, shorten
from pytest_orcha_golden.runs.record import CaseRecord, Run
from pytest_orcha_golden.suite.model import Manifest
from pytest_orcha_golden.suite.yaml_nodes import read_yaml

STEP_SUMMARY_BYTES = 1024 * 1024
ERRORS_A_STEP = 10


def write_step_summary(run: Run, commands: Commands) -> None:
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")) or not (run.cases or run.unfinished):
        return
    try:
        with Path(name).open("ab") as file:
            # GitHub drops the whole summary if it is over the limit.
            if (room := STEP_SUMMARY_BYTES - file.tell()) > 1000:
                file.write(render_markdown(run, commands, room).encode())
    except OSError as error:
        raise WriteError(f"Cannot write the step summary {name}: {error.strerror}.") from error


def annotations(runs: Sequence[tuple[Manifest, Run]]) -> Iterator[str]:
    """GitHub shows ten, so they are dealt out over the causes rather than spent on the first case."""
    return islice((line for manifest, run in runs for line in _annotations(manifest, run)), ERRORS_A_STEP)


def _annotations(manifest: Manifest, run: Run) -> Iterator[str]:
    unjudged = (_on_case(manifest, r) for r in run.cases if r.status == "failed" and not r.material)
    by_cause = [_on_changes(manifest, cause) for cause in causes_of(run.cases)[:ERRORS_A_STEP]]
    return (line for turn in zip_longest(unjudged, *by_cause) for line in turn if line)


def _on_case(manifest: Manifest, record: CaseRecord) -> str:
    message = record.error.message if record.error else "Create it with: pytest --create-golden"
    subject = manifest.subject(record.id)
    return _error(manifest.path, subject.line if subject else 1, f"{record.id}: {record.label}", message)


def _on_changes(manifest: Manifest, cause: Cause) -> Iterator[str]:
    for case_id, change in ((case_id, c) for case_id, changes in cause.changes.items() for c in changes):
        title = f"{case_id}: {change.reason}"
        message = f"{format_path(change.path)}: {describe_change(change, 200)}"
        if group := manifest.match_groups.get(case_id):
            yield _error(manifest.path, group.line, title, message)
        else:
            golden = manifest.case(case_id).golden
            path = change.path[:-1] if change.reason is Reason.EXTRA_ITEM else change.path
            yield _error(golden, _line_of(golden, path), title, message)


def _line_of(golden: Path, path: FieldPath) -> int:
    """JSON is YAML, whose reader knows lines."""
    try:
        return read_yaml(golden).at(*path).line
    except InputError:
        return 1


def _error(file: Path, line: int, title: str, message: str) -> str:
    name = Path(os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or Path.cwd())).as_posix()
    return f"::error file={_property(name)},line={line},title={_property(title)}::{_data(shorten(message, 2000))}"


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
