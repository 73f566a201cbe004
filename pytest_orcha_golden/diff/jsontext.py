"""JSON as text: reading it strictly, and writing it for files and for people."""

import json
import math
import re
from pathlib import Path

from pytest_orcha_golden.diff.change import Json
from pytest_orcha_golden.diff.paths import visible
from pytest_orcha_golden.diff.values import MAX_DEPTH, MAX_DIGITS, is_too_deep, loses_digits, to_json
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import MAX_FILE_BYTES, decode_text, read_bytes

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7})", re.MULTILINE)
_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*+:)?|(?P<number>-?\d[\d.eE+-]*+)|[{}]')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SAFE_FLOAT_LENGTH = 16

_one_line = json.JSONEncoder(ensure_ascii=False).encode


class _Unfaithful(ValueError):
    """The text is JSON, but reading it would drop a key or digits."""


def _map(pairs: list[tuple[str, Json]]) -> Json:
    if len(result := dict(pairs)) < len(pairs):
        raise _Unfaithful
    return result


def _float(literal: str) -> float:
    number = float(literal)
    if math.isinf(number) or (len(literal) > _SAFE_FLOAT_LENGTH and loses_digits(literal, number)):
        raise _Unfaithful
    return number


_decode = json.JSONDecoder(object_pairs_hook=_map, parse_float=_float).decode


def read_json(path: Path) -> Json:
    return parse_json(read_bytes(path), path)


def parse_json(data: bytes | str, source: object) -> Json:
    """`source` names the data in messages. NaN and Infinity are read as floats."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB. Make it smaller.")
    text = (data if isinstance(data, str) else decode_text(data, source)).removeprefix("\ufeff")
    try:
        value = _decode(text)
    except json.JSONDecodeError as error:
        raise InputError(_syntax_problem(text, error, source)) from None
    except RecursionError:
        raise _too_deep(source) from None
    except ValueError:
        raise InputError(_unfaithful_part(text, source)) from None
    if len(text) > 2 * MAX_DEPTH and is_too_deep(value):
        raise _too_deep(source)
    if _SURROGATE.search(text):
        try:
            return to_json(value)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    return value


def dump_json(value: Json) -> str:
    """The form of a golden file."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def format_value(value: Json) -> str:
    """One line of JSON in which every character can be seen."""
    return visible(_one_line(value))


def _syntax_problem(text: str, error: json.JSONDecodeError, source: object) -> str:
    if not text.strip():
        return f"{source} is empty, and JSON was expected. Restore its content, or create it again."
    if marker := _CONFLICT_MARKER.search(text):
        return f"{_line(source, text, marker.start())}: a merge-conflict marker. Resolve the conflict."
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    if not text[error.pos :].strip():
        problem = "it ends too early"
    return f"{_line(source, text, error.pos)}, column {error.colno}: not valid JSON ({problem}). Correct it."


def _unfaithful_part(text: str, source: object) -> str:
    """The decoder's hooks are not told where they are, so the place is looked up afterwards."""
    open_maps: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            open_maps.append(set())
        elif token[0] == "}":
            open_maps.pop()
        elif token["colon"]:
            if (key := json.loads(token["text"])) in open_maps[-1]:
                where = _line(source, text, token.start())
                return f"{where}: the key {format_value(key)} is repeated. Keep one of the two."
            open_maps[-1].add(key)
        elif token["number"] and not _is_readable(token[0]):
            where = _line(source, text, token.start())
            return f"{where}: the number {token[0][:40]} has more digits than can be kept. Write it as text."
    return f"{source} holds a number of over {MAX_DIGITS} digits. Write it as text."


def _is_readable(number: str) -> bool:
    try:
        _decode(number)
    except ValueError:
        return False
    return True


def _line(source: object, text: str, position: int) -> str:
    number = text.count("\n", 0, position) + 1
    return f"{source}, line {number}"


def _too_deep(source: object) -> InputError:
    return InputError(f"{source} is nested deeper than {MAX_DEPTH} levels. Flatten it.")
