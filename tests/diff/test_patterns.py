import random

import pytest

from pytest_orcha_golden.diff import Change, Pattern, Reason, format_path, generalize, value_at
from pytest_orcha_golden.errors import RulesError


@pytest.mark.parametrize(
    ("text", "path", "selects", "may_select_under"),
    [
        ("$", ("a",), True, True),
        ("$.a", ("a", 0), True, True),
        ("line-items[*].amount", ("lineItems", 3, "amount"), True, True),
        ("line-items[*].amount", ("line_items", 3), False, True),
        ("line-items[2]", ("line-items", 3), False, False),
        ("*.name", ("issuer", "name"), True, True),
        ("*.name", (0, "name"), False, False),
        ("**.name", ("name",), True, True),
        ("**.name", ("a", 1, "b"), False, True),
        ('["a.b"]', ("a", "b"), False, False),
        ('["*"]', ("a",), False, False),
        ("Cost Center Num", ("costCenterNum",), True, True),
        ("$ref", ("$ref",), True, True),
    ],
)
def test_selection(text, path, selects, may_select_under):
    pattern = Pattern.parse(text)
    assert (pattern.selects(path), pattern.may_select_under(path)) == (selects, may_select_under)


def test_a_fixed_index_selects_no_extra_item():
    extra = Change(("a", 0, "b", 1), None, 1, Reason.EXTRA_ITEM)
    selecting = [
        text for text in ("a[0].b[1]", "a[0].b[*]", "a[0]") if Pattern.parse(text).selects_change(extra)
    ]
    assert selecting == ["a[0].b[*]", "a[0]"]


def test_find_and_value_at():
    value = {"a": [{"b": {"b": 1}}, {"c": 2}], "b": None}
    assert Pattern.parse("**.b").find(value) == [("a", 0, "b"), ("a", 0, "b", "b"), ("b",)]
    assert Pattern.parse("a[2]").find(value) == []
    assert [value_at(value, path, "?") for path in [("a", 1, "c"), ("b",), ("a", 2), ("a", "c")]] == [
        2,
        None,
        "?",
        "?",
    ]


@pytest.mark.parametrize(
    "text",
    ["", " ", "a.", ".a", "a..b", "a[", "a[]", "a[-1]", "a[x]", "a*", "***", "a[0]b", '["\\x"]', "a['b']", 5],
)
def test_mistakes(text):
    with pytest.raises(RulesError, match="not a path pattern"):
        Pattern.parse(text)


def test_any_text_parses_or_is_refused():
    rng, parsed = random.Random(1), 0
    pieces = [*'.[]*$"\\ \n\x00a0-é٣\ud800', "[*]", "[1]", '["', '"]', ".b", "**", "9" * 30]
    for _ in range(10_000):
        try:
            pattern = Pattern.parse("".join(rng.choices(pieces, k=rng.randint(1, 6))))
        except RulesError as error:
            assert str(error).isprintable()
        else:
            parsed += 1
            assert all(map(pattern.selects, pattern.find({"a": [0, {"b": 1}]})))
    assert parsed > 500


def test_a_printed_path_parses_back():
    rng = random.Random(2)
    for _ in range(3000):
        keys = (
            "".join(rng.choices('ab.[]*$"\\ \n\u202e\u3164ü0-_😀', k=rng.randint(0, 3))) for _ in range(3)
        )
        path = tuple(rng.choice([key, rng.randrange(3)]) for key in keys)[: rng.randint(0, 3)]
        assert format_path(path).isprintable()
        for text in (format_path(path), generalize(path)):
            assert Pattern.parse(text).selects(path)
            assert not path or not Pattern.parse(text).selects((*path[:-1], "other"))


def test_many_wildcards_do_not_multiply_the_work():
    assert not Pattern.parse("**.a." * 45 + "b").selects(("a",) * 100)
