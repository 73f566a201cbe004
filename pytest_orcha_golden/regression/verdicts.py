"""Evidence, the direction that it gives a change, and the verdict on a document."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.diff import Change
from pytest_orcha_golden.pipeline.history import StoredDocument


class Direction(StrEnum):
    """In the order in which a report lists them."""

    WORSE = "worse"
    UNKNOWN = "unknown"
    BETTER = "better"


class Source(StrEnum):
    GOLDEN = "golden"
    ARITHMETIC = "arithmetic"
    CHECKSUM = "checksum"
    TEXT = "text"
    VALIDATION = "validation"
    INSPECTION = "inspection"


class Verdict(StrEnum):
    IDENTICAL = "Identical"
    IMPROVED = "Improved"
    REGRESSED = "Regressed"
    MIXED = "Mixed"
    UNCLEAR = "Unclear"
    FAILED = "Failed"

    @property
    def passes(self) -> bool:
        return self in (Verdict.IDENTICAL, Verdict.IMPROVED)


class Evidence(Struct, frozen=True):
    """With the direction `unknown`, it says that neither side is the better one."""

    source: Source
    direction: Direction
    detail: str
    decisive: bool = True
    """If not, it is a hint: it gives no direction, and keeps anything but a golden from giving the other."""

    @property
    def heading(self) -> str:
        return self.source if self.decisive else f"{self.source} (a hint only)"


class JudgedChange(Struct, frozen=True):
    """`change.expected` is the baseline's value, and `change.actual` the new one."""

    change: Change
    direction: Direction
    evidence: tuple[Evidence, ...] = ()


class Inspection(Struct, frozen=True, kw_only=True, rename="kebab"):
    """What the model read is among each change's evidence."""

    model: str | None
    pages_sent: int = 0
    pages: int = 0
    error: str | None = None


class DocumentResult(Struct, frozen=True, kw_only=True):
    id: str
    document: StoredDocument | None = None
    baseline_commit: str | None = None
    new_commit: str | None = None
    changes: tuple[JudgedChange, ...] = ()
    error: str | None = None
    notes: tuple[str, ...] = ()
    """Evidence that could not be had, and why."""
    inspection: Inspection | None = None
    file: Path | None = None
    """A copy of the document, kept where a person or an agent has to settle the verdict."""

    @property
    def filename(self) -> str | None:
        if self.document is None:
            return None
        return self.document.filename or self.document.file_path.rpartition("/")[2]

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAILED if self.error else verdict_of(judged.direction for judged in self.changes)


def direction_of(evidence: Iterable[Evidence]) -> Direction:
    """Evidence that disagrees gives no direction."""
    evidence = list(evidence)
    decisive = [item for item in evidence if item.decisive]
    heard = decisive if any(item.source is Source.GOLDEN for item in decisive) else evidence
    directions = {item.direction for item in heard}
    return directions.pop() if decisive and len(directions) == 1 else Direction.UNKNOWN


def verdict_of(directions: Iterable[Direction]) -> Verdict:
    found = set(directions)
    if not found:
        return Verdict.IDENTICAL
    if Direction.WORSE in found:
        return Verdict.MIXED if Direction.BETTER in found else Verdict.REGRESSED
    return Verdict.UNCLEAR if Direction.UNKNOWN in found else Verdict.IMPROVED


def count_verdicts(results: Iterable[DocumentResult]) -> dict[Verdict, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in Verdict}
