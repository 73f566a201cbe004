"""Named SQL statements, and a user's replacements for them."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import read_text
from pytest_orcha_golden.suite.wording import did_you_mean

BUILT_IN = Path(__file__).with_name("statements.sql")

_NAME = re.compile(r"^[ \t]*--[ \t]*name[ \t]*:[ \t]*(\S*).*$", re.M | re.I)
_COMMENT_LINE = re.compile(r"^[ \t]*--.*$", re.M)
_END_OF_COMMAND = re.compile(r";[ \t]*(?:--.*)?$", re.M)
_PLACEHOLDER = re.compile(r"%%|%\((\w+)\)s|(%)")


class Statement(Struct, frozen=True):
    """Commands that run in one transaction. The last one gives the rows."""

    name: str
    commands: tuple[str, ...]
    takes: tuple[str, ...]
    returns: tuple[str, ...]
    place: str
    replaced: bool = False

    @property
    def remedy(self) -> str:
        if self.replaced:
            return f"Correct it at {self.place}."
        return f"Replace it in the pipeline's `sql:` file; the built-in one is at {self.place}."


def load_statements(path: Path = BUILT_IN, replacements: Path | None = None) -> dict[str, Statement]:
    statements = {statement.name: statement for statement in _parse(path)}
    problems = []
    for theirs in _parse(replacements) if replacements else ():
        if found := list(_problems(theirs, statements)):
            problems += [f"{theirs.place}: {problem}" for problem in found]
        else:
            ours = statements[theirs.name]
            statements[ours.name] = replace(theirs, takes=ours.takes, returns=ours.returns, replaced=True)
    if problems:
        raise InputError("\n".join(problems))
    return statements


def _problems(theirs: Statement, known: dict[str, Statement]) -> Iterator[str]:
    ours = known.get(theirs.name)
    if ours is None:
        yield f"there is no statement {theirs.name!r}. {did_you_mean(theirs.name, known)}"
        return
    if ours.replaced:
        yield f"{ours.name} also stands at {ours.place}. Keep one of the two."
    if not theirs.commands:
        yield f"{ours.name} has no SQL. To make it do nothing, write: SELECT 1;"
    for parameter, stray in dict.fromkeys(_PLACEHOLDER.findall("\n".join(theirs.commands))):
        if stray:
            yield f"{ours.name} has a lone %. Write a parameter as %(name)s, and a percent sign as %%."
        elif parameter and parameter not in ours.takes:
            yield f"{ours.name} is given no parameter {parameter!r}. {did_you_mean(parameter, ours.takes)}"


def _parse(path: Path) -> Iterator[Statement]:
    preamble, *sections = _NAME.split(re.sub(r"\r\n?", "\n", read_text(path)))
    if _commands(preamble):
        raise InputError(f"{path} starts with SQL that has no name. Put a line `-- name: NAME` above it.")
    line = 1 + preamble.count("\n")
    for name, body in zip(sections[::2], sections[1::2], strict=True):
        yield Statement(
            name, _commands(body), _listed("takes", body), _listed("returns", body), f"{path}:{line}"
        )
        line += body.count("\n")


def _commands(body: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _END_OF_COMMAND.split(_COMMENT_LINE.sub("", body)))))


def _listed(label: str, body: str) -> tuple[str, ...]:
    found = re.search(rf"^-- {label}: (.*)$", body, re.M)
    return tuple(found[1].split(", ")) if found else ()
