"""Reading EDN as JSON values, with line numbers.

Only the library's lexer is used. Its parser lets a repeated key win, reads `0400` as two numbers, knows no
lines and has no limit on depth.
"""

import datetime
import math
import re
import uuid
from decimal import Context, Decimal, Inexact, localcontext
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from pytest_orcha_golden.diff import Json, format_value, parse_json
from pytest_orcha_golden.diff.values import MAX_DEPTH
from pytest_orcha_golden.errors import InputError, needs_extra
from pytest_orcha_golden.files import read_text

MAX_BYTES = 10_000_000

_CLOSERS = {"VECTOR_START": "]", "LIST_START": ")", "SET_START": "}", "MAP_START": "}"}
_ENDS = ("VECTOR_END", "LIST_END", "MAP_OR_SET_END")
_WORD = re.compile(r'[^\s,;"()\[\]{}]*')
_CONFLICT_MARKER = re.compile(r"<{7}|={7}|>{7}")
_PARTIAL_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2]))?")
_NANOSECONDS = re.compile(r"\.\d{6}0*[1-9]")


class EdnMap(dict[str, Any]):
    """`lines` has each key's line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class EdnSet(list[Any]):
    """A set's members, in the order in which they are written."""


def read_edn(path: Path) -> Any:
    """Keywords, `#uuid` and `#inst` become text. `100.00M` stays a `Decimal`, with all its digits."""
    lexer = _lexer().clone()
    text = re.sub(r"\r\n?", "\n", read_text(path, MAX_BYTES))
    lexer.input(text)
    return _Composer(lexer, text, path).document()


@cache
def _lexer() -> Any:
    with needs_extra("edn", "Reading EDN"):
        from edn_format.edn_lex import lex
    return lex()


class _Composer:
    def __init__(self, lexer: Any, text: str, source: Path) -> None:
        self._lexer = lexer
        self._text = text
        self._source = source
        self._line = 1
        self._position = 0

    def document(self) -> Any:
        if (token := self._next(0)) is None:
            raise InputError(f"{self._source} is empty, and EDN was expected. Restore its content.")
        value = self._value(token, 0)
        if (extra := self._next(0)) is not None:
            self._value(extra, 0)
            raise self._refusal("a second value stands here. Put all of them in one vector or map.", extra)
        return value

    def _next(self, depth: int) -> Any:
        """The next token that `#_` does not discard, or None at the end."""
        discards = 0
        while (token := self._token()) is not None:
            if token.type == "DISCARD_TAG":
                discards += 1
            elif discards:
                self._value(token, depth + 1, discarded=True)
                discards -= 1
            else:
                break
        return token

    def _token(self) -> Any:
        try:
            token = self._lexer.token()
        except (ValueError, ArithmeticError) as error:
            self._advance(self._lexer.lexpos)
            if self._text.startswith('"', self._position):
                raise self._refusal("this text has no closing quote. Add it, or restore the file.") from error
            near = self._text[max(self._position - 20, 0) : self._position + 20]
            raise self._refusal(f"not valid EDN near {format_value(near)}. Correct it.") from error
        if token is not None:
            self._advance(token.lexpos)
            token.lineno = self._line
        return token

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _following(self, prefix: Any, depth: int) -> Any:
        if (token := self._next(depth)) is None:
            raise self._refusal("the file ends before this value does. Restore the rest.", prefix)
        return token

    def _value(self, token: Any, depth: int, *, discarded: bool = False) -> Any:
        """What is discarded has to be well-formed, but needs no JSON form."""
        if depth > MAX_DEPTH or (depth == MAX_DEPTH and token.type in _CLOSERS):
            raise self._refusal(f"nested deeper than {MAX_DEPTH} levels. Flatten it.")
        if token.type in _CLOSERS:
            return self._collection(token, depth, discarded)
        if token.type in _ENDS:
            raise self._refusal(f"this {token.value} is out of place. Check the brackets before it.")
        if token.type == "CARET":
            self._value(self._following(token, depth + 1), depth + 1, discarded=True)
        elif token.type not in ("TAG", "MAP_NAMESPACE_TAG"):
            return None if discarded else self._atom(token)
        inner = self._following(token, depth + 1)
        if token.type == "MAP_NAMESPACE_TAG" and inner.type == "MAP_START":
            return self._collection(inner, depth, discarded, namespace=token.value)
        value = self._value(inner, depth + 1, discarded=discarded)
        return value if discarded or token.type == "CARET" else self._tagged(token, value)

    def _collection(self, start: Any, depth: int, discarded: bool, namespace: str = "") -> Any:
        tokens, items = [], []
        while (token := self._following(start, depth)).type not in _ENDS:
            tokens.append(token)
            items.append(self._value(token, depth + 1, discarded=discarded))
        if token.value != _CLOSERS[start.type]:
            raise self._refusal(
                f"{token.value} does not close the {start.value} of line {start.lineno}. Check the brackets."
            )
        if start.type == "MAP_START" and not discarded:
            return self._map(start, tokens, items, namespace)
        return EdnSet(items) if start.type == "SET_START" else items

    def _map(self, start: Any, tokens: list[Any], items: list[Any], namespace: str) -> EdnMap:
        if len(items) % 2:
            raise self._refusal("a key in this map has no value. Add one.", start)
        entries = EdnMap()
        for token, key, value in zip(tokens[::2], items[::2], items[1::2], strict=True):
            if key is None or isinstance(key, list | dict):
                raise self._refusal("this key has no JSON form. Use a keyword or text.", token)
            name = format_value(key) if isinstance(key, bool) else str(key)
            if namespace and token.type == "KEYWORD":
                name = name.removeprefix("_/") if "/" in name else f"{namespace}/{name}"
            if name in entries:
                raise self._refusal(
                    f"the key {format_value(name)} also stands in line {entries.lines[name]}. Keep one.",
                    token,
                )
            entries[name], entries.lines[name] = value, token.lineno
        return entries

    def _atom(self, token: Any) -> Any:
        value, end = token.value, self._lexer.lexpos
        if token.type == "STRING":
            try:
                # Java escapes a character beyond U+FFFF as two halves.
                return value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise self._refusal("this text holds half of a surrogate pair. Repair it.") from None
        rest = _WORD.match(self._text, end)
        word = self._text[token.lexpos : rest.end() if rest else end]
        if _CONFLICT_MARKER.match(word):
            raise self._refusal("a merge-conflict marker. Resolve the conflict.")
        if len(word) > end - token.lexpos or (token.type == "SYMBOL" and value not in (None, True, False)):
            raise self._refusal(
                f"{format_value(word[:40])} has no JSON form. If it is text, put it in quotes."
            )
        if token.type == "KEYWORD":
            return value.name
        if token.type in ("CHAR", "WHITESPACE"):
            return "".join(value)
        if isinstance(value, float | Decimal | Fraction):
            return self._number(word, value)
        return value

    def _number(self, word: str, value: float | Decimal | Fraction) -> Json | Decimal:
        try:
            if isinstance(value, Fraction):
                with localcontext(Context(traps=[Inexact])):
                    number = Decimal(value.numerator) / value.denominator
            else:
                # From the text, as the lexer has rounded its own value.
                number = Decimal(word.removesuffix("M"))
            as_read = parse_json(str(number), self._source)
            if isinstance(as_read, int) or (math.isfinite(as_read) and bool(as_read) == bool(number)):
                return number
        except (ArithmeticError, InputError):
            pass
        raise self._refusal(f"a JSON number cannot hold {word[:40]} exactly. Round it, or put it in quotes.")

    def _tagged(self, tag: Any, value: Any) -> str:
        if tag.value not in ("inst", "uuid"):
            raise self._refusal(f"#{tag.value[:40]} has no JSON form. Write the plain value.", tag)
        try:
            if isinstance(value, str):
                return _instant(value) if tag.value == "inst" else str(uuid.UUID(value))
        except ValueError:
            pass
        raise self._refusal(f"this is not a valid #{tag.value}. Correct it.", tag)

    def _refusal(self, message: str, token: Any = None) -> InputError:
        return InputError(f"{self._source}:{token.lineno if token else self._line}: {message}")


def _instant(text: str) -> str:
    """The JSON form that a Python date or datetime has in the diff, unless that would add or drop digits."""
    if _PARTIAL_DATE.fullmatch(text):
        return text
    kind = datetime.datetime if "T" in text else datetime.date
    parsed = kind.fromisoformat(text)
    return text if _NANOSECONDS.search(text) else parsed.isoformat()
