"""Turns YAML nodes into the types of `spec`, and notes every mistake with its line."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from pytest_orcha_golden.errors import ManifestError
from pytest_orcha_golden.suite.wording import did_you_mean
from pytest_orcha_golden.suite.yaml_nodes import Node, as_text

SpecT = TypeVar("SpecT", bound=msgspec.Struct)

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)(?::-([^}]*))?\}")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INVALID: Any = object()


class Problems(list[tuple[int, str]]):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def add(self, node: Node, message: str) -> None:
        self.append((node.line, message))

    def raise_any(self) -> None:
        if self:
            in_order = sorted(dict.fromkeys(self), key=lambda problem: problem[0])
            raise ManifestError([f"{self.path}:{line}: {message}" for line, message in in_order])


class Reader:
    """A value that is not valid is left at its default, or is None in a list, so that reading goes on.

    With `skip_variables`, a value that holds `${NAME}` is passed over, to be read after `expand`.
    """

    def __init__(self, problems: Problems, *, skip_variables: bool = False) -> None:
        self._problems = problems
        self._skip_variables = skip_variables

    def read(self, node: Node, spec: type[SpecT], name: str) -> SpecT | None:
        value = self._value(node, _type_info(spec), name)
        return None if value is _INVALID else value

    def expand(self, node: Node) -> Node:
        """The node with its variables read."""
        if isinstance(node.value, dict):
            return Node({key: self.expand(child) for key, child in node.value.items()}, node.line)
        if isinstance(node.value, list):
            return Node([self.expand(child) for child in node.value], node.line)

        def lookup(match: re.Match[str]) -> str:
            escaped, name, default = match.groups()
            if escaped:
                return match[0][1:]
            if not os.environ.get(name) and default is None:
                self._problems.add(
                    node, f"the variable {name} is not set. Set it, or write ${{{name}:-default}}."
                )
            return os.environ.get(name) or (match[0] if default is None else default)

        return Node(_VARIABLE.sub(lookup, node.value), node.line, node.plain)

    def _value(self, node: Node, info: Any, name: str) -> Any:
        kind = type(info)
        if kind is inspect.Metadata:
            return self._value(node, info.type, name)
        if kind is inspect.UnionType:
            return self._value(node, info.types[0], name)
        if kind is inspect.StructType:
            return self._struct(node, info.cls, name)
        if kind is inspect.ListType:
            return self._list(node, info, name)
        if kind is inspect.DictType:
            if not isinstance(node.value, dict):
                return self._refuse(node, f"{name} must be a map, such as {{key: value}}.")
            values = {key: self._value(child, info.value_type, key) for key, child in node.value.items()}
            return {key: value for key, value in values.items() if value is not _INVALID}
        if kind is inspect.AnyType:
            return as_text(node)
        return self._scalar(node, info, name)

    def _struct(self, node: Node, cls: type, name: str) -> Any:
        if not isinstance(node.value, dict):
            return self._refuse(
                node, f"{name} must be a map, with keys such as {', '.join(list(_fields(cls))[:3])}."
            )
        fields, values, complete = _fields(cls), {}, True
        for key, child in node.value.items():
            if (field := fields.get(key)) is None:
                self._problems.add(child, f"unknown key {key!r} in {name}. {did_you_mean(key, fields)}")
            elif child.is_null and not field.required:
                continue
            elif (value := self._value(child, field.type, key)) is not _INVALID:
                values[field.name] = value
            elif field.required:
                complete = False
        for key in _required(cls):
            if key not in node.value:
                self._problems.add(node, f"{name} needs the key {key!r}. Add it.")
                complete = False
        return cls(**values) if complete else _INVALID

    def _list(self, node: Node, info: inspect.ListType, name: str) -> Any:
        if not isinstance(node.value, list):
            return self._refuse(node, f"{name} must be a list, such as [first, second].")
        if len(node.value) < (info.min_length or 0):
            return self._refuse(node, f"{name} needs at least {info.min_length} entries.")
        items = [self._value(child, info.item_type, f"an entry of {name}") for child in node.value]
        if isinstance(info.item_type, inspect.StructType):
            return [None if item is _INVALID else item for item in items]
        return _INVALID if any(item is _INVALID for item in items) else items

    def _scalar(self, node: Node, info: Any, name: str) -> Any:
        text = node.value
        if not isinstance(text, str):
            return self._refuse(node, f"{name} must be a single value. If it is text, put it in quotes.")
        if self._skip_variables and _VARIABLE.search(text):
            return _INVALID
        if isinstance(info, inspect.StrType):
            if "\0" in text or (info.min_length and not text.strip()):
                return self._refuse(node, f"{name} must be text that is not empty.")
            if info.pattern and not re.search(info.pattern, text):
                return self._refuse(node, f'{name} must have the form "module:function".')
            return text
        if isinstance(info, inspect.BoolType):
            if text.lower() not in _BOOLEANS:
                return self._refuse(node, f"{name} must be true or false, not {text!r}.")
            return _BOOLEANS[text.lower()]
        return self._number(node, text, info, name)

    def _number(self, node: Node, text: str, info: Any, name: str) -> Any:
        whole = isinstance(info, inspect.IntType)
        try:
            number = int(text) if whole else float(text)
        except ValueError:
            number = float("nan")
        if number <= info.le and (number >= info.ge if info.gt is None else number > info.gt):
            return number
        bounds = f"from {info.ge:g} to {info.le:g}" if info.gt is None else f"above {info.gt:g}"
        return self._refuse(node, f"{name} must be a {'whole ' * whole}number {bounds}, not {text!r}.")

    def _refuse(self, node: Node, message: str) -> Any:
        self._problems.add(node, message)
        return _INVALID


@cache
def _type_info(cls: type) -> Any:
    return inspect.type_info(cls)


@cache
def _fields(cls: type) -> dict[str, inspect.Field]:
    return {field.encode_name: field for field in _type_info(cls).fields}


@cache
def _required(cls: type) -> list[str]:
    return [key for key, field in _fields(cls).items() if field.required]
