"""All that a document's text layer shows. Each part is indexed when it is first asked for."""

from collections.abc import Sequence
from functools import cached_property

from pytest_orcha_golden.pages import has_hidden_text, page_texts
from pytest_orcha_golden.regression.evidence.dates import PrintedDates
from pytest_orcha_golden.regression.evidence.numbers import PrintedNumbers
from pytest_orcha_golden.regression.evidence.words import PrintedWords


class Printed:
    def __init__(self, pages: Sequence[str] = (), *, is_ocr: bool = False) -> None:
        self.text = "\n".join(pages)
        self.is_whole = bool(pages) and all(pages)
        """Whether every page has text. If not, the right value may be on one that has none."""
        self.is_ocr = is_ocr
        """Whether the text is a scanner's own reading, which can be as wrong as a pipeline's."""

    @classmethod
    def of(cls, content: bytes) -> "Printed":
        return cls(page_texts(content), is_ocr=has_hidden_text(content))

    @cached_property
    def numbers(self) -> PrintedNumbers:
        return PrintedNumbers(self.text)

    @cached_property
    def dates(self) -> PrintedDates:
        return PrintedDates(self.text)

    @cached_property
    def words(self) -> PrintedWords:
        return PrintedWords(self.text)
