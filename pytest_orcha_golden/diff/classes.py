"""Which class of comparison applies to which field.

Rules are compiled, as keys are met, into a graph of `Field`s. Following a key is then one dict look-up.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from pytest_orcha_golden.diff.change import FieldPath, Json
from pytest_orcha_golden.diff.paths import get_spelled, last_word, spelling
from pytest_orcha_golden.diff.pattern import NO_INDEX, Progress
from pytest_orcha_golden.diff.rules import FieldRule, Rules, RulesLike
from pytest_orcha_golden.diff.values import is_empty

_RATE_TOLERANCE = 0.00005
_IGNORED_WORDS = ("reasoning", "suggestion")
_FUZZY_KEYS = ("name", "address", "description")
_ASSIGNMENTS = ("debitaccount", "creditaccount", "costcenter")
_CHECK_NAMES = ("check", "name", "type", "id", "ruleid")
_SORT_KEYS = {
    "lineitems": ("description",),
    "prepayments": ("description",),
    "fraudflags": ("type",),
    "taxissues": ("type",),
    "compliancestatements": ("type",),
    "taxratebreakdowns": ("rate",),
    "validationresults": _CHECK_NAMES,
}
_ENTRY_KEYS = {"validationresults": ("status",), "fraudflags": ("type", "severity", "ruleid")}
_MOST_CACHED_KEYS = 10_000


class _State(NamedTuple):
    """All that a path tells about a field. Keys are held by their `spelling`."""

    progress: tuple[Progress, ...]  # of each `fields` pattern
    winner: int = -1  # the last pattern that selects the field
    named: bool = False  # a pattern ends at this very field
    unordered: bool = False
    left_out: bool = False  # by a built-in class
    fuzzy: bool = False
    word: str = ""  # "confidence" or "rate"
    role: str = ""  # the key, if a rule knows it
    entry_of: str = ""  # the parent's role
    kept: tuple[str, ...] = ()  # the only keys that count in this map


class _Compiled:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.ignored_keys = set(map(spelling, rules.ignored_keys))
        self.fuzzy_keys = set(map(spelling, _FUZZY_KEYS + rules.fuzzy_string_keys))
        self.sort_keys = _SORT_KEYS | {spelling(key): (spelling(label),) for key, label in rules.sort_keys}
        own = {spelling(key): tuple(map(spelling, kept)) for key, kept in rules.partial_compare}
        self.entry_keys = _ENTRY_KEYS | own
        self.map_keys = dict.fromkeys(_ASSIGNMENTS, ("number",)) | {
            key: kept for key, kept in own.items() if key not in _ENTRY_KEYS
        }
        self.roles = {*self.sort_keys, *self.entry_keys, *self.map_keys}
        self.fields: dict[_State, Field] = {}

    def field(self, state: _State) -> "Field":
        return self.fields.get(state) or self.fields.setdefault(state, Field(self, state))

    def enter(self, state: _State) -> "Field":
        """Apply the patterns that end at a field just reached."""
        for number, (pattern, rule) in enumerate(self.rules.fields):
            if not pattern.ends(state.progress[number]):
                continue
            if rule.name == "unordered":
                state = state._replace(unordered=True)
                continue
            state = state._replace(winner=max(state.winner, number))
            if rule.name != "ignore" and not pattern.is_open_ended:
                state = state._replace(named=True, left_out=False)
        return self.field(state)


class _Children(dict[str, "Field"]):
    def __init__(self, parent: "Field") -> None:
        self._parent = parent

    def __missing__(self, key: str) -> "Field":
        if len(self) > _MOST_CACHED_KEYS:
            self.clear()
        return self.setdefault(key, self._parent.step(key))


class Field:
    """How the values at one kind of place are compared."""

    def __init__(self, compiled: _Compiled, state: _State) -> None:
        self._compiled, self._state = compiled, state
        self.rules = rules = compiled.rules
        rule = rules.fields[state.winner][1] if state.winner >= 0 else FieldRule("")
        self._live = [
            (pattern, progress, its_rule)
            for (pattern, its_rule), progress in zip(rules.fields, state.progress, strict=True)
            if pattern.continues(progress)
        ]
        self.children = _Children(self)

        self.ignored = state.left_out or rule.name == "ignore"
        # A pattern may still reach into an ignored field, and then it has to be walked.
        self.skipped = self.ignored and all(it.name in ("ignore", "unordered") for _, _, it in self._live)
        self.depends_on_index = any(pattern.has_index for pattern, _, _ in self._live)
        self._indexes = {
            index for pattern, progress, _ in self._live for index in pattern.next_indexes(progress)
        }

        self.fuzzy = rule.name in ("fuzzy", "similar") or (state.fuzzy and rule.name in ("", "tolerance"))
        self.is_date = rule.name == "date"
        self.similar = rule.limit if rule.name == "similar" else None

        self.is_confidence = state.word == "confidence" and (not state.named or rule.name == "tolerance")
        own_tolerance = rule.name == "tolerance" and (state.named or not self.is_confidence)
        self.tightens_fractions = not (own_tolerance or self.is_confidence)
        if own_tolerance:
            self.tolerance = rule.limit
        elif self.is_confidence:
            self.tolerance = rules.confidence_tolerance
        elif state.word == "rate":
            self.tolerance = min(rules.number_tolerance, _RATE_TOLERANCE)
        else:
            self.tolerance = rules.number_tolerance

        self.label_keys = compiled.sort_keys.get(state.role, ())
        self.unordered = state.unordered or bool(self.label_keys)
        self.is_assignment = state.role in _ASSIGNMENTS
        self.kept = () if state.named else state.kept

    @cached_property
    def item(self) -> "Field":
        """Any item of this list, whatever its position."""
        return self.step(NO_INDEX)

    @cached_property
    def counts_every_item(self) -> bool:
        """Whether all items of this list are compared, and in the same way."""
        return not (self.item.ignored or self.depends_on_index)

    def item_at(self, index: int) -> "Field":
        return self.step(index) if index in self._indexes else self.item

    @cached_property
    def in_full(self) -> "Field":
        return self._compiled.field(self._state._replace(kept=()))

    def for_maps(self, a: Json, b: Json = None) -> "Field":
        """A map is compared in part only if one side has the first key that the rule names."""
        if not self.kept or _has_text(a, key := self.kept[0]):
            return self
        return self.in_full if is_empty(get_spelled(a, key)) and is_empty(get_spelled(b, key)) else self

    def label(self, item: Json) -> str | None:
        for key in self.label_keys:
            if _has_text(item, key):
                return item[key]  # type: ignore[no-any-return]
            if type(value := get_spelled(item, key)) not in (dict, list) and not is_empty(value):
                return str(value)
        return None

    def leaves(self, value: Json, path: FieldPath = ()) -> Iterator[FieldPath]:
        """The paths of the non-empty plain values that are compared."""
        if self.skipped:
            return
        if isinstance(value, dict):
            children = self.for_maps(value).children
            for key, child in value.items():
                yield from children[key].leaves(child, (*path, key))
        elif isinstance(value, list):
            for index, child in enumerate(value):
                yield from self.item_at(index).leaves(child, (*path, index))
        elif not self.ignored and not is_empty(value):
            yield path

    def has_content(self, value: Json) -> bool:
        """Whether losing the value would be material. An item counts even if it is empty."""
        if self.skipped:
            return False
        if type(value) is dict:
            children = self.for_maps(value).children
            return any(children[key].has_content(child) for key, child in value.items())
        if type(value) is list:
            return any(self.item_at(index).counts_as_item(child) for index, child in enumerate(value))
        return not self.ignored and not is_empty(value)

    def counts_as_item(self, value: Json) -> bool:
        return not self.ignored or self.has_content(value)

    def step(self, step: str | int) -> "Field":
        compiled, here = self._compiled, self._state
        progress = tuple(
            pattern.advance(progress, step)
            for (pattern, _), progress in zip(compiled.rules.fields, here.progress, strict=True)
        )
        entry_keys = () if self.kept and isinstance(step, str) else compiled.entry_keys.get(here.role, ())
        there = _State(progress, here.winner, left_out=here.left_out, fuzzy=here.fuzzy, entry_of=here.role)
        if isinstance(step, int):
            if here.role == "validationresults":
                entry_keys += _CHECK_NAMES
            # The numbers of a list are what its key says they are.
            return compiled.enter(there._replace(kept=entry_keys, word="" if here.named else here.word))
        key, word = spelling(step), last_word(step)
        counts = not self.kept or key in self.kept or (self.is_assignment and word == "confidence")
        is_wording = here.entry_of == "taxissues" and key in ("message", "details")
        is_ignored = word in _IGNORED_WORDS or key in compiled.ignored_keys or is_wording
        return compiled.enter(
            there._replace(
                left_out=here.left_out or is_ignored or not counts,
                fuzzy=here.fuzzy or key in compiled.fuzzy_keys,
                word=word if word in ("confidence", "rate") else "",
                role=key if key in compiled.roles else "",
                kept=entry_keys or compiled.map_keys.get(key, ()),
            )
        )


def _has_text(item: Json, key: str) -> bool:
    """A quick test for the usual case: a map with text that is not blank under this very key."""
    return type(item) is dict and type(text := item.get(key)) is str and text.strip() != ""


@lru_cache(maxsize=256)
def _compile(rules: Rules) -> Field:
    return _Compiled(rules).enter(_State(tuple(pattern.start() for pattern, _ in rules.fields)))


_DEFAULTS = Rules()


def root_field(rules: RulesLike) -> Field:
    if rules is None:
        return _compile(_DEFAULTS)
    return _compile(rules if isinstance(rules, Rules) else Rules.from_mapping(rules))


def compared_fields(value: Json, rules: RulesLike = None) -> Iterator[FieldPath]:
    """The non-empty leaves that the rules compare."""
    return root_field(rules).leaves(value)


def assignment_of(path: FieldPath) -> FieldPath | None:
    """The path of the account or cost-centre assignment that this path is, or is in."""
    for length, step in enumerate(path, 1):
        if isinstance(step, str) and spelling(step) in _ASSIGNMENTS:
            return path[:length]
    return None
