"""From a golden and the outputs of one or more attempts to a verdict."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from pytest_orcha_golden.correctness.edges import edge_protection, sort_edges
from pytest_orcha_golden.correctness.expectations import Protection, Sorted, require_selections, sort_changes
from pytest_orcha_golden.correctness.repeats import occurrences, repeated_fields
from pytest_orcha_golden.diff import Change, Json, compare
from pytest_orcha_golden.runs.record import CaseVerdict, KnownFailure, Protected, RepeatedField, Status
from pytest_orcha_golden.suite.model import Case, MatchGroup


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: CaseVerdict
    outputs: tuple[Json, ...]
    """The worst first."""
    material: tuple[Change, ...] = ()
    trivial: tuple[Change, ...] = ()
    agreed: tuple[Change, ...] = ()
    """The first output's material changes that every attempt made."""
    protected: tuple[Protected, ...] = ()
    known_failures: tuple[KnownFailure, ...] = ()
    repeats: tuple[RepeatedField, ...] = ()

    @property
    def status(self) -> Status:
        if self.verdict not in (CaseVerdict.IDENTICAL, CaseVerdict.TRIVIAL_ONLY):
            return "failed"
        return "xfailed" if any(known.changes for known in self.known_failures) else "passed"


def judge(subject: Case | MatchGroup, golden: Json, outputs: Sequence[Json]) -> Judgement:
    """`golden` is None where there is no such file."""
    if isinstance(subject, MatchGroup):
        return _worst(subject, golden, [(sort_edges(subject, golden, output), output) for output in outputs])
    require_selections(subject, [golden, *outputs])
    if golden is None:
        against_first = [compare(outputs[0], output, subject.rules).material for output in outputs[1:]]
        repeats = repeated_fields(occurrences([(), *against_first], subject.rules), len(outputs))
        return Judgement(verdict=CaseVerdict.NO_GOLDEN, outputs=tuple(outputs), repeats=repeats)
    attempts = [(sort_changes(subject, compare(golden, output, subject.rules)), output) for output in outputs]
    return _worst(subject, golden, attempts)


def _worst(subject: Case | MatchGroup, golden: Json, attempts: list[tuple[Sorted, Json]]) -> Judgement:
    attempts.sort(key=lambda attempt: (-len(attempt[0].material), not attempt[0].trivial))
    worst = attempts[0][0]
    material = agreed = worst.material
    known_failures = worst.known_failures
    repeats: tuple[RepeatedField, ...] = ()
    if len(attempts) > 1:
        rules = subject.rules if isinstance(subject, Case) else None
        found = occurrences([changes.material for changes, _ in attempts], rules)
        material = tuple(occurrence.change for occurrence in found)
        agreed = tuple(o.change for o in found if len(o.attempts) == len(attempts))
        repeats = repeated_fields(found, len(attempts))
        known_failures = _still_failing([changes.known_failures for changes, _ in attempts])
    protected: tuple[Protected, ...] = ()
    if material:
        key_of = (
            Protection(subject, golden, material).of
            if isinstance(subject, Case)
            else partial(edge_protection, subject)
        )
        protected = tuple(
            Protected(path=c.path, reason=c.reason, by=key) for c in material if (key := key_of(c))
        )
    clean = CaseVerdict.TRIVIAL_ONLY if worst.trivial else CaseVerdict.IDENTICAL
    return Judgement(
        verdict=CaseVerdict.MATERIAL_DIFF if material else clean,
        outputs=tuple(output for _, output in attempts),
        material=material,
        trivial=worst.trivial,
        agreed=agreed,
        protected=protected,
        known_failures=known_failures,
        repeats=repeats,
    )


def _still_failing(attempts: list[tuple[KnownFailure, ...]]) -> tuple[KnownFailure, ...]:
    """A known failure is fixed only if it is fixed in every attempt."""
    by_pattern: dict[str, list[KnownFailure]] = {}
    for known_failures in attempts:
        for known in known_failures:
            by_pattern.setdefault(known.pattern, []).append(known)
    worst = [(max(seen, key=lambda known: len(known.changes)), len(seen)) for seen in by_pattern.values()]
    return tuple(known for known, count in worst if known.changes or count == len(attempts))
