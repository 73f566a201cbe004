"""Finding which item of the output is which item of the golden."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pytest_orcha_golden.diff.change import Json
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.regroup import Regrouping, find_regroupings
from pytest_orcha_golden.diff.table import Agree, Table

# The longest common subsequence takes time, and a bit of memory, for each pair of items.
_MOST_SUBSEQUENCE_PAIRS = 1_000_000_000


@dataclass(slots=True)
class Alignment:
    partners: dict[int, int]  # from the golden's index to the output's
    unsettled: list[int]  # golden items that may have a material change; the others have none
    extra: list[int]  # output items that are in no pair and no regrouping
    regroupings: list[Regrouping]


def align(golden: list[Json], output: list[Json], field: Field, agree: Agree) -> Alignment:
    size = len(golden)
    if not golden or not output:
        return Alignment({}, list(range(size)), list(range(len(output))), [])
    # Until the end, an item is known by its row in the table: the output's rows follow the golden's.
    rows = golden + output
    table = Table(rows, field.item)
    pairs = _pair_agreeing(table, size, agree, field.unordered)
    unsettled = _without(range(size), pairs)
    extra = _without(range(size, len(rows)), pairs.values())

    has_unchecked_lists = any(column.is_nested for column in table.inexact_columns)
    to_walk = list(range(size)) if has_unchecked_lists else unsettled
    if not unsettled and not extra:
        return Alignment({row: other - size for row, other in pairs.items()}, to_walk, [], [])

    left, right = ([row for row in side if isinstance(rows[row], dict | list)] for side in (unsettled, extra))
    if left and right:
        from pytest_orcha_golden.diff.similarity import pair_similar

        pairs |= pair_similar(table, size, left, right, field, _expected_rows(pairs, size))
    if unsettled and extra:
        _pair_in_place(rows, size, pairs, field)

    partners = {row: other - size for row, other in pairs.items()}
    extra = [row - size for row in extra]
    regroupings = find_regroupings(
        golden, output, partners, unsettled, _without(extra, partners.values()), field
    )
    regrouped = {index for regrouping in regroupings for index in regrouping.output_items}
    if regroupings:
        gone = {index for regrouping in regroupings for index in regrouping.golden_items}
        partners = {a: b for a, b in partners.items() if a not in gone and b not in regrouped}
    return Alignment(partners, to_walk, _without(extra, [*partners.values(), *regrouped]), regroupings)


def _without(rows: Iterable[int], taken: Iterable[int]) -> list[int]:
    return sorted(set(rows).difference(taken))


def _pair_agreeing(table: Table, size: int, agree: Agree, unordered: bool) -> dict[int, int]:
    """As many pairs without a material change as there can be, keeping twins in their order."""
    prints = table.fingerprints()
    pairs, twins = _pair_by_fingerprint(prints, size)
    is_in_order = not unordered and all(pairs[a] < pairs[b] for a, b in pairwise(sorted(pairs)))
    # Looking into nested lists takes a whole comparison. It can change the pairing only among twins.
    twin_pairs = {row: pairs[row] for rows, _ in twins.values() for row in rows if row in pairs}
    doubted = table.disagreeing(pairs, agree, nested=False) | table.disagreeing(
        twin_pairs, agree, nested=True
    )
    for row in doubted:
        del pairs[row]
    if not (disputed := twins.keys() & {prints[row] for row in doubted}):
        return pairs
    groups = [twins[fingerprint] for fingerprint in disputed]
    literal_pairs, _ = _pair_by_fingerprint(table.literal_fingerprints(), size)
    if is_in_order and any(sum(row in literal_pairs for row in a) < min(len(a), len(b)) for a, b in groups):
        # Where order counts, trading one twin for another would report a wrong value as a reordering.
        from pytest_orcha_golden.diff.twins import pair_in_order

        pairs = pair_in_order(table, prints, size, agree, pairs)
        taken, literal_pairs = set(pairs.values()), {}
        groups = [
            ([row for row in a if row not in pairs], [row for row in b if row not in taken])
            for a, b in twins.values()
        ]
    for golden_rows, output_rows in groups:
        for row in golden_rows:
            pairs.pop(row, None)
        # Equal values are the best pairs, but only if they leave no twin out.
        found = {row: literal_pairs[row] for row in golden_rows if row in literal_pairs}
        if len(found) < min(len(golden_rows), len(output_rows)):
            from pytest_orcha_golden.diff.twins import pair_twins

            found = pair_twins(table, golden_rows, output_rows, size, agree)
        pairs |= found
    return pairs


def _pair_by_fingerprint(
    prints: list[int], size: int
) -> tuple[dict[int, int], dict[int, tuple[list[int], list[int]]]]:
    """The pairs, and the rows of each fingerprint that one side has more than once."""
    golden, output = prints[:size], prints[size:]
    row_of = dict(zip(output, range(size, len(prints)), strict=True))
    pairs = {row: row_of[found] for row, found in enumerate(golden) if found in row_of}
    if len(row_of) == len(output) and len(set(golden)) == size:
        return pairs, {}

    in_golden, in_output = Counter(golden), Counter(output)
    twins: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row, found in enumerate(prints):
        if in_golden.get(found, 0) * in_output.get(found, 0) > 1:
            twins[found][row >= size].append(row)
    # Where a twin was lost or gained, only the neighbours tell which one it was.
    is_uneven = any(len(left) != len(right) for left, right in twins.values())
    in_order = {a: b + size for a, b in _common_subsequence(golden, output)} if is_uneven else {}
    placed = set(in_order.values())
    for left, right in twins.values():
        for row in left:
            del pairs[row]
        left_over = [row for row in left if row not in in_order]
        pairs.update(zip(left_over, (row for row in right if row not in placed), strict=False))
    return pairs | in_order, twins


def _common_subsequence(a: list[int], b: list[int]) -> Iterator[tuple[int, int]]:
    from rapidfuzz.distance import LCSseq, Levenshtein

    is_long = len(a) * len(b) > _MOST_SUBSEQUENCE_PAIRS
    most_edits = _MOST_SUBSEQUENCE_PAIRS // max(len(a), len(b))
    if is_long and Levenshtein.distance(a, b, score_cutoff=most_edits) > most_edits:
        return iter(())
    # Edit distance keeps a replaced item in its place, so it is preferred where it pairs as many.
    blocks = Levenshtein.editops(a, b, score_hint=most_edits if is_long else None).as_matching_blocks()
    if not is_long and sum(it.size for it in blocks) < LCSseq.similarity(a, b):
        blocks = LCSseq.editops(a, b).as_matching_blocks()
    return ((block.a + step, block.b + step) for block in blocks for step in range(block.size))


def _expected_rows(pairs: dict[int, int], size: int) -> list[int]:
    """Where each golden item would be in the output, going by the last pair before it."""
    expected, row = [], size - 1
    for index in range(size):
        row = pairs.get(index, row + 1)
        expected.append(row)
    return expected


def _pair_in_place(rows: Sequence[Json], size: int, pairs: dict[int, int], field: Field) -> None:
    """Pair a plain value, a list, or a map that only wraps one value, with the one that took its place."""
    if field.unordered and all(type(row) is dict for row in rows[:size]):
        return
    free = set(range(size, len(rows))).difference(pairs.values())
    row = size - 1
    for index in range(size):
        if index in pairs:
            row = pairs[index]
            continue
        for other in (row + 1, index + size) if field.unordered else (row + 1,):
            if other in free and _is_same_sort(rows[index], rows[other], field):
                pairs[index] = row = other
                free.remove(other)
                break


def _is_same_sort(a: Json, b: Json, field: Field) -> bool:
    if type(a) is type(b) is dict:
        return not field.unordered and len(a) == 1 and a.keys() == b.keys()
    return dict not in (type(a), type(b)) and isinstance(a, list) == isinstance(b, list)
