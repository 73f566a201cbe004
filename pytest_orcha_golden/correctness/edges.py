"""Judging a match group's edges. Its golden lists further edges that are allowed."""

from collections.abc import Iterable

import msgspec

from pytest_orcha_golden.correctness.expectations import Sorted
from pytest_orcha_golden.diff import Change, Json, Reason
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.suite.model import MatchGroup


class _Edge(msgspec.Struct):
    a: str
    b: str
    score: float = 0.0

    @property
    def ends(self) -> tuple[str, ...]:
        return tuple(sorted((self.a, self.b)))


class _Edges(msgspec.Struct):
    edges: list[_Edge]


def sort_edges(group: MatchGroup, golden: Json, output: Json) -> Sorted:
    scores = {edge.ends: edge.score for edge in _edges(group, output)}
    expected = {edge.ends: edge.min_score for edge in group.expected_edges}
    named = {*expected, *(edge.ends for edge in group.forbidden_edges)}
    allowed = [edge.ends for edge in _edges(group, golden) if edge.ends not in named]
    material = []
    for ends, least in expected.items():
        if ends not in scores:
            material.append(
                _change(ends, {"min-score": least}, None, Reason.MISSING_ITEM, "an expected match")
            )
        elif not scores[ends] >= least:
            material.append(
                _change(ends, least, scores[ends], Reason.VALUE_MISMATCH, "the score is under min-score")
            )
    material += [
        _change(ends, None, {"score": score}, Reason.EXTRA_ITEM, "matched, but not expected")
        for ends, score in scores.items()
        if ends not in expected and ends not in allowed
    ]
    gone = [
        _change(ends, "allowed", None, Reason.MISSING_ITEM, "only expected-edges are required")
        for ends in allowed
        if ends not in scores
    ]
    return Sorted(tuple(material), tuple(gone))


def edge_protection(group: MatchGroup, change: Change) -> str | None:
    """The manifest key that keeps this change from being written, if any does."""
    if change.reason is not Reason.EXTRA_ITEM:
        return "expected-edges"
    return "forbidden-edges" if any(edge.ends == change.path[1:] for edge in group.forbidden_edges) else None


def with_edges(golden: Json, changes: Iterable[Change]) -> Json:
    added = [{"a": change.path[1], "b": change.path[2]} for change in changes]
    kept = golden or {"edges": []}
    return {**kept, "edges": [*kept["edges"], *added]}


def _edges(group: MatchGroup, value: Json) -> list[_Edge]:
    try:
        return [] if value is None else msgspec.convert(value, _Edges, strict=False).edges
    except msgspec.ValidationError as error:
        raise InputError(
            f'{group.golden} is not a group\'s golden ({error}). Write it as {{"edges": [{{"a": "ID", "b": "ID"}}]}}.'
        ) from error


def _change(ends: tuple[str, ...], expected: Json, actual: Json, reason: Reason, note: str) -> Change:
    return Change(path=("edges", *ends), expected=expected, actual=actual, reason=reason, note=note)
