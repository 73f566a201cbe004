"""Key spellings, and how the path to a field is written and followed."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from pytest_orcha_golden.diff.change import FieldPath, Json

# A separator stays between digits (`line_1_2` is not `line_12`) and at the start (`_id` is not `id`).
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[-_ ]+(?=[^\W_])|(?<=\d)[-_ ]+(?=[^\W\d_])")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-zäöüß\d])(?=[A-ZÄÖÜ])|(?<=[A-Z])(?=[A-Z][a-z])")
_PLAIN_KEY = re.compile(r"[\w-]+")
# Python counts these as printable, but they show as nothing: fillers and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]")


@lru_cache(maxsize=4096)
def spelling(key: str) -> str:
    """What `debit-account`, `debit_account` and `debitAccount` have in common."""
    return _SEPARATOR.sub("", unicodedata.normalize("NFC", key)).casefold().replace("_", "-")


def same_key(a: str | int, b: str | int) -> bool:
    return a == b or (isinstance(a, str) and isinstance(b, str) and spelling(a) == spelling(b))


def last_word(key: str) -> str:
    return next((word.casefold() for word in reversed(_WORD_BREAK.split(key)) if word), "")


def get_spelled(item: Json, name: str) -> Json:
    """The value under the key whose `spelling` is `name`, if the item is a map that has one."""
    if type(item) is not dict:
        return None
    if (value := item.get(name)) is not None:
        return value
    return next((value for key, value in item.items() if value is not None and spelling(key) == name), None)


def visible(text: str) -> str:
    """Escape, as JSON would, each character that cannot be seen or that a terminal would act on."""
    if text.isprintable() and (text.isascii() or not _BLANK.search(text)):
        return text
    return "".join(c if c.isprintable() and not _BLANK.match(c) else json.dumps(c)[1:-1] for c in text)


def format_path(path: FieldPath) -> str:
    return _join(f"[{step}]" if isinstance(step, int) else _format_key(step) for step in path)


def generalize(path: FieldPath) -> str:
    """The pattern for this field in every item of its lists."""
    return _join("[*]" if isinstance(step, int) else _format_key(step) for step in path)


def value_at(value: Json, path: FieldPath, default: Json = None) -> Json:
    for step in path:
        in_list = isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value)
        if not (in_list or (isinstance(value, dict) and step in value)):
            return default
        value = value[step]
    return value


@lru_cache(maxsize=4096)
def _format_key(key: str) -> str:
    if _PLAIN_KEY.fullmatch(key) and visible(key) == key:
        return f".{key}"
    return f"[{visible(json.dumps(key, ensure_ascii=False))}]"


def _join(steps: Iterable[str]) -> str:
    return "".join(steps).removeprefix(".") or "$"
