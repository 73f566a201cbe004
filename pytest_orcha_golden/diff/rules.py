"""The rules that users add to the defaults, and their mapping form."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pytest_orcha_golden.diff.change import Json
from pytest_orcha_golden.diff.paths import visible
from pytest_orcha_golden.diff.pattern import Pattern
from pytest_orcha_golden.errors import RulesError

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_PLAIN_CLASSES = ("ignore", "exact", "fuzzy", "date", "unordered")
_LIMITED_CLASSES = {"similar": 1.0, "tolerance": math.inf}


class FieldRule(NamedTuple):
    """A class under `fields`, with its number if it is `similar` or `tolerance`."""

    name: str
    limit: float = 0.0


@dataclass(frozen=True)
class Rules:
    """`Rules()` is the defaults. Build others with `from_mapping`, which checks them."""

    number_tolerance: float = 0.005
    confidence_tolerance: float = 0.15
    ignored_keys: tuple[str, ...] = ()
    fuzzy_string_keys: tuple[str, ...] = ()
    sort_keys: tuple[tuple[str, str], ...] = ()
    partial_compare: tuple[tuple[str, tuple[str, ...]], ...] = ()
    fields: tuple[tuple[Pattern, FieldRule], ...] = ()

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any] | None) -> "Rules":
        return cls().extended(mapping)

    def extended(self, mapping: Mapping[str, Any] | None) -> "Rules":
        """These rules with more on top: tolerances are replaced, lists and maps are added to."""
        rules = self
        for name, given in _entries(mapping, "rules", "{number-tolerance: 0.01}"):
            if name not in _SETTINGS:
                raise _unknown("rule", name, _SETTINGS)
            attribute = name.replace("-", "_")
            rules = replace(rules, **{attribute: _SETTINGS[name](getattr(rules, attribute), given, name)})
        return rules

    def to_mapping(self) -> dict[str, Json]:
        """What differs from the defaults, as JSON that `from_mapping` reads back."""
        mapping = {
            "number-tolerance": self.number_tolerance,
            "confidence-tolerance": self.confidence_tolerance,
            "ignored-keys": list(self.ignored_keys),
            "fuzzy-string-keys": list(self.fuzzy_string_keys),
            "sort-keys": dict(self.sort_keys),
            "partial-compare": {key: list(kept) for key, kept in self.partial_compare},
            "fields": {
                pattern.text: {rule.name: rule.limit} if rule.name in _LIMITED_CLASSES else rule.name
                for pattern, rule in self.fields
            },
        }
        attributes = {name: name.replace("-", "_") for name in mapping}
        return {
            name: mapping[name] for name, it in attributes.items() if getattr(self, it) != getattr(Rules, it)
        }

    @property
    def indexed_patterns(self) -> tuple[Pattern, ...]:
        return tuple(pattern for pattern, _ in self.fields if pattern.has_index)


RulesLike: TypeAlias = Rules | Mapping[str, Any] | None


def _number(given: object, where: str, highest: float = math.inf) -> float:
    try:
        number = math.nan if isinstance(given, bool) else float(given)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (0 <= number <= highest and math.isfinite(number)):
        span = "of 0 or more, such as 0.01" if math.isinf(highest) else f"from 0 to {highest:g}, such as 0.9"
        raise _wrong(where, f"a number {span}", given)
    return number


def _name(given: object, where: str) -> str:
    if not isinstance(given, str) or not given:
        raise _wrong(where, "the name of a key", given)
    if "[*]" in given or "*." in given:
        raise RulesError(visible(f"{where} takes names of keys. Put the pattern '{given}' under fields."))
    return given


def _names(given: object, where: str) -> tuple[str, ...]:
    if given is not None and not isinstance(given, list | tuple):
        raise _wrong(where, "a list of keys, such as [status]", given)
    return tuple(_name(name, where) for name in given or ())


def _entries(given: object, where: str, example: str) -> Iterable[tuple[Any, Any]]:
    if given is not None and not isinstance(given, Mapping):
        raise _wrong(where, f"a map, such as {example}", given)
    return given.items() if given else ()


def _overlay(old: Iterable[tuple[_Key, _Value]], new: dict[_Key, _Value]) -> tuple[tuple[_Key, _Value], ...]:
    """New entries come last even where they replace one, since the later pattern wins."""
    return (*((key, value) for key, value in old if key not in new), *new.items())


def _tolerance(_old: float, given: object, where: str) -> float:
    return _number(given, where)


def _key_list(old: tuple[str, ...], given: object, where: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(old + _names(given, where)))


def _sort_keys(old: Any, given: object, where: str) -> object:
    entries = _entries(given, where, "{lines: name}")
    return _overlay(old, {_name(key, where): _name(label, f"{where}: {key}") for key, label in entries})


def _partial_compare(old: Any, given: object, where: str) -> object:
    entries = _entries(given, where, "{checks: [status]}")
    new = {_name(key, where): _names(kept, f"{where}: {key}") for key, kept in entries}
    for key, kept in new.items():
        if not kept:
            raise RulesError(
                visible(f"{where}: {key} names no key. Name one, or list it under ignored-keys.")
            )
    return _overlay(old, new)


def _fields(old: Any, given: object, where: str) -> object:
    entries = _entries(given, where, '{"issuer.name": exact}')
    return _overlay(
        old, {Pattern.parse(text): _field_rule(rule, f"{where}: {text}") for text, rule in entries}
    )


def _field_rule(given: object, where: str) -> FieldRule:
    if isinstance(given, str):
        name, limit = given, None
    elif isinstance(given, Mapping) and len(given) == 1:
        [(name, limit)] = given.items()
    else:
        raise _wrong(where, "one class, such as exact or {tolerance: 0.5}", given)
    if name in _LIMITED_CLASSES:
        if limit is None:
            raise RulesError(visible(f"{where}: {name} needs a number. Write {{{name}: 0.9}}, for example."))
        return FieldRule(name, _number(limit, f"{where}: {name}", _LIMITED_CLASSES[name]))
    if name not in _PLAIN_CLASSES:
        raise _unknown("class", name, (*_PLAIN_CLASSES, *_LIMITED_CLASSES), f"{where}: ")
    if limit is not None:
        raise RulesError(visible(f"{where}: {name} takes no value. Write just {name}."))
    return FieldRule(name)


def _wrong(where: str, wanted: str, given: object) -> RulesError:
    return RulesError(visible(f"{where} must be {wanted}, not {given!r:.80}."))


def _unknown(kind: str, name: object, known: Iterable[str], prefix: str = "") -> RulesError:
    from difflib import get_close_matches

    close = get_close_matches(str(name)[:100], list(known), n=1)
    remedy = f"Did you mean '{close[0]}'?" if close else f"Choose from {', '.join(known)}."
    return RulesError(visible(f"{prefix}'{name!s:.80}' is not a {kind}. {remedy}"))


_SETTINGS: dict[str, Callable[[Any, object, str], Any]] = {
    "number-tolerance": _tolerance,
    "confidence-tolerance": _tolerance,
    "ignored-keys": _key_list,
    "fuzzy-string-keys": _key_list,
    "sort-keys": _sort_keys,
    "partial-compare": _partial_compare,
    "fields": _fields,
}

_TOLERANCE = {"type": "number", "minimum": 0}
_KEY = {"type": "string", "minLength": 1}
_KEYS = {"type": "array", "items": _KEY}

RULES_SCHEMA: dict[str, Json] = {
    "type": "object",
    "description": "How outputs are compared with goldens. Lists and maps add to the defaults.",
    "additionalProperties": False,
    "properties": {
        "number-tolerance": {
            **_TOLERANCE,
            "default": Rules.number_tolerance,
            "description": "Numbers this close are a trivial change.",
        },
        "confidence-tolerance": {
            **_TOLERANCE,
            "default": Rules.confidence_tolerance,
            "description": "Confidences this close are a trivial change.",
        },
        "ignored-keys": {**_KEYS, "description": "Keys to skip at any depth, with all that is under them."},
        "fuzzy-string-keys": {**_KEYS, "description": "Keys in whose text case and spacing are trivial."},
        "sort-keys": {
            "type": "object",
            "additionalProperties": _KEY,
            "description": "Lists whose order is free, each with the key that labels its items.",
        },
        "partial-compare": {
            "type": "object",
            "additionalProperties": {**_KEYS, "minItems": 1},
            "description": "Keys in whose entries only the listed keys count.",
        },
        "fields": {
            "type": "object",
            "description": "A class for each path pattern. The later pattern wins.",
            "additionalProperties": {
                "anyOf": [
                    {"enum": list(_PLAIN_CLASSES)},
                    {
                        "type": "object",
                        "properties": {"similar": {**_TOLERANCE, "maximum": 1}, "tolerance": _TOLERANCE},
                        "additionalProperties": False,
                        "minProperties": 1,
                        "maxProperties": 1,
                    },
                ]
            },
        },
    },
}
