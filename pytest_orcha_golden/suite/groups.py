"""Checking the cases and edges that a match group names."""

from collections.abc import Collection, Sequence

from pytest_orcha_golden.suite.reader import Problems
from pytest_orcha_golden.suite.spec import EdgeSpec, MatchGroupSpec
from pytest_orcha_golden.suite.wording import did_you_mean
from pytest_orcha_golden.suite.yaml_nodes import Node


def check_members(spec: MatchGroupSpec, node: Node, cases: Collection[str], problems: Problems) -> None:
    for index, case_id in enumerate(spec.cases):
        if case_id not in cases:
            problems.add(node.at("cases", index), f"unknown case {case_id!r}. {did_you_mean(case_id, cases)}")
        elif case_id in spec.cases[:index]:
            problems.add(node.at("cases", index), f"{case_id!r} stands twice in this group. Keep one.")
    lists: dict[str, Sequence[EdgeSpec | None]] = {
        "expected-edges": spec.expected_edges,
        "forbidden-edges": spec.forbidden_edges,
    }
    seen = set()
    for place, edge in (
        (node.at(key, n), edge) for key in lists for n, edge in enumerate(lists[key]) if edge
    ):
        for end in sorted(set(edge.ends).difference(spec.cases)):
            problems.add(place, f"{end!r} is not in this group's `cases`. {did_you_mean(end, spec.cases)}")
        if edge.a == edge.b or edge.ends in seen:
            problems.add(place, "an edge joins two different cases, and stands once. Remove this one.")
        seen.add(edge.ends)
