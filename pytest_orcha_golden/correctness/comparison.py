"""Two runs against the same goldens: what was fixed, what broke, and whether that is more than chance."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from pytest_orcha_golden.correctness.accuracy import Tally, field_accuracy, is_scored, wrong_changes
from pytest_orcha_golden.correctness.causes import describe_change
from pytest_orcha_golden.correctness.repeats import occurrences
from pytest_orcha_golden.diff import Change, FieldPath, Reason, Rules, format_path
from pytest_orcha_golden.diff.places import golden_paths
from pytest_orcha_golden.figures import SIGNIFICANCE, percent, sign_test
from pytest_orcha_golden.markup.terminal import plural, table
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict

_CHANGES_LISTED = 10


class CaseComparison(Struct, frozen=True, rename="kebab"):
    id: str
    fixed: list[Change]
    broken: list[Change]
    still_wrong: list[Change]


class Scores(Struct, frozen=True):
    accuracy: float | None
    precision: float | None
    recall: float | None
    counts: Tally

    @classmethod
    def of(cls, tally: Tally) -> "Scores":
        return cls(tally.accuracy, tally.precision, tally.recall, tally)


class Comparison(Struct, frozen=True, kw_only=True, rename="kebab"):
    cases: list[CaseComparison]
    not_compared: dict[str, str]
    new_errors: list[str]
    old: Scores
    new: Scores
    fields: dict[str, dict[str, Scores]]
    better: int
    worse: int
    p_value: float

    @property
    def regressed(self) -> bool:
        return bool(self.new_errors) or any(case.broken for case in self.cases)


def compare_runs(old: Mapping[str, CaseRecord], new: Mapping[str, CaseRecord]) -> Comparison:
    """Both by case id, and both judged against the same goldens."""
    reasons = {name: _why_not(old.get(name), new.get(name)) for name in {**old, **new}}
    paired = [name for name, why in reasons.items() if why is None]
    cases = [_compare_case(old[name], new[name]) for name in paired]
    scored = [name for name in paired if is_scored(old[name])]
    before, after = (field_accuracy(run[name] for name in scored) for run in (old, new))
    moved = [
        case.id
        for case in cases
        if (case.fixed or case.broken or case.still_wrong) and is_scored(old[case.id])
    ]
    gains = [_mistakes(old[name]) - _mistakes(new[name]) for name in moved]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return Comparison(
        cases=cases,
        not_compared={name: why for name, why in reasons.items() if why},
        new_errors=[name for name in new if new[name].error and name in old and not old[name].error],
        old=Scores.of(Tally.total(before.values())),
        new=Scores.of(Tally.total(after.values())),
        fields={
            field: {"old": Scores.of(before.get(field, Tally())), "new": Scores.of(after.get(field, Tally()))}
            for field in {**before, **after}
        },
        better=better,
        worse=worse,
        p_value=sign_test(better, worse),
    )


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    for case in comparison.cases:
        kinds = {"broken": case.broken, "fixed": case.fixed, "still wrong": case.still_wrong}
        if any(kinds.values()):
            yield case.id
        for kind, changes in kinds.items():
            for change in changes[:_CHANGES_LISTED]:
                was = "was " if kind == "fixed" else ""
                yield f"  {kind:<11}  {format_path(change.path)}  {was}{describe_change(change)}"
            if len(changes) > _CHANGES_LISTED:
                yield f"  {kind:<11}  and {len(changes) - _CHANGES_LISTED:,} more (--json has all)"
    yield from (f"{name}  not compared: {why}" for name, why in comparison.not_compared.items())
    yield ""
    imperfect = {
        f: s for f, s in comparison.fields.items() if s["old"].counts.mistakes or s["new"].counts.mistakes
    }
    rows = [_row(field, scores["old"], scores["new"]) for field, scores in imperfect.items()]
    yield from table(
        ("field", "accuracy", "precision", "recall"),
        [*rows, _row("all fields", comparison.old, comparison.new)],
        right=(1, 2, 3),
    )
    yield ""
    fixed, broken, still = (
        sum(len(getattr(case, kind)) for case in comparison.cases)
        for kind in ("fixed", "broken", "still_wrong")
    )
    yield f"{fixed:,} fixed, {broken:,} broken, {still:,} still wrong, in {plural(len(comparison.cases), 'case')}."
    direction = "better" if comparison.better > comparison.worse else "worse"
    reading = f"{direction} by more than chance" if comparison.p_value < SIGNIFICANCE else "could be chance"
    yield (
        f"{plural(comparison.better, 'document')} better, {comparison.worse:,} worse: {reading} "
        f"(sign test, p = {comparison.p_value:.2g})."
    )


def _row(name: str, old: Scores, new: Scores) -> list[str]:
    pairs = ((old.accuracy, new.accuracy), (old.precision, new.precision), (old.recall, new.recall))
    return [name, *(" → ".join(percent(share).rjust(5) for share in pair) for pair in pairs)]


def _mistakes(record: CaseRecord) -> int:
    return Tally.total(field_accuracy([record]).values()).mistakes


def _why_not(old: CaseRecord | None, new: CaseRecord | None) -> str | None:
    if old is None or new is None:
        return f"only in the {'new' if old is None else 'old'} run"
    for side, record in (("new", new), ("old", old)):
        if record.error:
            return f"error in the {side} run ({record.error.stage})"
    if CaseVerdict.NO_GOLDEN in (old.verdict, new.verdict):
        return "no golden"
    if old.inputs and new.inputs and old.inputs.document != new.inputs.document:
        return "its document changed between the runs"
    return None


def _compare_case(old: CaseRecord, new: CaseRecord) -> CaseComparison:
    before, after = wrong_changes(old), wrong_changes(new)
    # Extra items have no place in the golden, so they are told apart by their content.
    extras = [[change for change in side if change.reason is Reason.EXTRA_ITEM] for side in (before, after)]
    seen = occurrences(extras, None if new.group else Rules.from_mapping(new.rules or {}))
    placed_before, placed_after = (
        [c for c in side if c.reason is not Reason.EXTRA_ITEM] for side in (before, after)
    )
    was_wrong = {place for change in placed_before for place in _places(change)}
    is_wrong = {place for change in placed_after for place in _places(change)}
    holds_wrong = {place[:length] for place in is_wrong for length in range(len(place))}
    return CaseComparison(
        new.id,
        fixed=[c for c in placed_before if not _within(c, is_wrong) and holds_wrong.isdisjoint(_places(c))]
        + [extra.change for extra in seen if extra.attempts == {0}],
        broken=[c for c in placed_after if not _within(c, was_wrong)]
        + [e.change for e in seen if e.attempts == {1}],
        still_wrong=[c for c in placed_after if _within(c, was_wrong)]
        + [e.change for e in seen if len(e.attempts) == 2],
    )


def _places(change: Change) -> list[FieldPath]:
    """A list's order is a place of its own, beside its items."""
    return [(*change.path, -1)] if change.reason is Reason.ORDER_CHANGED else golden_paths(change)


def _within(change: Change, places: set[FieldPath]) -> bool:
    return all(any(path[:n] in places for n in range(len(path) + 1)) for path in _places(change))
