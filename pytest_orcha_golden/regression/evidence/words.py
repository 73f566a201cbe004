"""The words and codes in a document's text, whatever their letter case, accents, spacing and punctuation."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator

from rapidfuzz import fuzz

_ALIKE = 75
# In a longer text something is like any value, and looking for it for every change would take minutes.
_LONG_TEXT = 50_000
_SORTED_BY = 32
_RUN = re.compile(r"[^\W\d_]+|\d+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_SPELLED_UMLAUT = re.compile(r"(?<=[aou])e")
_JOINED_BEFORE = re.compile(r"(?:\w[-/]?|\d[.,])\Z")
_JOINED_AFTER = re.compile(r"[-/]?\w|[.,]\d")


class PrintedWords:
    def __init__(self, text: str) -> None:
        text = _fold(text)
        runs = list(_RUN.finditer(text))
        self._words = {run[0] for run in runs}
        self._letters = "".join(run[0] for run in runs)
        # Offsets in `_letters`, each with whether the text has a real gap there, and not just "DE|123".
        self._starts: dict[int, bool] = {}
        self._ends: dict[int, bool] = {}
        offset = 0
        for run in runs:
            self._starts[offset] = not _JOINED_BEFORE.search(text, max(0, run.start() - 2), run.start())
            offset += len(run[0])
            self._ends[offset] = not _JOINED_AFTER.match(text, run.end())
        self._index = sorted(self._starts, key=self._beginning)

    def shows(self, value: str) -> bool:
        """Whether the value stands in the text, however it is spaced, and not as a piece of a longer code."""
        return bool(letters := squeeze(value)) and any(self._occurrences(letters))

    def shows_prose(self, value: str, *, in_parts: bool) -> bool:
        """Here spaces count: Weg 1 23 is not Weg 12 3. An address stands in parts, a line for each."""
        parts = _parts(value) if in_parts else [squeeze(value)]
        is_whole = bool(parts) and all(part and any(self._occurrences(part)) for part in parts)
        return is_whole and all(map(self._has, _RUN.findall(_fold(value))))

    def share(self, value: str) -> float:
        """How much of the value may be in the text, from 0 to 1. A table cell's words can lie far apart."""
        words = _RUN.findall(_fold(value))
        if not words or next(self._occurrences("".join(words)), None) is not None:
            return 1.0
        return sum(len(word) for word in words if self._has(word)) / sum(map(len, words))

    def has_the_like_of(self, value: str) -> bool:
        """Whether the value may be a misreading of something in the text."""
        return len(self._letters) > _LONG_TEXT or any(
            fuzz.partial_ratio(part, self._letters, score_cutoff=_ALIKE) for part in _parts(value)
        )

    def _has(self, word: str) -> bool:
        hyphenated = (
            word[:cut] in self._words and word[cut:] in self._words
            for cut in range(2, min(len(word), 60) - 1)
        )
        return word in self._words or (word.isalpha() and any(hyphenated))

    def _occurrences(self, letters: str) -> Iterator[bool]:
        """For each place where the letters make up whole words: whether they stand apart there."""
        beginning = letters[:_SORTED_BY]
        for position in range(bisect_left(self._index, beginning, key=self._beginning), len(self._index)):
            start = self._index[position]
            if not self._letters.startswith(beginning, start):
                return
            if (end := start + len(letters)) in self._ends and self._letters.startswith(letters, start):
                yield self._starts[start] and self._ends[end]

    def _beginning(self, start: int) -> str:
        return self._letters[start : start + _SORTED_BY]


def squeeze(value: str) -> str:
    """Letters and digits alone."""
    return "".join(_RUN.findall(_fold(value)))


def _parts(value: str) -> list[str]:
    return [part for part in map(squeeze, re.split(r",\s|\n", value)) if part]


def _fold(text: str) -> str:
    """Müller, MUELLER and Muller are one word: a pipeline may respell a name, and be right."""
    return _SPELLED_UMLAUT.sub("", _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())))
