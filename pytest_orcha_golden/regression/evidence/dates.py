"""The dates in a document's text, in German and English spellings."""

import re
from contextlib import suppress
from datetime import date

_MONTH_NAMES = (
    "januar january jänner jan jän",
    "februar february feb",
    "märz maerz march mär mrz mar",
    "april apr",
    "mai may",
    "juni june jun",
    "juli july jul",
    "august aug",
    "september sept sep",
    "oktober october okt oct",
    "november nov",
    "dezember december dez dec",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = rf"(?<![^\W\d])(?P<month>{'|'.join(_MONTHS)})(?![^\W\d])\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?![0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)?[0-9]{2})(?![0-9])"
_START = r"(?<![0-9])"
_YEAR_FIRST = re.compile(
    rf"{_START}(?P<year>(?:19|20)[0-9]{{2}})([-/.]?)(?P<month>[01][0-9]|(?<=\D)[1-9](?=\D))\2{_DAY}"
)
_DOTTED = re.compile(rf"{_START}{_DAY}\.\s?(?P<month>[01]?[0-9])\.(?:\s?{_YEAR})?")
_SLASHED = re.compile(rf"{_START}{_DAY}(?P<mark>[-/])(?P<month>[0-3]?[0-9])(?P=mark){_YEAR}")
_DAY_THEN_NAME = re.compile(rf"{_START}{_DAY}[-./\s]*(?:of\s)?{_MONTH}(?:[-/,\s]*{_YEAR})?")
_NAME_THEN_DAY = re.compile(rf"{_MONTH}\s*{_DAY}(?:[,\s]+{_YEAR})?")
_TERM = re.compile(
    r"(?<![0-9])([0-9]{1,3})[-\s]*(?:kalender|calendar\s)?(tag|day|woche|week|monat|month|jahr|year)"
    r"|\bnett?o?\s([0-9]{1,3})\b"
)
_VAGUE_TERM = re.compile(
    r"(?:werk|arbeits)tag|(?:business|working)\sday|monatsende|folgemonat|end\sof\s(?:the\s)?month"
    r"|\b(?:eine[rs]?|zwei|drei|vier|sieben|acht|zehn|vierzehn|dreißig|one|two|three|four|seven|ten|fourteen|thirty)"
    r"\s(?:tag|day|woche|week|monat|month|jahr|year)"
)
_DAYS_IN = {
    **dict.fromkeys(("woche", "week"), (7, 7)),
    **dict.fromkeys(("monat", "month"), (28, 31)),
    **dict.fromkeys(("jahr", "year"), (364, 366)),
}
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=$|T00:00)")


class PrintedDates:
    def __init__(self, text: str) -> None:
        text = text.lower()
        self.plain: set[date] = set()
        """Those that are written in full, and can be read in one way only."""
        self.possible: set[date] = set()
        self._without_year: set[tuple[int, int]] = set()
        self._terms = set(map(_term_days, _TERM.finditer(text)))
        self._has_vague_term = bool(_VAGUE_TERM.search(text))
        for spelling in (_YEAR_FIRST, _DOTTED, _DAY_THEN_NAME, _NAME_THEN_DAY):
            for match in spelling.finditer(text):
                self._add(match)
        self._add_slashed(list(_SLASHED.finditer(text)))

    def may_show(self, day: date) -> bool:
        return day in self.possible or (day.month, day.day) in self._without_year

    def may_imply(self, day: date) -> bool:
        """Whether the date could be worked out: from a payment term, or as a month's first or last day."""
        first_or_last = day.day == 1 or _date(day.year, day.month, day.day + 1) is None
        by_term = any((day - start).days in term for start in self.possible for term in self._terms)
        return first_or_last or by_term or self._has_vague_term

    def _add(self, match: re.Match[str]) -> None:
        day, month = int(match["day"]), _MONTHS.get(match["month"]) or int(match["month"])
        # What follows a day and month may be some other number, and no year.
        if len(match["year"] or "") < 4:
            self._without_year.add((month, day))
        if match["year"] and (found := _date(_year(match), month, day)):
            self.plain.add(found)
            self.possible.add(found)

    def _add_slashed(self, matches: list[re.Match[str]]) -> None:
        """04/05/2026 is April or May, unless another date of the document shows which comes first."""
        both = [
            (
                _date(_year(it), int(it["month"]), int(it["day"])),
                _date(_year(it), int(it["day"]), int(it["month"])),
            )
            for it in matches
        ]
        shown = {0 if pair[0] else 1 for pair in both if pair.count(None) == 1}
        for pair in both:
            readings = {found for order in shown or (0, 1) if (found := pair[order])}
            self.possible |= readings
            if len(readings) == 1:
                self.plain |= readings


def as_date(value: object) -> date | None:
    if isinstance(value, str) and (match := _ISO.match(value)):
        return _date(*map(int, match[0].split("-")))
    return None


def _year(match: re.Match[str]) -> int:
    return int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)


def _date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


def _term_days(match: re.Match[str]) -> range:
    count = int(match[1] or match[3])
    shortest, longest = _DAYS_IN.get(match[2], (1, 1))
    return range(count * shortest, count * longest + 1)
