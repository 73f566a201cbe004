"""The one reader and writer of tables: CSV as spreadsheets and DATEV save it, and lists in JSON or YAML."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.diff import read_json
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import read_text

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = r"[=+\-@]"
# What a spreadsheet's number format makes of 4800: 4.800, 4,800.00, 4800,0 or 4.8E+03.
_FORMATTED = re.compile(r"[1-9]\d{0,2}(?:[., ]\d{3})+(?:[.,]00?)?|\d+[.,]00?|\d(?:[.,]\d+)?[eE]\+\d+")
_NEEDS_APOSTROPHE = re.compile(rf"'*(?:{_FORMULA}|(?:{_FORMATTED.pattern})\Z)")
_PLAINLY_WHOLE = re.compile(r"(\d{3,})[.,]00?|(\d{1,3}(?: \d{3})+)|(\d+)")
_INVISIBLE = {0: None, 0xAD: None, 0x200B: None, 0xFEFF: None, 0xA0: " ", 0x2007: " ", 0x202F: " "}
# A rule or a Markdown fence around a pasted table.
_DECORATION = re.compile(r"[\s`=_|:-]*")
# How exporters keep a spreadsheet from dropping leading zeros.
_QUOTED_AS_TEXT = re.compile(r'="([^"]*)"')


class Column(Struct, frozen=True):
    """Headers match in any case and punctuation. `fallbacks` count only if no other column takes them.

    A column that `is_code` holds numbers that are names, which a spreadsheet may have formatted as amounts.
    """

    name: str
    aliases: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()
    required: bool = False
    is_code: bool = False


class Row(Struct, frozen=True):
    """Text for every column asked for: "" where the cell or the whole column is absent."""

    line: int  # in JSON, the entry's number
    values: dict[str, str]


def read_table(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a workbook. Save the sheet as CSV, and name that file.")
    if suffix in (".json", ".yaml", ".yml"):
        return _read_records(path, columns)
    return _read_csv(path, columns)


def place_of(path: Path, row: Row) -> str:
    return f"{path}, entry {row.line}" if path.suffix.lower() == ".json" else f"{path}:{row.line}"


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """CSV that `read_table` reads back unchanged, and in which a spreadsheet finds no formula or amount."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(header)
    writer.writerows([f"'{cell}" if _NEEDS_APOSTROPHE.match(cell) else cell for cell in row] for row in rows)
    return output.getvalue()


def _read_csv(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    text = read_text(path)
    separator, header_line, header = _find_header(path, text, columns)
    positions = _positions(header, columns)
    _refuse_repeated_columns(f"{path}:{header_line}", header, positions)

    def body() -> Iterator[tuple[int, list[str]]]:
        rows = _rows(path, text, separator, strict=True)
        return ((line, cells) for line, cells in rows if line > header_line and cells != header)

    codes = [column.name for column in columns if column.is_code and column.name in positions]
    repairs = {name: _unformatted(path, body(), positions[name]) for name in codes}
    blank = {column.name: "" for column in columns}
    for line, cells in body():
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}:{line}: this row has {len(cells)} cells and the header {len(header)}. "
                f"Put double quotes around a cell that holds {separator!r}."
            )
        values = {name: _cell(cells[index]) for name, index in positions.items() if index < len(cells)}
        for name, repaired in repairs.items():
            if line in repaired:
                values[name] = repaired[line]
        if not _DECORATION.fullmatch("".join(values.values())):
            yield Row(line, blank | values)


def _unformatted(path: Path, rows: Iterable[tuple[int, list[str]]], index: int) -> dict[int, str]:
    """The plain codes by line, if a number format explains the whole column. 10.1 beside 10.0 is as typed."""
    codes = {
        line: unicodedata.normalize("NFKC", _clean(row[index])) for line, row in rows if index < len(row)
    }
    codes = {line: code for line, code in codes.items() if not _DECORATION.fullmatch(code)}
    if not all(code.isdecimal() or _FORMATTED.fullmatch(code) for code in codes.values()):
        return {}
    for line, code in codes.items():
        if not (whole := _PLAINLY_WHOLE.fullmatch(code)):
            raise InputError(
                f"{path}:{line}: {code} looks like a number that a spreadsheet has formatted. Format the "
                f"column as text and save it again. If it is meant as it stands, write '{code}"
            )
        codes[line] = "".join(whole.groups("")).replace(" ", "")
    return codes


def _find_header(path: Path, text: str, columns: Sequence[Column]) -> tuple[str, int, list[str]]:
    """The row that names the most columns, with the separator under which it does."""
    head = text[:100_000]
    candidates = [
        (separator, line, cells)
        for separator in _SEPARATORS
        for line, cells in islice(_rows(path, head, separator, strict=False), _ROWS_ABOVE_HEADER)
    ]
    if not candidates:
        raise InputError(f"{path} is empty. It needs a header row: {', '.join(c.name for c in columns)}.")
    best = max(candidates, key=lambda candidate: len(_positions(candidate[2], columns)))
    _require_columns(f"{path}:{best[1]}", best[2], columns)
    return best


def _rows(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{line}: this row is not valid CSV ({error}). Check that its quotes are closed."
        ) from error


def _read_records(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    from pytest_orcha_golden.suite import yaml_nodes

    root = None if path.suffix.lower() == ".json" else yaml_nodes.read_yaml(path)
    records = yaml_nodes.as_text(root) if root else read_json(path)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(
            f"{path} must hold a list of maps, with the keys {', '.join(c.name for c in columns)}."
        )
    header = list(dict.fromkeys(key for record in records for key in record))
    if records:
        _require_columns(str(path), header, columns)
    positions = _positions(header, columns)
    _refuse_repeated_columns(str(path), header, positions)
    for number, record in enumerate(records, 1):
        values = {column.name: "" for column in columns}
        for name, index in positions.items():
            value = record.get(header[index])
            if isinstance(value, dict | list):
                raise InputError(
                    f"{path}: {header[index]!r} of entry {number} is not plain text. Flatten it."
                )
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            values[name] = "" if value is None else _clean(str(value))
        yield Row(root.at(number - 1).line if root else number, values)


def _positions(header: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    free = {_header_key(title): index for index, title in reversed(list(enumerate(header)))}
    positions: dict[str, int] = {}
    wanted = [(column.name, title) for column in columns for title in (column.name, *column.aliases)]
    wanted += [(column.name, title) for column in columns for title in column.fallbacks]
    for name, title in wanted:
        if name not in positions and _header_key(title) in free:
            positions[name] = free.pop(_header_key(title))
    return positions


def _require_columns(place: str, header: Sequence[str], columns: Sequence[Column]) -> None:
    positions = _positions(header, columns)
    for column in columns:
        if column.required and column.name not in positions:
            titles = ", ".join((column.name, *column.aliases[:3], *column.fallbacks[:1]))
            raise InputError(
                f"{place}: no column for {column.name!r} in {', '.join(header)[:120]!r}. "
                f"Give it one of these headers: {titles}."
            )


def _refuse_repeated_columns(place: str, header: Sequence[str], positions: dict[str, int]) -> None:
    keys = [_header_key(title) for title in header]
    for index in positions.values():
        if keys.count(keys[index]) > 1:
            raise InputError(f"{place}: the column {header[index]!r} stands twice. Rename or remove one.")


def _header_key(title: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", title).casefold())


def _clean(text: str) -> str:
    if not text.isprintable():
        text = text.translate(_INVISIBLE).replace("\r\n", "\n")
    return unicodedata.normalize("NFC", text.strip())


def _cell(text: str) -> str:
    text = _clean(text)
    if text.startswith("'") and _NEEDS_APOSTROPHE.match(text):
        return text[1:]
    if text.startswith("=") and (quoted := _QUOTED_AS_TEXT.fullmatch(text)):
        return quoted[1]
    return text
