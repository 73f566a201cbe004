"""YAML as text with line numbers. YAML 1.1 would turn `NO` into false and `01067` into 567."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.errors import InputError, ManifestError
from pytest_orcha_golden.files import read_text

MAX_BYTES = 20_000_000
MAX_DEPTH = 100
MAX_VALUES = 2_000_000
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class Node(Struct, gc=False):
    """A value in a map stands at its key's line. `size` and `depth` count what aliases bring in."""

    value: "str | list[Node] | dict[str, Node]"
    line: int
    plain: bool = False
    size: int = 1
    depth: int = 0

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS

    def at(self, *steps: str | int) -> "Node":
        """The node that the steps lead to, or the last one on the way that exists."""
        node: Any = self
        for step in steps:
            try:
                node = node.value[step]
            except (LookupError, TypeError):
                break
        found: Node = node
        return found


def read_yaml(path: Path, problems: list[tuple[int, str]] | None = None) -> Node:
    """Repeated keys are added to `problems` if that is given, and raised if not."""
    repeated: list[tuple[int, str]] = [] if problems is None else problems
    root = parse_yaml(read_text(path, MAX_BYTES), path, repeated)
    if problems is None and repeated:
        raise ManifestError([f"{path}:{line}: {message}" for line, message in repeated])
    return root


def parse_yaml(text: str, source: Path, problems: list[tuple[int, str]]) -> Node:
    try:
        return _Composer(yaml.parse(text, Loader=yaml.CSafeLoader), source, problems).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        began = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{source}:{line}: not valid YAML ({error.problem}{began}). Check the indentation (spaces, "
            "no tabs), leftover merge-conflict markers, and quotes around text that holds any of : { [ * #"
        ) from error
    except yaml.YAMLError as error:
        raise InputError(
            f"{source} is not YAML text ({str(error).splitlines()[0]}). Save it as UTF-8."
        ) from error


def as_text(node: Node) -> Json:
    """Plain Python values, in which every scalar is text or None."""
    if isinstance(node.value, dict):
        return {key: as_text(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [as_text(child) for child in node.value]
    return None if node.is_null else node.value


class _Composer:
    """PyYAML's own composer recurses in C without a limit, and lets a repeated key win silently."""

    def __init__(self, events: Iterator[Any], source: Path, problems: list[tuple[int, str]]) -> None:
        self._events = events
        self._source = source
        self._problems = problems
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if root is not None and not node.is_null:
                    raise self._refusal(event, "a second YAML document starts here. Remove the `---`.")
                root = root or node
        return root or Node("", 1, plain=True)

    def _node(self, event: Any, depth: int) -> Node:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            node = Node(event.value, line, not event.style and event.tag is None)
        elif kind is yaml.AliasEvent:
            if (target := self._anchors.get(event.anchor)) is None:
                raise self._refusal(event, f"*{event.anchor} has no anchor. If it is text, put it in quotes.")
            return Node(target.value, line, target.plain, target.size, target.depth)
        elif depth >= MAX_DEPTH:
            raise self._too_deep(event)
        else:
            node = self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, depth: int) -> Node:
        children: list[Node] = []
        size = height = 1
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(child := self._node(event, depth + 1))
            size += child.size
            if child.depth >= height:
                height = child.depth + 1
            if size > MAX_VALUES:
                raise self._refusal(event, f"over {MAX_VALUES:,} values, counting aliases. Split the file.")
        if height > MAX_DEPTH:
            raise self._too_deep(start)
        value = children if isinstance(start, yaml.SequenceStartEvent) else self._mapping(children)
        return Node(value, start.start_mark.line + 1, False, size, height)

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, child in zip(children[::2], children[1::2], strict=True):
            child.line = key.line
            if not isinstance(key.value, str):
                self._problems.append((key.line, "a key must be text. Put it in quotes."))
            elif key.plain and key.value == "<<":
                for source in child.value if isinstance(child.value, list) else [child]:
                    if isinstance(source.value, dict):
                        merged = source.value | merged
                    else:
                        self._problems.append((key.line, "`<<` merges maps. Give it an alias of one."))
            elif key.value in entries:
                first = entries[key.value].line
                self._problems.append((key.line, f"{key.value!r} also stands in line {first}. Keep one."))
            else:
                entries[key.value] = child
        return merged | entries if merged else entries

    def _too_deep(self, event: Any) -> InputError:
        return self._refusal(event, f"nested deeper than {MAX_DEPTH} levels. Flatten it.")

    def _refusal(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._source}:{event.start_mark.line + 1}: {message}")
