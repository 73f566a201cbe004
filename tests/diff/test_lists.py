import random

import pytest

from pytest_orcha_golden.diff import compare, format_path


def line(description, amount, **more):
    return {"description": description, "quantity": 1, "unit-price": amount, "amount": amount, **more}


def changes(golden, output, key="line-items", rules=None):
    diff = compare({key: golden}, {key: output}, rules)
    return [f"{format_path(change.path[1:])} {change.reason}" for change in diff.material]


@pytest.mark.parametrize(
    ("golden", "output", "found"),
    [
        ("aba", "ba", ["[0] missing-item"]),
        ("aba", "ab", ["[2] missing-item"]),
        ("abc", "axc", ["[1] value-mismatch"]),
        ("aaaab", "xaaac", ["[0] value-mismatch", "[4] value-mismatch"]),
        ("abab", "aabb", ["$ order-changed"]),
        ("abc", "cbax", ["$ order-changed", "[3] extra-item"]),
        ("abcd", "bcdx", ["[0] missing-item", "[3] extra-item"]),
        ("", "a", ["[0] extra-item"]),
        ([1, True], [True, 1], ["$ order-changed"]),
        ([[1, 2, 3], [4, 5, 6]], [[1, 2, 3], [4, 5, 7]], ["[1][2] value-mismatch"]),
        ([[1, 2, 3], [4, 5, 6]], [[4, 5, 7]], ["[0] missing-item", "[1][2] value-mismatch"]),
    ],
)
def test_ordered_lists(golden, output, found):
    assert changes(list(golden), list(output), "steps") == found


def test_the_rule_that_a_reordering_names_allows_it():
    golden, output = {"a b": [{"tags": [1, 2]}]}, {"a b": [{"tags": [2, 1]}]}
    [change] = compare(golden, output).material
    assert change.note.endswith(r'fields: {"[\"a b\"][*].tags": unordered}')
    assert compare(golden, output, {"fields": {'["a b"][*].tags': "unordered"}}).verdict == "identical"


def test_a_changed_twin_is_the_one_in_its_place():
    porto, toner = line("Porto", 4.9), line("Toner", 80)
    assert changes([porto, toner, porto], [porto | {"quantity": 2}, toner, porto]) == [
        "[0].quantity value-mismatch"
    ]


def test_an_exact_match_does_not_take_the_partner_that_another_needs():
    assert changes([{"amount": 10.0}, {"amount": 10.004}], [{"amount": 10.004}, {"amount": 10.008}]) == []


def test_one_dropped_from_many_close_numbers():
    numbers = [1 + number / 1000 for number in random.Random(1).sample(range(3000), 3000)]
    assert changes(numbers, numbers[:5] + numbers[6:], "readings") == ["[5] missing-item"]


def test_many_similar_texts_in_another_order():
    rng = random.Random(2)
    golden = [{"description": f"{rng.random()} Wartung"} for _ in range(400)]
    output = [{"description": item["description"][1:] + "en"} for item in rng.sample(golden, 400)]
    assert changes(golden, output, rules={"fields": {"**.description": {"similar": 0.85}}}) == []


def test_twins_that_differ_only_in_a_nested_confidence():
    def porto(confidence):
        return line("Porto", 4.9, parts=[{"confidence": confidence}])

    assert changes([porto(0.9), porto(0.8), porto(0.7)], [porto(0.6), porto(0.75), porto(1.0)]) == []


def test_what_all_lines_share_does_not_pair_unrelated_ones():
    common = {"unit": "Stk", "tax-rate": 19, "category": "goods", "cost-center": {"number": "300"}}
    kept = [line("Monteur", 546, **common), line("Anfahrt", 45, **common)]
    found = changes(
        [*kept, line("Hydraulikpumpe", 1265, **common)], [*kept, line("Kugellager", 89, **common)]
    )
    assert found == ["[2] missing-item", "[2] extra-item"]


def test_texts_on_one_template_do_not_pair_rows_with_nothing_equal():
    rows = [{"field": f"State {n} taxable distance", "value": f"{1000 + 17 * n} miles"} for n in range(50)]
    assert changes(rows[:-1], rows[1:], "rows") == ["[0] missing-item", "[48] extra-item"]


def test_identifiers_pair_a_row_in_which_most_is_wrong():
    rows = [{f"field-{field}": 100 * row + field for field in range(15)} for row in range(10)]
    garbled = {key: value if place < 3 else None for place, (key, value) in enumerate(rows[4].items())}
    found = changes(rows, [*rows[:4], garbled, *rows[5:]], "rows")
    assert found == [f"[4].field-{field} missing-value" for field in range(3, 15)]


def test_numbers_that_all_arrived_as_text_still_pair():
    golden = [{"page": number, "amount": number + 0.5} for number in range(20)]
    output = [{key: str(value) for key, value in item.items()} for item in reversed(golden)]
    assert {found.split()[1] for found in changes(golden, output)} == {"type-mismatch"}


def test_items_with_keys_of_their_own():
    golden = [{"kind": "a", f"key-{number}": number} for number in range(200)]
    assert changes(golden, [{"kind": "a", "key-0": False}, *golden[:0:-1]]) == ["[0].key-0 type-mismatch"]


class TestMergesAndSplits:
    LINES = tuple(line(f"Teil {name}", 2.0**number + 0.1) for number, name in enumerate("ABCDEFGHIJKLMN"))

    @pytest.mark.parametrize("indexes", [(0, 1), (2, 3, 4, 5, 6, 7, 8, 9), (0, 4, 9, 13)])
    @pytest.mark.parametrize("description", ["Sammelposten", "Teil A"])
    def test_both_ways(self, indexes, description):
        whole = line(description, sum(self.LINES[index]["amount"] for index in indexes))
        parts = {"line-items": self.LINES}
        joined = {"line-items": [*(it for index, it in enumerate(self.LINES) if index not in indexes), whole]}
        [merge], [split] = compare(parts, joined).material, compare(joined, parts).material
        assert (merge.reason, merge.path[1], merge.golden_items) == ("merged-items", indexes[0], indexes)
        assert (split.reason, split.output_items) == ("split-item", indexes)

    def test_a_cent_off_is_no_merge(self):
        found = changes([line("Hotel", 102), line("Taxi", 18)], [line("Reise", 120.01)])
        assert found == ["[0] missing-item", "[1] missing-item", "[0] extra-item"]

    def test_a_lost_line_of_zero_is_no_merge(self):
        assert changes([line("Hotel", 102), line("Hinweis", 0)], [line("Hotel", 102)]) == ["[1] missing-item"]

    def test_a_discount_folded_into_its_line(self):
        assert changes([line("Toner", 80), line("Rabatt", -8)], [line("Toner", 72)]) == ["[0] merged-items"]

    def test_sums_that_fit_by_chance_are_not_taken(self):
        golden = [{"description": f"alt{number}", "amount": number + 1} for number in range(60)]
        output = [{"description": f"NEU{number}X", "amount": number + 100} for number in range(60)]
        assert {found.split()[1] for found in changes(golden, output)} == {"missing-item", "extra-item"}


def test_alignment_lists_each_item_once():
    a, b, c, d = (
        line("Anfahrt", 45),
        line("Hotel", 120),
        line("Porto", 4.9),
        line("Toner", 80, tags=["x", "y"]),
    )
    output = [line("Miete", 950), d | {"tags": ["y"]}, line("Hotel", 102), line("Frühstück", 18), a]
    diff = compare({"line-items": [a, b, c, d]}, {"line-items": output, "more": [1]})
    assert diff.alignment(("line-items",)) == [(None, 0), (0, 4), (1, 2), (None, 3), (2, None), (3, 1)]
    assert diff.alignment(("line-items", 3, "tags")) == [(0, None), (1, 0)]
    assert diff.alignment(("more",)) == [(None, 0)]
    assert diff.alignment(("line-items", 9, "tags")) == []
    assert compare([1, 2], [1, 2]).alignment(()) == [(0, 0), (1, 1)]


def test_a_nested_confidence_shift_in_a_long_list():
    golden = [line(f"Teil {number}", number, parts=[{"id": 1, "confidence": 0.9}]) for number in range(40)]
    output = [
        item | {"parts": [{"id": 1, "confidence": 0.9 - number / 260}]} for number, item in enumerate(golden)
    ]
    output[7]["parts"][0]["confidence"] = 0.74
    assert changes(golden, output) == ["[7].parts[0].confidence confidence-shift"]


def test_a_map_that_wraps_one_value_is_paired_in_place():
    golden, output = [{"page": 1}, {"page": 2}], [{"page": 9}, {"page": 2}]
    assert changes(golden, output, "pages") == ["[0].page value-mismatch"]
    assert changes(golden, output, "pages", {"fields": {"pages[0].page": "ignore"}}) == []
