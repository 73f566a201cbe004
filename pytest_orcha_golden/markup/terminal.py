"""Plain text for terminals and logs."""

import re
from collections.abc import Collection, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys a log line that starts with "::", and "##[" anywhere in one.
_WORKFLOW_COMMAND = re.compile(r"(?m)^([^\S\n]*):(?=:)|#(?=#\[)")


def printable(text: str) -> str:
    """Text that neither a terminal nor a CI runner takes for a command."""
    text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0]} ", text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(
    header: Sequence[str], rows: Sequence[Sequence[object]], *, right: Collection[int] = ()
) -> list[str]:
    """Aligned lines, one a row, after the header's if there is one. `right` holds column indexes."""
    cells = [[printable(" ".join(str(cell).splitlines())) for cell in row] for row in [header, *rows] if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if index in right else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
