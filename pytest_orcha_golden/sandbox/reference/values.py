"""Numbers, dates and names as German papers print them."""

import re
from datetime import date
from typing import Any

Data = dict[str, Any]

_MONTHS = ("jan", "feb", "mär", "apr", "mai", "jun", "jul", "aug", "sep", "okt", "nov", "dez")
_WHOLE = r"[-−–]?(?:\d{1,3}(?:\.\d{3}){1,4}|\d{1,13})"
NUMBER = rf"{_WHOLE}(?:,\d{{1,6}})?"
MONEY = rf"(?<![\d.,]){_WHOLE},\d\d(?!\d|\s*%)-?"
DATE = rf"\d\d?\.\s?(?:\d\d?\.|(?i:{'|'.join(_MONTHS)})[a-z]*\.?\s)\s?(?:\d{{4}}|\d\d)\b|\d{{4}}-\d\d-\d\d\b"
IDENTIFIER = rf"(?!(?:{DATE})(?![/-]))(?=[\w/.-]*\d)\w(?:[\w/.-]*\w)?"
LEGAL_FORM = r"\b(?:g?gmbh|mbh|ag|kg|ohg|gbr|ug|se|eg|e\. ?[kv]|co|ltd|sarl)\b"

_PLAIN_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SAME_NAME = 0.9


def number(text: str | None) -> float | None:
    """The first number in the text. Bookkeeping programs may put the minus sign last."""
    found = re.search(rf"({NUMBER})(-(?!\w))?", text or "")
    if not found:
        return None
    value = float(re.sub("[−–]", "-", found[1]).replace(".", "").replace(",", "."))
    return (-abs(value) if found[2] else value) + 0.0  # adding zero turns -0.0 into 0.0


def count(text: str | None) -> float | None:
    """Like `number`, but a whole number stays an integer."""
    value = number(text)
    return int(value) if value is not None and value.is_integer() else value


def iso_date(text: str | None) -> str | None:
    if not text:
        return None
    parts = re.findall(r"\w+", text)
    day, month, year = reversed(parts) if "-" in text else parts
    month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    try:
        return date(int(year) + (2000 if len(year) == 2 else 0), month_number, int(day)).isoformat()
    except ValueError:
        return None


def compact(identifier: str | None) -> str:
    return re.sub(r"[\W_]", "", identifier or "").upper()


def words(text: str | None) -> list[str]:
    """The words of a text in one spelling: lower case, umlauts written out."""
    return re.findall(r"[^\W_]+", (text or "").casefold().translate(_PLAIN_SPELLING))


def name_similarity(a: str | None, b: str | None) -> float:
    """How alike two companies' names are, legal form aside; 0 unless they may be the same."""
    from rapidfuzz.distance import Indel

    left, right = (words(re.sub(rf"{LEGAL_FORM}|\bund\b", " ", name or "", flags=re.I)) for name in (a, b))
    if not (left and right):
        return 0.0
    return Indel.normalized_similarity(" ".join(left), " ".join(right), score_cutoff=_SAME_NAME)
