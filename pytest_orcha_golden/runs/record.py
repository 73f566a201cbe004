"""The record of a run. Every report, `show`, `accept` and `compare` is made from it, and it is the JSON report."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pytest_orcha_golden.diff import Change, FieldPath, Json, Reason
from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError, Stage, as_pipeline_error
from pytest_orcha_golden.markup.terminal import shorten

FORMAT_VERSION = 1
_LONGEST_MESSAGE = 20_000
REPORT_MARK = "pytest-orcha-golden run report"
"""Stands near the top of every report, so that writing one does not count as a change to the code."""


class CaseVerdict(StrEnum):
    """From best to worst."""

    IDENTICAL = "identical"
    TRIVIAL_ONLY = "trivial-only"
    MATERIAL_DIFF = "material-diff"
    NO_GOLDEN = "no-golden"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(CaseVerdict).index(self)


Status = Literal["passed", "failed", "xfailed"]
_REMARKS = {
    "pinned": "pinned",
    "known-failures": "holds a known failure",
    "alternatives": "not among the alternatives",
    "expected-edges": "required",
    "forbidden-edges": "forbidden",
}


class Record(Struct, frozen=True, kw_only=True, rename="kebab"):
    pass


class Failure(Record, frozen=True, kw_only=True):
    stage: Stage
    message: str
    whole_pipeline: bool = False

    @classmethod
    def of(cls, error: BaseException, stage: Stage = Stage.SETUP) -> "Failure":
        known = as_pipeline_error(error, stage)
        return cls(
            stage=known.stage,
            message=shorten(str(known), _LONGEST_MESSAGE),
            whole_pipeline=isinstance(known, PipelineUnavailableError),
        )

    def as_exception(self) -> PipelineError:
        return (PipelineUnavailableError if self.whole_pipeline else PipelineError)(self.message, self.stage)


class KnownFailure(Record, frozen=True, kw_only=True):
    """With no changes, it is fixed."""

    pattern: str
    why: str
    changes: tuple[Change, ...]


class Protected(Record, frozen=True, kw_only=True):
    """A material change that no update may write. `by` is the manifest key that says so."""

    path: FieldPath
    reason: Reason
    by: str


class Variant(Record, frozen=True, kw_only=True):
    value: Json
    count: int
    wrong: bool


class RepeatedField(Record, frozen=True, kw_only=True):
    """What the attempts made of a field that at least one of them got wrong."""

    path: FieldPath
    variants: tuple[Variant, ...]
    label: str | None = None

    @property
    def always_wrong(self) -> bool:
        return all(variant.wrong for variant in self.variants)


class Update(Record, frozen=True, kw_only=True):
    """What an update or an accept did to a golden, and what it refused, with the reason."""

    created: bool = False
    accepted: tuple[Change, ...] = ()
    refused: tuple[str, ...] = ()


class Inputs(Record, frozen=True, kw_only=True):
    """Hashes, taken before submitting. `everything` adds tenant, master data, pipeline settings and code."""

    document: str
    everything: str | None = None


class CaseRecord(Record, frozen=True, kw_only=True, dict=True):
    """A case or a match group. The verdict and changes are those after any update."""

    id: str
    verdict: CaseVerdict
    status: Status
    type: str | None = None
    group: bool = False
    description: str = ""
    manifest: str | None = None
    """Its path from pytest's root folder, in a run with several."""
    pipeline: str = ""
    pipeline_kind: str = ""
    document: str | None = None
    golden_file: str = ""
    material: tuple[Change, ...] = ()
    trivial: tuple[Change, ...] = ()
    protected: tuple[Protected, ...] = ()
    known_failures: tuple[KnownFailure, ...] = ()
    repeats: tuple[RepeatedField, ...] = ()
    error: Failure | None = None
    update: Update | None = None
    seconds: float = 0.0
    produced_at: float = 0.0
    reused: bool = False
    commit_sha: str | None = None
    kept_tenants: tuple[str, ...] = ()
    inputs: Inputs | None = None
    marked_xfail: bool = False
    overridden: bool = False
    """A fixture changed the case or its golden, so only pytest can judge it again."""
    non_finite: bool = False
    """The output held NaN or infinity, which JSON cannot: they stand here as text."""
    rules: dict[str, Any] | None = None
    golden: Json = None
    outputs: tuple[Json, ...] = ()
    """One for each attempt, the worst first; none if any attempt failed."""

    @property
    def output(self) -> Json:
        return self.outputs[0] if self.outputs else None

    @property
    def label(self) -> str:
        return "xfail" if self.status == "xfailed" else str(self.verdict)

    @cached_property
    def remarks(self) -> dict[tuple[FieldPath, Reason], str]:
        """What to print beside each protected change."""
        return {(entry.path, entry.reason): _REMARKS[entry.by] for entry in self.protected}

    def remark(self, change: Change) -> str | None:
        return self.remarks.get((change.path, change.reason))

    def can_accept(self, change: Change) -> bool:
        return not (
            self.non_finite
            or self.marked_xfail
            or self.overridden
            or (change.path, change.reason) in self._unacceptable
        )

    @cached_property
    def _unacceptable(self) -> set[tuple[FieldPath, Reason]]:
        disputed = {field.path for field in self.repeats if len(field.variants) > 1}
        return {(entry.path, entry.reason) for entry in self.protected} | {
            (change.path, change.reason) for change in self.material if change.path in disputed
        }

    @property
    def needs_attention(self) -> bool:
        return self.status != "passed" or bool(self.known_failures or self.update)


class Shard(Record, frozen=True, kw_only=True):
    """`selection` is a hash of all the tests that were divided."""

    index: int
    count: int
    selection: str


class Run(Record, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    format: str = REPORT_MARK
    id: str
    pipeline: str
    started: str = ""
    seconds: float = 0.0
    commit: str | None = None
    shard: Shard | None = None
    skipped: tuple[str, ...] = ()
    unfinished: tuple[str, ...] = ()
    """Selected, but the run ended first."""
    gaps: tuple[str, ...] = ()
    """Why a merged run is not whole, if it is not."""
    cases: tuple[CaseRecord, ...] = ()


def count_labels(records: Iterable[CaseRecord]) -> dict[str, int]:
    counts = Counter(record.label for record in records)
    return {label: counts[label] for label in (*map(str, CaseVerdict), "xfail") if label in counts}


encode = msgspec.json.Encoder(decimal_format="number").encode
decode_record = msgspec.json.Decoder(CaseRecord).decode
decode_run = msgspec.json.Decoder(Run).decode
