"""Reading a case's `pinned`, `known-failures` and `alternatives`."""

import msgspec

from pytest_orcha_golden.diff import Json, Pattern
from pytest_orcha_golden.errors import RulesError
from pytest_orcha_golden.suite.model import Expectations
from pytest_orcha_golden.suite.reader import Problems
from pytest_orcha_golden.suite.spec import CaseSpec
from pytest_orcha_golden.suite.yaml_nodes import Node

_NONE = Expectations()


def read_expectations(spec: CaseSpec, node: Node, problems: Problems) -> Expectations:
    if not (spec.pinned or spec.known_failures or spec.alternatives):
        return _NONE

    def parse(text: str, *steps: str | int) -> Pattern | None:
        try:
            return Pattern.parse(text)
        except RulesError as error:
            problems.add(node.at(*steps), str(error))
            return None

    return Expectations(
        tuple(found for index, text in enumerate(spec.pinned) if (found := parse(text, "pinned", index))),
        tuple(
            (found, why)
            for text, why in spec.known_failures.items()
            if (found := parse(text, "known-failures", text))
        ),
        tuple(
            (found, tuple(_as_json(node.at("alternatives", text))))
            for text in spec.alternatives
            if (found := parse(text, "alternatives", text))
        ),
    )


def _as_json(node: Node) -> Json:
    """Quoted is text; the rest reads as JSON where it is JSON."""
    if isinstance(node.value, dict):
        return {key: _as_json(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_as_json(child) for child in node.value]
    if node.is_null:
        return None
    try:
        return msgspec.json.decode(node.value) if node.plain else node.value
    except msgspec.DecodeError:
        return node.value
