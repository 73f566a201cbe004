"""Material changes, grouped across cases by field and reason."""

import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.diff import Change, Pattern, Reason, format_value, generalize
from pytest_orcha_golden.diff.change import ITEM_REASONS, FieldPath
from pytest_orcha_golden.diff.paths import spelling
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.markup.terminal import shorten
from pytest_orcha_golden.runs.record import CaseRecord
from pytest_orcha_golden.suite.discovery import find_manifest
from pytest_orcha_golden.suite.model import Manifest


class Cause(Struct):
    field: str
    reason: Reason
    changes: dict[str, list[Change]]
    """By case id."""
    acceptable: bool = False
    pinned: bool = False
    needs_reason: bool = False
    """Whether the field's pattern alone would select another cause's changes too."""

    @property
    def example(self) -> tuple[str, Change]:
        case_id, changes = next(iter(self.changes.items()))
        return case_id, changes[0]

    @property
    def count(self) -> int:
        return sum(map(len, self.changes.values()))

    def includes(self, change: Change) -> bool:
        return change.reason is self.reason and generalize(change.path) == self.field


class Commands(Struct, frozen=True):
    """Commands to copy. `options` names the manifest, pipeline or report where the default would be wrong."""

    options: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    """Holds a command that names no case to the cases of a partial run, which are all that the user saw."""

    @classmethod
    def for_suite(cls, manifest: Manifest, pipeline: str, folder: Path) -> "Commands":
        """For commands that are typed in `folder`."""
        options: list[str] = []
        try:
            found = find_manifest(folder)
        except InputError:
            found = None
        if found != manifest.path:
            options += ["--manifest", os.path.relpath(manifest.path, folder)]
        if manifest.pipelines and {pipeline} != {
            next(iter(manifest.pipelines)),
            os.environ.get("ORCHA_GOLDEN_PIPELINE") or pipeline,
        }:
            options += ["--pipeline", pipeline]
        return cls(tuple(options))

    def for_case(self, verb: str, case_id: str) -> str:
        arguments = (*self.options, "--", case_id) if case_id.startswith("-") else (case_id, *self.options)
        return shlex.join(["orcha-golden", verb, *arguments])

    def for_cause(self, cause: Cause) -> str:
        field = [f"--field={cause.field}"] if cause.field.startswith("-") else ["--field", cause.field]
        reason = ["--reason", str(cause.reason)] if cause.needs_reason else []
        return self.plain("accept", *field, *reason)

    def plain(self, *arguments: str) -> str:
        return shlex.join(["orcha-golden", *arguments, *self.options, *self.scope])

    def create_goldens(self) -> str:
        given = dict(zip(self.options[::2], self.options[1::2], strict=True))
        manifest = [given["--manifest"]] if "--manifest" in given else []
        pipeline = ["--golden-pipeline", given["--pipeline"]] if "--pipeline" in given else []
        return shlex.join(["pytest", *manifest, "--create-golden", *pipeline])

    def from_runs(self, references: Iterable[str]) -> "Commands":
        return Commands((*self.options, *(part for name in references for part in ("--from", name))))


def causes_of(records: Iterable[CaseRecord]) -> list[Cause]:
    """The cause that touches most cases first."""
    causes: dict[tuple[str, Reason], Cause] = {}
    for record in records:
        for change in record.material:
            key = (generalize(change.path), change.reason)
            cause = causes.get(key) or causes.setdefault(key, Cause(*key, {}))
            cause.changes.setdefault(record.id, []).append(change)
            cause.pinned |= record.remark(change) == "pinned"
            cause.acceptable |= record.can_accept(change)
    _mark_overlaps(list(causes.values()))
    return sorted(causes.values(), key=lambda cause: (-len(cause.changes), -cause.count))


def example_of(cause: Cause) -> str:
    """A whole line is better known by its label than by the start of its JSON."""
    _, change = cause.example
    return (
        shorten(change.label, 60)
        if change.reason in ITEM_REASONS and change.label
        else describe_change(change)
    )


def describe_change(change: Change, width: int = 40) -> str:
    expected, actual = (shorten(show_value(value), width) for value in (change.expected, change.actual))
    return f"{expected} → {actual}"


def show_value(value: object) -> str:
    return "(none)" if value is None else format_value(value)


def in_any_spelling(path: FieldPath) -> str:
    """The same for two fields that one pattern selects."""
    return generalize(tuple(spelling(step) if isinstance(step, str) else step for step in path))


def _mark_overlaps(causes: Sequence[Cause]) -> None:
    by_field: dict[str, list[Cause]] = {}
    for cause in causes:
        by_field.setdefault(in_any_spelling(cause.example[1].path), []).append(cause)
    for cause in causes:
        path = cause.example[1].path
        for length in range(len(path) + 1):
            for outer in by_field.get(in_any_spelling(path[:length]), ()):
                outer.needs_reason |= outer is not cause and Pattern.parse(outer.field).selects(path)
