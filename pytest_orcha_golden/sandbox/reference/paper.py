"""A document as rows of cells, and finding the value that belongs to a label."""

import re
from collections.abc import Iterator

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.pages import Box, Row, page_rows, row_text

from .ocr import recognise

_MOST_SCANNED_PAGES = 50


class Paper:
    def __init__(self, content: bytes) -> None:
        layers = page_rows(content)
        if (scanned := layers.count([])) > _MOST_SCANNED_PAGES:
            raise InputError(
                f"The document has {scanned} scanned pages, and the sandbox reads at most "
                f"{_MOST_SCANNED_PAGES}. Split it, or give it a text layer."
            )
        self.pages = [
            page for index, rows in enumerate(layers) if (page := rows or recognise(content, index))
        ]
        if not self.pages:
            raise InputError("No text was found in the document, even by OCR. Scan it again, more sharply.")
        self.rows = [row for page in self.pages for row in page]
        self.text = "\n".join(map(row_text, self.rows))
        self._prose = " ".join(self.text.split())

    def labelled(self, label: str, value: str) -> str | None:
        """The first value that follows the label: in its cell, in the next cell, or underneath."""
        label_pattern = re.compile(rf"(?<![\w-])(?:{label})(?![^\W\d])[\s:.]*", re.I)
        value_pattern = re.compile(rf"[\s:]*({value})")
        for page in self.pages:
            for index, row in enumerate(page):
                for place, cell in enumerate(row):
                    if not (found := label_pattern.search(cell.text)):
                        continue
                    beside = " ".join(other.text for other in row[place + 1 :])
                    below = [other.text for other in aligned(cell, page[index + 1 : index + 3])][:1]
                    rest = cell.text[found.end() :]
                    for candidate in [rest] if rest else [beside, *below]:
                        if match := value_pattern.match(candidate):
                            return match[1]
        return None

    def says(self, pattern: str) -> str | None:
        """The pattern's first group in the running text, across line breaks."""
        found = re.search(pattern, self._prose, re.I)
        return found[1] if found else None


def aligned(cell: Box, rows: list[Row]) -> Iterator[Box]:
    """The cells that continue this one's column through the given rows, until the first gap."""
    for row in rows:
        for other in row:
            height = max(cell.height, other.height)
            if abs(other.left - cell.left) < 0.6 * height and abs(other.middle - cell.middle) < 2.2 * height:
                yield other
                cell = other
                break
