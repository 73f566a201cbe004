"""What a matcher is given, and what it gives back. Lines are counted from 1."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.llm import Answer


class Field(StrEnum):
    ACCOUNT = "account"
    COST_CENTER = "cost_center"

    @property
    def label(self) -> str:
        return "account" if self is Field.ACCOUNT else "cost centre"


class Line(Struct, frozen=True, kw_only=True):
    index: int
    description: str
    amount: float | None = None


class Invoice(Struct, frozen=True, kw_only=True):
    """It holds neither the truth nor the current assignments, so no matcher can copy them."""

    number: str
    supplier: str
    lines: tuple[Line, ...]
    currency: str = ""


class Resemblance(Struct, frozen=True):
    """How many of a pattern's bookings are among a line's nearest, and how similar the best one is."""

    line: int
    similarity: float
    count: int


class Pattern(Struct, frozen=True, kw_only=True):
    """Earlier bookings with the same supplier, wording, account and cost centre."""

    supplier: str
    description: str
    account: str
    cost_center: str
    cluster_count: int
    resembles: tuple[Resemblance, ...]

    def number(self, field: Field) -> str:
        return self.account if field is Field.ACCOUNT else self.cost_center


class Question(Struct, frozen=True, kw_only=True):
    """One field of all lines of one invoice."""

    field: Field
    invoice: Invoice
    choices: Chart
    patterns: tuple[Pattern, ...]


class Assignment(Struct, frozen=True):
    """A `number` of None declines to answer, which counts as wrong."""

    line: int
    number: str | int | None
    confidence: float | None = None
    reasoning: str | None = None


class Reply(Struct, frozen=True, kw_only=True):
    """Assignments, with the exchange behind them for the report."""

    assignments: Sequence[Assignment] = ()
    prompt: str | None = None
    answer: Answer | None = None
    malformed: str | None = None
    """Why the answer could not be read."""
    failure: str | None = None
    """Why there is no answer at all."""


class Matcher(Protocol):
    """Called once for each field of an invoice. Give it a `concurrency` to be called from several threads."""

    def __call__(self, question: Question, /) -> Sequence[Assignment] | Reply: ...
