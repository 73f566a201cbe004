"""The write policy: the one place that decides what may reach a golden, for updates, `accept` and `review`."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from pytest_orcha_golden.correctness.edges import with_edges
from pytest_orcha_golden.correctness.judge import Judgement
from pytest_orcha_golden.diff import (
    Change,
    FieldPath,
    Json,
    Reason,
    apply_changes,
    format_path,
    has_non_finite,
    is_empty,
)
from pytest_orcha_golden.diff.collapse import collapse
from pytest_orcha_golden.diff.places import assignment_numbered_at
from pytest_orcha_golden.runs.record import Update
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup

_WHY_PROTECTED = {
    "pinned": "touches a pinned field or its line; edit the golden by hand if it is wrong",
    "known-failures": "touches a known failure, whose right value the golden keeps",
    "alternatives": "touches a field with alternatives; add the value to them in the manifest if it is right",
    "expected-edges": "is in expected-edges, which no golden excuses",
    "forbidden-edges": "is in forbidden-edges, which no golden excuses",
}
_SLIDES = "would move a line that the manifest names by index; edit the golden and that index together"
NON_FINITE = "the output holds NaN or infinity, which no golden can; fix the pipeline"
MARKED_XFAIL = "it is marked xfail, so its output is not trusted; remove the marker and run it again"


class Request(Struct, frozen=True, kw_only=True):
    """What the user asked to have written. With no `wanted`, only a missing golden is."""

    wanted: Callable[[Change], bool] | None
    create: bool = True
    force: bool = False
    force_option: str = "--golden-force"


class Decision(Struct, frozen=True):
    """`golden` is what to write, or None to leave the file alone."""

    golden: Json
    update: Update | None


def every_change(change: Change) -> bool:
    return True


def sandbox_refusal(manifest: Manifest, name: str, kind: str, *, named: bool, option: str) -> str | None:
    """A stand-in's output must not replace a real pipeline's by accident."""
    if kind != "sandbox" or named or all(entry.kind == "sandbox" for entry in manifest.pipelines.values()):
        return None
    return (
        f"The pipeline {name!r} is the sandbox, a stand-in, and this manifest has a real pipeline too. "
        f"To write the sandbox's output to goldens, name it on the command line: {option} {name}"
    )


def decide(subject: Case | MatchGroup, golden: Json, judgement: Judgement, request: Request) -> Decision:
    if isinstance(subject, Case) and golden is None:
        return _create(judgement, request) if request.create else Decision(None, None)
    wanted = [change for change in judgement.material if request.wanted and request.wanted(change)]
    if not wanted:
        return Decision(None, None)
    if any(map(has_non_finite, judgement.outputs)):
        return _refuse(NON_FINITE)
    is_guarded = isinstance(subject, Case) and not request.force
    if is_guarded and (loss := collapse(golden, judgement.outputs, judgement.agreed)):
        return _refuse(f"{loss}; if that is right, add {request.force_option}")
    agreed = set(map(id, judgement.agreed))
    protected = {(entry.path, entry.reason): _WHY_PROTECTED[entry.by] for entry in judgement.protected}
    refused: list[str] = []

    def sift(changes: Sequence[Change], objection: Callable[[Change], str | None]) -> list[Change]:
        verdicts = [(change, objection(change)) for change in changes]
        refused.extend(f"{format_path(change.path)} {why}" for change, why in verdicts if why)
        return [change for change, why in verdicts if not why]

    wanted = sift(wanted, lambda change: protected.get((change.path, change.reason)))
    wanted = sift(wanted, lambda change: None if id(change) in agreed else "differs between the attempts")
    wanted = sift(wanted, _stray_confidence(judgement.material, wanted))
    if isinstance(subject, MatchGroup):
        updated = with_edges(golden, wanted)
    else:
        patched = apply_changes(
            golden, judgement.outputs[0], wanted, subject.rules, _anchors(subject, golden)
        )
        sliding = set(map(id, patched.refused))
        wanted, updated = (
            sift(wanted, lambda change: _SLIDES if id(change) in sliding else None),
            patched.value,
        )
    return Decision(
        updated if wanted else None, Update(accepted=tuple(wanted), refused=tuple(dict.fromkeys(refused)))
    )


def _create(judgement: Judgement, request: Request) -> Decision:
    output = judgement.outputs[0]
    if any(map(has_non_finite, judgement.outputs)):
        return _refuse(NON_FINITE)
    if is_empty(output) and not request.force:
        return _refuse(f"the output is empty; if that is right, add {request.force_option}")
    if judgement.repeats:
        return _refuse(
            "the attempts disagree, so none can be the golden; create it from a single run, and correct it"
        )
    return Decision(output, Update(created=True))


def _stray_confidence(material: Sequence[Change], chosen: Sequence[Change]) -> Callable[[Change], str | None]:
    """The confidence of an account that is not being accepted says nothing about the golden's."""
    changed, accepted = ({assignment_numbered_at(c.path) for c in changes} for changes in (material, chosen))
    left_behind = changed - accepted

    def objection(change: Change) -> str | None:
        is_stray = change.reason is Reason.CONFIDENCE_SHIFT and change.path[:-1] in left_behind
        return "belongs to another number; accept the two together" if is_stray else None

    return objection


def _anchors(case: Case, golden: Json) -> list[FieldPath]:
    patterns = [*(pattern for _, pattern in case.expectations.patterns()), *case.rules.indexed_patterns]
    return [path for pattern in patterns if pattern.has_index for path in pattern.find(golden)]


def _refuse(why: str) -> Decision:
    return Decision(None, Update(refused=(why,)))
