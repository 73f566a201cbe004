"""Python values as JSON: the one conversion, and questions about the result."""

import dataclasses
import datetime
import gc
import json
import math
import sys
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath

import msgspec

from pytest_orcha_golden.diff.change import FieldPath, Json
from pytest_orcha_golden.diff.paths import format_path
from pytest_orcha_golden.errors import InputError

MAX_DEPTH = 100
MAX_DIGITS = 4000  # a little under what Python will print
_HARMLESS_LOSS = Decimal("1e-6")
_TOO_LARGE = 10**MAX_DIGITS

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


def to_json(value: object) -> Json:
    """A fresh copy made of dict, list, str, int, float, bool and None alone."""
    # Only what is JSON already comes back equal from a round trip, which is far quicker than a walk.
    try:
        encoded = _encode(value)
        copy = _decode(encoded)
        if copy == value and (len(encoded) <= 2 * MAX_DEPTH or not is_too_deep(copy)):
            return copy
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
        pass
    return _convert(value, (), set())


def is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        # The values of all maps and lists of one level, in a single call.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(item, dict | list) for item in level)


def identical(a: Json, b: Json) -> bool:
    """A quick test that nothing differs. `==` alone would take true for 1."""
    return bool(a == b) and _encode(a) == _encode(b)


def is_empty(value: Json) -> bool:
    """Null, blank text, an empty list, or a map of nothing but such values."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict):
        return all(map(is_empty, value.values()))
    return value is None or value == []


def has_non_finite(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_non_finite, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and not math.isfinite(value)


def loses_digits(exact: Decimal | str, number: float) -> bool:
    """Some programs print every float to 17 digits and more. Only a real loss counts."""
    if abs(number) < 1e9:
        return False
    return all(abs(Decimal(exact) - Decimal(kept)) > _HARMLESS_LOSS for kept in (repr(number), number))


def _convert(value: object, path: FieldPath, parents: set[int]) -> Json:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return _convert(value.value, path, parents)
    if isinstance(value, str):
        return _text(value, path)
    if isinstance(value, int | float | Decimal):
        return _number(value, path)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    # No value can be a UUID before that module, which is slow to load, has been imported.
    if isinstance(value, (PurePath, getattr(sys.modules.get("uuid"), "UUID", PurePath))):
        return str(value)
    if id(value) in parents:
        raise _refusal(path, "contains itself", "Break the cycle")
    content = _content(value, path)
    if not isinstance(content, Mapping | list | tuple):
        return _convert(content, path, parents)
    if len(path) >= MAX_DEPTH:
        raise _refusal(path[:3], f"is nested deeper than {MAX_DEPTH} levels", "Flatten it")
    parents.add(id(value))
    if isinstance(content, Mapping):
        converted: Json = {}
        for key, child in content.items():
            name = _key(key, path, parents)
            if name in converted:
                raise _refusal((*path, name), "has two keys that are the same in JSON", "Rename one of them")
            converted[name] = _convert(child, (*path, name), parents)
    else:
        converted = [_convert(child, (*path, index), parents) for index, child in enumerate(content)]
    parents.remove(id(value))
    return converted


def _content(value: object, path: FieldPath) -> object:
    if isinstance(value, Mapping | list | tuple):
        return value
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, msgspec.Struct):
            return {field.encode_name: getattr(value, field.name) for field in msgspec.structs.fields(value)}
        if hasattr(value, "model_dump") and hasattr(type(value), "model_fields"):
            try:
                return _with_decimals(value.model_dump(mode="json"), value.model_dump())
            except (TypeError, ValueError) as error:
                raise _refusal(path, f"has no JSON form ({error})", "Give the model a serializer") from error
        if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
            return value.tolist()
    raise _refusal(
        path,
        f"is of type {type(value).__name__}, which has no JSON form",
        "Convert it to a dict, list, text or number",
    )


def _with_decimals(dumped: Json, native: object) -> object:
    """Pydantic's JSON form, but with decimals as numbers and sets in a stable order."""
    if isinstance(native, Decimal) and dumped == str(native):
        return native
    if isinstance(native, set | frozenset) and isinstance(dumped, list):
        return sorted(dumped, key=repr)
    if isinstance(native, dict) and isinstance(dumped, dict) and len(native) == len(dumped):
        return dict(zip(dumped, map(_with_decimals, dumped.values(), native.values()), strict=True))
    if isinstance(native, list | tuple) and isinstance(dumped, list) and len(native) == len(dumped):
        return list(map(_with_decimals, dumped, native))
    return dumped


def _key(key: object, path: FieldPath, parents: set[int]) -> str:
    name = _convert(key, path, parents)
    if isinstance(name, dict | list):
        raise _refusal(path, f"has a key of type {type(key).__name__}", "Use text for keys")
    return name if isinstance(name, str) else json.dumps(name)


def _text(value: str, path: FieldPath) -> str:
    try:
        return str.encode(value).decode()
    except UnicodeEncodeError:
        raise _refusal(
            path, "holds half of a surrogate pair", "Repair the text where it is decoded"
        ) from None


def _number(value: int | float | Decimal, path: FieldPath) -> int | float:
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Decimal):
        if not value.is_finite():
            return math.nan if value.is_nan() else float(value)
        if "." in str(value) and Decimal(repr(float(value))) == value:
            return float(value)
        if value != value.to_integral_value():
            if not loses_digits(value, float(value)):
                return float(value)
            raise _refusal(
                path, f"is {value:.40}, more digits than a float keeps", "Round it, or return it as text"
            )
    if not -_TOO_LARGE < value < _TOO_LARGE:
        raise _refusal(path, f"has over {MAX_DIGITS} digits", "Return it as text")
    return int(value)


def _refusal(path: FieldPath, problem: str, remedy: str) -> InputError:
    return InputError(f"The value at {format_path(path)} {problem}. {remedy}.")
