"""Finding the lines that a model joined or divided: their amounts add up."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import NamedTuple

from pytest_orcha_golden.diff.change import Json
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.paths import get_spelled

_MOST_NEIGHBOURS = 8
_MOST_SCATTERED = 4
_FEW_LINES = 12
_MOST_LINES_FOR_ANY_TWO = 100
_MOST_CANDIDATES = 50
# With more sums to try than this, some add up by chance, and the labels must have a word in common too.
_MOST_TRIES_ON_AMOUNTS_ALONE = 2500
_WORD = re.compile(r"\w{3,}|\d+")


class Regrouping(NamedTuple):
    """A merge if it has several golden items, a split if it has several output items."""

    golden_items: tuple[int, ...]
    output_items: tuple[int, ...]


class _Side(NamedTuple):
    items: list[Json]
    partners: dict[int, int]  # of the items whose partner has another amount
    unpaired: list[int]
    used: set[int]


def find_regroupings(
    golden: list[Json],
    output: list[Json],
    partners: dict[int, int],
    unsettled: list[int],
    extra: list[int],
    field: Field,
) -> list[Regrouping]:
    """A regrouping takes the place of any pair that its items were in."""
    missing = [index for index in unsettled if index not in partners]
    if field.item.children["amount"].ignored:
        return []
    repriced = {
        index: partners[index]
        for index in unsettled
        if index in partners and _cents(golden[index]) != _cents(output[partners[index]])
    }
    if len(repriced) <= _FEW_LINES:
        # With another amount and another label, a pair is only a guess, and sums are better evidence.
        guesses = [a for a, b in repriced.items() if _words(golden[a], field) != _words(output[b], field)]
        missing = sorted(missing + guesses)
        extra = sorted(extra + [repriced.pop(index) for index in guesses])
    before = _Side(golden, repriced, missing, set())
    after = _Side(output, {b: a for a, b in repriced.items()}, extra, set())
    merges = [Regrouping(parts, (whole,)) for whole, parts in _sums(after, before, field)]
    return merges + [Regrouping((whole,), parts) for whole, parts in _sums(before, after, field)]


def _sums(wholes: _Side, parts: _Side, field: Field) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each item of one side that is the sum of several on the other. Its partner, if any, is one of them."""
    targets = {}
    for index in sorted({*wholes.unpaired, *wholes.partners} - wholes.used):
        total = _cents(wholes.items[index])
        own = _cents(parts.items[wholes.partners[index]]) if index in wholes.partners else 0
        if total is not None and own is not None:
            targets[index] = total - own
    amounts = {index: cents for index in parts.unpaired if (cents := _cents(parts.items[index]))}
    if not targets or not amounts:
        return
    groups = defaultdict(list)
    wanted, tries = set(targets.values()), 0
    for group in _groups([index for index in amounts if index not in parts.used]):
        tries += len(targets)
        if (total := sum(map(amounts.__getitem__, group))) in wanted:
            groups[total].append(group)

    for index, total in targets.items():
        partner = (wholes.partners[index],) if index in wholes.partners else ()
        words = _words(wholes.items[index], field)
        unused = (
            group for group in groups[total] if parts.used.isdisjoint(group) and len(group + partner) > 1
        )
        ranked = [
            (sum(bool(words & _words(parts.items[part], field)) for part in group) / len(group), group)
            for group in islice(unused, _MOST_CANDIDATES)
        ]
        related, group = max(ranked, key=lambda it: (it[0], -len(it[1])), default=(0, ()))
        if group and (related == 1 or tries <= _MOST_TRIES_ON_AMOUNTS_ALONE):
            wholes.used.add(index)
            parts.used.update(group + partner)
            yield index, tuple(sorted(group + partner))


def _groups(lines: list[int]) -> Iterator[tuple[int, ...]]:
    for start, first in enumerate(lines):
        for end in range(start + 1, min(start + _MOST_NEIGHBOURS, len(lines)) + 1):
            # One gap is allowed, for the part that was paired with the whole.
            if lines[end - 1] - first > end - start:
                break
            yield tuple(lines[start:end])
    if len(lines) <= _MOST_LINES_FOR_ANY_TWO:
        most = _MOST_SCATTERED if len(lines) <= _FEW_LINES else 2
        yield from chain.from_iterable(combinations(lines, length) for length in range(2, most + 1))


def _cents(item: Json) -> int | None:
    amount = get_spelled(item, "amount")
    return round(amount * 100) if type(amount) in (int, float) and abs(amount) < 1e15 else None


def _words(item: Json, field: Field) -> set[str]:
    label = field.label(item) or get_spelled(item, "description") or ""
    return set(_WORD.findall(str(label).casefold()))
