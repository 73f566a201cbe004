from decimal import Decimal

import pytest

from pytest_orcha_golden import InputError
from pytest_orcha_golden.suite.edn import MAX_BYTES, read_edn

READ = {
    "\ufeff[nil true ; note\r\n :a/b \\c 1/4 7N 1.10M]": [None, True, "a/b", "c", 0.25, 7, Decimal("1.10")],
    '#:doc{:id 1 :_/n "\\ud83d\\ude00" #_ #_ :gone #odd x}': {"doc/id": 1, "n": "😀"},
    '^:meta (#inst "2026-01-15" #inst "2026-01-15T10:00:00Z")': ["2026-01-15", "2026-01-15T10:00:00+00:00"],
    '#inst "2026-01-15T10:00:00.123456789Z"': "2026-01-15T10:00:00.123456789Z",
    '#uuid "F81D4FAE-7DEC-11D0-A765-00A0C91E6BF6"': "f81d4fae-7dec-11d0-a765-00a0c91e6bf6",
}
REFUSED = [
    ("; nothing", "is empty"),
    ("{:a\n [1", ":2: the file ends"),
    ('{:a "x', "no closing quote"),
    ('{:a 1\n "a" 2}', ':2: the key "a" also stands in line 1'),
    ("[1\n<<<<<<< HEAD\n2]", ":2: a merge-conflict marker"),
    ("[0400]", "0400"),
    ("[1}", "does not close"),
    ("{} {}", "a second value"),
    ("#money 1", "#money"),
    ('#inst "2026-13-01"', "not a valid #inst"),
    *((number, "cannot hold") for number in ("1/3", "##NaN", "1e999", "12345678901234567890.12M")),
    *((prefix * 50_000, "nested deeper") for prefix in ("[", "^", "#a ")),
    (" " * (MAX_BYTES + 1), "over the limit"),
]


@pytest.mark.parametrize("text", READ)
def test_values_get_their_json_form(tmp_path, text):
    (tmp_path / "a.edn").write_bytes(text.encode())
    assert read_edn(tmp_path / "a.edn") == READ[text]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_input_is_refused(tmp_path, text, message):
    (tmp_path / "a.edn").write_text(text)
    with pytest.raises(InputError, match=message):
        read_edn(tmp_path / "a.edn")
