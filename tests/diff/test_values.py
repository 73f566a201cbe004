import dataclasses
import datetime
import enum
import json
import math
import uuid
from collections import OrderedDict
from decimal import Decimal
from pathlib import PurePosixPath

import numpy
import pytest

from pytest_orcha_golden.diff import (
    compare,
    dump_json,
    format_value,
    has_non_finite,
    is_empty,
    parse_json,
    read_json,
    to_json,
)
from pytest_orcha_golden.errors import InputError


class Kind(enum.StrEnum):
    CREDIT = "credit-note"


@dataclasses.dataclass
class Line:
    amount: Decimal


@pytest.mark.parametrize(
    ("value", "form"),
    [
        (datetime.date(2026, 3, 4), "2026-03-04"),
        (datetime.datetime(2026, 3, 4, 5, 6, tzinfo=datetime.UTC), "2026-03-04T05:06:00+00:00"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (PurePosixPath("a/b"), "a/b"),
        (Kind.CREDIT, "credit-note"),
        ((1, True), [1, True]),
        (Line(Decimal("119.10")), {"amount": 119.1}),
        (Decimal("100"), 100),
        (Decimal("100.00"), 100.0),
        (Decimal("1E-7"), 1e-7),
        (Decimal("9007199254740993.00"), 9007199254740993),
        (2**80 + 1, 2**80 + 1),
        (2**80, 2**80),
        (OrderedDict({19: 1, Kind.CREDIT: 2, None: 3}), {"19": 1, "credit-note": 2, "null": 3}),
        ([numpy.int64(3), numpy.float64(1.5), numpy.bool_(True), numpy.arange(2)], [3, 1.5, True, [0, 1]]),
    ],
)
def test_python_values(value, form):
    assert repr(to_json({"a": value})) == repr({"a": form})
    assert compare(form, value).verdict == "identical"


def test_a_pydantic_model_keeps_its_decimals_as_numbers():
    pydantic = pytest.importorskip("pydantic")

    class Invoice(pydantic.BaseModel):
        amounts: list[Decimal]
        day: datetime.date
        tags: set[str]

    value = to_json(Invoice(amounts=["1.10"], day="2026-03-04", tags={"b", "a", "c"}))
    assert value == {"amounts": [1.1], "day": "2026-03-04", "tags": ["a", "b", "c"]}


def test_the_result_is_a_copy_and_may_hold_one_value_twice():
    shared = [math.nan]
    value = to_json({"a": shared, "b": shared})
    assert value["a"] is not shared
    assert has_non_finite(value)
    assert not has_non_finite({"a": [10**400, "NaN"]})


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def cycle():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (object, r"a\[0\] is of type object"),
        (lambda: {1}, "type set"),
        (lambda: b"x", "type bytes"),
        (lambda: Line, "type type"),
        (cycle, "contains itself"),
        (lambda: {1: 1, "1": 2}, r"a\[0\].1 has two keys"),
        (lambda: {(1,): 1}, "key of type tuple"),
        (lambda: Decimal("12345678901234567.89"), "more digits"),
        (lambda: Decimal("1E+999999"), "over 4000 digits"),
        (lambda: 10**5000, "over 4000 digits"),
        (lambda: "\ud800", "surrogate"),
        (lambda: nested(99), "deeper than 100"),
    ],
)
def test_what_has_no_json_form(make, message):
    with pytest.raises(InputError, match=message):
        to_json({"a": [make()]})


def test_depth_is_allowed_up_to_the_limit():
    assert to_json(nested(100)) == to_json((nested(99),)) == parse_json(json.dumps(nested(100)), "x")


def test_is_empty():
    assert all(map(is_empty, [None, "", " ", [], {}, {"a": None, "b": {"c": []}}]))
    assert not any(map(is_empty, [0, False, "0", [None], {"a": 0}]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    value = {"z": "Müller & Söhne, Straße", "a": [1.0, 2**70 + 1]}
    text = dump_json(value)
    assert text.startswith('{\n  "z": "Müller')
    (tmp_path / "a.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert dump_json(read_json(tmp_path / "a.json")) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ('{\n"a": 1,\n}', "line [23], column"),
        ('{\n"a": [1,', "line 2.*ends too early"),
        ('{"a": {"b": 1, "c": "\\"b\\": {"},\n"b": 2,\n"\\u0061": 3}', 'line 3: the key "a" is repeated'),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n', "line 2: a merge-conflict marker"),
        ("[\n12345678901234567.89]", "line 2: the number .* more digits"),
        ("[1e999]", "more digits"),
        ("[" + "9" * 5000 + "]", "more digits"),
        ("[" * 101 + "]" * 101, "deeper than 100"),
        ("[" * 200_000, "deeper than 100"),
        ('["\\ud800"]', "surrogate"),
        ("{} {}", "Extra data"),
    ],
    ids=range(12),
)
def test_what_is_refused(text, message):
    with pytest.raises(InputError, match=f"^golden.json.*{message}"):
        parse_json(text.encode(), "golden.json")


def test_long_floats_and_escaped_emoji_are_read():
    text = '[0.10000000000000001, 1234567890.0999999, "\\ud83d\\ude00"]'
    assert parse_json(text, "x") == [0.1, 1234567890.1, "😀"]


def test_a_file_over_the_limit(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_json(tmp_path / "huge.json")


def test_format_value_shows_every_character():
    value = {"ü": "a\n\x1b[2J\x9b\u00a0\u200b\u202e\u3164\U000e0001"}
    text = format_value(value)
    assert text.replace("ü", "").isascii()
    assert text.isprintable()
    assert json.loads(text) == value
