"""The record of an evaluation. The text, the page and the JSON all come from it."""

from enum import StrEnum

from msgspec import Struct

from pytest_orcha_golden.evaluation.protocol import Field, Pattern
from pytest_orcha_golden.llm import Answer


class Source(StrEnum):
    """Who assigned: the matcher under test, the history vote, or the pipeline when it ingested."""

    MATCHER = "matcher"
    BASELINE = "baseline"
    CURRENT = "current"


class Flag(StrEnum):
    NO_ANSWER = "no-answer"
    NOT_IN_CHART = "not-in-chart"
    WRONG_LINES = "wrong-line-count"
    MALFORMED = "invalid-json"
    FAILED = "call-failed"


class Guess(Struct, frozen=True, kw_only=True):
    number: str | None = None
    name: str = ""
    correct: bool | None
    """None where the truth file is silent."""
    flag: Flag | None = None
    confidence: float | None = None
    reasoning: str = ""


class Outcome(Struct, frozen=True, kw_only=True):
    """One field of one line."""

    truth: str | None
    truth_name: str
    guesses: dict[Source, Guess]


class LineResult(Struct, frozen=True, kw_only=True):
    line: int
    description: str
    amount: float | None
    fields: dict[Field, Outcome]


class Exchange(Struct, frozen=True):
    prompt: str | None
    response: Answer | None
    failure: str | None


class InvoiceResult(Struct, frozen=True, kw_only=True):
    number: str
    supplier: str
    document_id: str
    currency: str
    issue_types: list[str]
    lines: list[LineResult]
    patterns: tuple[Pattern, ...]
    exchanges: dict[Field, Exchange]

    def outcomes(self, field: Field) -> list[Outcome]:
        """Those that the truth file speaks of."""
        found = (line.fields.get(field) for line in self.lines)
        return [outcome for outcome in found if outcome and outcome.truth is not None]

    def tally(self, field: Field, source: Source = Source.MATCHER) -> tuple[int, int]:
        """Lines right, and lines scored."""
        outcomes = self.outcomes(field)
        return sum(bool(outcome.guesses[source].correct) for outcome in outcomes), len(outcomes)


class InvoiceError(Struct, frozen=True):
    number: str
    supplier: str
    error: str
    truth_rows: dict[Field, int]


class Accuracy(Struct, frozen=True):
    """With its 95% interval. The shares are None where nothing was scored."""

    correct: int
    total: int
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None


class Score(Struct, frozen=True):
    lines: Accuracy
    invoices: Accuracy


class Comparison(Struct, frozen=True):
    """Invoices on which the matcher has more lines right, or fewer, and a two-sided sign test of that."""

    better: int
    worse: int
    p_value: float


class Confusion(Struct, frozen=True):
    truth: str
    truth_name: str
    predicted: str | None
    predicted_name: str
    count: int


class ConfidenceBand(Struct, frozen=True):
    band: str
    mean_confidence: float | None
    lines: Accuracy


class FieldScores(Struct, frozen=True, kw_only=True):
    overall: dict[Source, Score]
    matcher_against: dict[Source, Comparison]
    by_issue_type: dict[str, dict[Source, Score]]
    confusions: list[Confusion]
    by_confidence: list[ConfidenceBand]
    flags: dict[Flag, int]


class Usage(Struct, frozen=True, kw_only=True):
    """`calls` includes the cached and the failed. Tokens and `model_seconds` are those spent in this run."""

    calls: int
    cached_calls: int
    failed_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    model_seconds: float
    seconds: float


class Setup(Struct, frozen=True, kw_only=True):
    pipeline: str
    matcher: str
    model: str | None
    bookings: int
    similarity: str
    k: int
    threshold: float


class Evaluation(Struct, frozen=True, kw_only=True):
    version: int = 1
    setup: Setup
    scores: dict[Field, FieldScores]
    usage: Usage
    notes: list[str]
    errors: list[InvoiceError]
    invoices: list[InvoiceResult]

    def sources(self) -> dict[Source, str]:
        """The sources to show, with their labels. The baseline is not shown beside itself."""
        if self.setup.matcher == "history":
            return {Source.MATCHER: "history", Source.CURRENT: "current"}
        return {Source.MATCHER: self.setup.matcher, Source.BASELINE: "history", Source.CURRENT: "current"}
