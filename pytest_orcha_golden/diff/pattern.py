"""Path patterns, such as `line-items[*].debit-account.number`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.paths import spelling, visible
from pytest_orcha_golden.errors import RulesError

# Stands for an item that has no position in the golden, so only a wildcard matches it.
NO_INDEX = -1

# How many of a pattern's steps may have been used up so far. Tracking all at once keeps matching linear.
Progress: TypeAlias = frozenset[int]

_LONGEST_PATTERN = 10_000
_STEP = re.compile(
    r"""\.(?P<wildcard>\*\*?)
      | \.(?P<key>[^.\[\]*"\s](?:[^.\[\]*"\n]*[^.\[\]*"\s])?)
      | \[(?: (?P<index>[0-9]{1,18}) | (?P<quoted>"(?:[^"\\]|\\.)*") | \* )\]""",
    re.VERBOSE,
)


class _Wildcard(Enum):
    KEY = "*"
    INDEX = "[*]"
    DEPTH = "**"


@dataclass(frozen=True)
class Pattern:
    """Starts at the root, and selects a field with all that is under it. Keys match in any spelling."""

    text: str
    _steps: tuple[str | int | _Wildcard, ...] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        if not isinstance(text, str) or not text.strip() or len(text) > _LONGEST_PATTERN:
            raise _invalid(str(text), f"it must be text of 1 to {_LONGEST_PATTERN:,} characters")
        source = text.strip()
        if source == "$" or source.startswith(("$.", "$[")):
            source = source[1:]
        elif not source.startswith("["):
            source = f".{source}"
        steps: list[str | int | _Wildcard] = []
        position = 0
        while position < len(source):
            match = _STEP.match(source, position)
            step = _read_step(match) if match else None
            if match is None or step is None:
                raise _invalid(text, f"cannot read it from '{source[position:][:20]}' on")
            if step is not _Wildcard.DEPTH or steps[-1:] != [step]:
                steps.append(step)
            position = match.end()
        return cls(text, tuple(steps))

    def __str__(self) -> str:
        return self.text

    @property
    def has_index(self) -> bool:
        return any(isinstance(step, int) for step in self._steps)

    @property
    def is_open_ended(self) -> bool:
        """Whether it ends in `**`, and so names no field in particular."""
        return self._steps[-1:] == (_Wildcard.DEPTH,)

    def selects(self, path: FieldPath) -> bool:
        progress = self.start()
        for step in path:
            if not progress or self.ends(progress):
                break
            progress = self.advance(progress, step)
        return self.ends(progress)

    def selects_change(self, change: Change) -> bool:
        """As `selects`, but a fixed index is the golden's and so selects no extra item."""
        if change.reason is Reason.EXTRA_ITEM:
            return self.selects((*change.path[:-1], NO_INDEX))
        return self.selects(change.path)

    def may_select_under(self, path: FieldPath) -> bool:
        """Whether it could select something strictly below the path."""
        progress = self.start()
        for step in path:
            if self.ends(progress):
                break
            progress = self.advance(progress, step)
        return bool(progress)

    def find(self, value: Json) -> list[FieldPath]:
        """The fields of the value at which the pattern ends."""
        return list(self._find(value, (), self.start()))

    def start(self) -> Progress:
        return self._past_depth([0])

    def advance(self, progress: Progress, step: str | int) -> Progress:
        found = (spelling(step), _Wildcard.KEY) if isinstance(step, str) else (step, _Wildcard.INDEX)
        open_steps = [(used, self._steps[used]) for used in progress if used < len(self._steps)]
        return self._past_depth(
            used if wanted is _Wildcard.DEPTH else used + 1
            for used, wanted in open_steps
            if wanted is _Wildcard.DEPTH or wanted in found
        )

    def ends(self, progress: Progress) -> bool:
        return len(self._steps) in progress

    def continues(self, progress: Progress) -> bool:
        return any(used < len(self._steps) for used in progress)

    def next_indexes(self, progress: Progress) -> set[int]:
        """The fixed indexes that could match the next step."""
        return {step for used in progress for step in self._steps[used : used + 1] if isinstance(step, int)}

    def _past_depth(self, counts: Iterable[int]) -> Progress:
        """`**` also matches no step at all."""
        progress = frozenset(counts)
        return progress | {used + 1 for used in progress if _Wildcard.DEPTH in self._steps[used : used + 1]}

    def _find(self, value: Json, path: FieldPath, progress: Progress) -> Iterator[FieldPath]:
        if self.ends(progress):
            yield path
        if isinstance(value, dict | list) and self.continues(progress):
            for step, child in value.items() if isinstance(value, dict) else enumerate(value):
                if further := self.advance(progress, step):
                    yield from self._find(child, (*path, step), further)


def _read_step(match: re.Match[str]) -> str | int | _Wildcard | None:
    if match["wildcard"]:
        return _Wildcard(match["wildcard"])
    if match["key"]:
        return spelling(match["key"])
    if match["index"]:
        return int(match["index"])
    if not match["quoted"]:
        return _Wildcard.INDEX
    try:
        return spelling(json.loads(match["quoted"]))
    except ValueError:
        return None


def _invalid(text: str, problem: str) -> RulesError:
    return RulesError(
        visible(f"'{text[:100]}' is not a path pattern: {problem}. ")
        + "Write keys with dots between them, as in line-items[*].amount: [*] is any index, [2] one, "
        '* any one key, ** any depth, $ the root, and ["a.b"] a key with punctuation.'
    )
