"""What the page knows of every case before it is opened: enough to list it, find it and accept it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from pytest_orcha_golden.correctness.causes import Cause, Commands, in_any_spelling, show_value
from pytest_orcha_golden.correctness.html.locks import can_create, lock_of
from pytest_orcha_golden.correctness.selection import name_of
from pytest_orcha_golden.diff import Change, format_path, generalize
from pytest_orcha_golden.runs.record import CaseRecord

TONES = {
    "identical": "good",
    "trivial-only": "good",
    "material-diff": "bad",
    "no-golden": "accent",
    "error": "warn",
    "xfail": "neutral",
}
_SEARCHED_LENGTH = 120


class Trait(NamedTuple):
    tone: str
    meaning: str


TRAITS = {
    "pinned": Trait("bad", "wrong in a pinned field"),
    "flaky": Trait("warn", "flaky"),
    "known failure": Trait("neutral", "with a known failure"),
    "fixed": Trait("good", "with a known failure fixed"),
    "created": Trait("accent", "with a new golden"),
    "updated": Trait("accent", "with an updated golden"),
    "refused": Trait("warn", "with an update refused"),
    "reused": Trait("neutral", "with reused output"),
}


class Entry(Struct, rename="camel"):
    id: str
    argument: str
    """The id, quoted for a shell."""
    type: str
    group: bool
    description: str
    label: str
    stage: str | None
    tone: str
    traits: list[str]
    seconds: float
    trivial: int
    changes: list[tuple[int, str | None]]
    """Of each material change: its cause's number, and its `--change` option unless it is locked."""
    can_create: bool
    words: str
    """What a search looks through, besides the above."""


class CauseOptions(Struct, rename="camel"):
    field: str
    reason: str
    selects: str
    """The same for two causes whose fields one pattern selects, as a key matches in any spelling."""


class Catalogue:
    def __init__(self, causes: Sequence[Cause], commands: Commands) -> None:
        self._numbers = {(cause.field, cause.reason): number for number, cause in enumerate(causes)}
        self.causes = [_cause_options(cause) for cause in causes]
        self.command = {"start": Commands().plain("accept"), "options": shlex.join(commands.options)}

    def entry(self, record: CaseRecord) -> Entry:
        return Entry(
            id=record.id,
            argument=shlex.quote(record.id),
            type=record.type or "",
            group=record.group,
            description=record.description,
            label=record.label,
            stage=record.error.stage if record.error else None,
            tone=TONES[record.label],
            traits=_traits(record),
            seconds=round(record.seconds, 1),
            trivial=len(record.trivial),
            changes=[
                (self._numbers[generalize(change.path), change.reason], _selector(record, change))
                for change in record.material
            ],
            can_create=can_create(record),
            words=_words(record),
        )


def _cause_options(cause: Cause) -> CauseOptions:
    return CauseOptions(
        _option("--field", cause.field), f"--reason {cause.reason}", in_any_spelling(cause.example[1].path)
    )


def _selector(record: CaseRecord, change: Change) -> str | None:
    return None if lock_of(record, change) else _option("--change", name_of(change))


def _option(name: str, value: str) -> str:
    return shlex.join([f"{name}={value}"] if value.startswith("-") else [name, value])


def _traits(record: CaseRecord) -> list[str]:
    update = record.update
    holds = {
        "pinned": "pinned" in record.remarks.values(),
        "flaky": any(len(field.variants) > 1 for field in record.repeats),
        "known failure": any(known.changes for known in record.known_failures),
        "fixed": any(not known.changes for known in record.known_failures),
        "created": update and update.created,
        "updated": update and update.accepted,
        "refused": update and update.refused,
        "reused": record.reused,
    }
    return [trait for trait in TRAITS if holds[trait]]


def _words(record: CaseRecord) -> str:
    words = [record.document, record.error.message if record.error else None]
    for change in (*record.material, *(it for known in record.known_failures for it in known.changes)):
        values = (show_value(value)[:_SEARCHED_LENGTH] for value in (change.expected, change.actual))
        words += [format_path(change.path), change.reason, change.label, change.note, *values]
    return "\n".join(dict.fromkeys(filter(None, words)))
