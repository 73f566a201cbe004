"""GitHub-flavoured Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from pytest_orcha_golden.markup.terminal import printable

_SPECIAL = re.compile(r"[\\`*_{}\[\]<>()#!|~&$@:]")


def text(value: object) -> str:
    """One line of literal text."""
    return _SPECIAL.sub(r"\\\g<0>", printable(" ".join(str(value).splitlines())))


def code(value: object) -> str:
    """A code span that is safe in a table cell."""
    content = printable(" ".join(str(value).splitlines()))
    if "|" in content or not content.strip():
        return text(content)
    fence = "`" * (_longest_backticks(content) + 1)
    return f"{fence} {content} {fence}" if "`" in content else f"`{content}`"


def block(content: str) -> str:
    fence = "`" * max(3, _longest_backticks(content) + 1)
    return f"{fence}text\n{printable(content)}\n{fence}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already: pass users' text through `text` or `code`."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _longest_backticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
