import pytest

from pytest_orcha_golden import InputError
from pytest_orcha_golden.files import decode_text
from pytest_orcha_golden.suite.master_data import Account, read_entries
from pytest_orcha_golden.suite.tables import format_table


def accounts(folder, text, name="a.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return [(entry.number, entry.name) for entry in read_entries(folder / name, Account)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_german_export_is_read_in_each_encoding(tmp_path, encoding):
    text = '"EXTF";700\r\n\r\nKONTO;Kontenbeschriftung\r\n0650;"Büro; €"\r\n;\r\n'
    assert accounts(tmp_path, text, encoding=encoding) == [("0650", "Büro; €")]
    for short in ("§", "€", "KfzCafé", "ÄÄ"):
        assert decode_text(short.encode(encoding), "text") == short


@pytest.mark.parametrize("number", ["4800.0", "4800,00", "4\xa0800", "４８００", '="4800"'])
def test_what_pasting_and_number_formats_add_is_dropped(tmp_path, number):
    assert accounts(tmp_path, f"```\nnumber;name\n-;\n{number};A\xa0B\0\n```") == [("4800", "A B")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "number;name\n4.800;A", "a.csv:2: 4.800 looks like"),
        ("a.csv", "number;name\n4.8E+03;A", "looks like"),
        ("a.csv", "number,name\n1,A,B", "a.csv:2: this row has 3 cells"),
        ("a.yaml", "- number: 1\n  name: A\n- number: 1\n  name: B", "a.yaml:3: number 1 also"),
        ("a.json", '[{"number": 1.0, "name": "A"}, {"number": 1, "name": "B"}]', "entry 2: number 1 also"),
    ],
)
def test_doubt_is_an_error_with_its_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        accounts(tmp_path, text, name)


@pytest.mark.parametrize("numbers", [["10.100", "200.0"], ["100.0", "100.1"], ["=1", "'-2"]])
def test_a_written_table_reads_back_unchanged(tmp_path, numbers):
    rows = [(number, "A") for number in numbers]
    assert accounts(tmp_path, format_table(["number", "name"], rows)) == rows
