"""The forms in which numbers, names and descriptions are compared."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LEGAL_FORM = re.compile(
    r" (?:gmbh|ggmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|se|co|ek|e k|ev|e v|eg|partg|mbb|haftungsbeschraenkt|und|and"
    r"|ltd|limited|inc|llc|plc|corp|bv|b v|nv|n v|sa|s a|sarl|sas|srl|spa)\b"
)
_WHOLE_NUMBER = re.compile(r"0*([0-9]+?)(?:\.0)?")
_LEADING_ZEROS = re.compile(r"(?<![0-9])0+(?=[0-9])")
# "RE-20417" is often booked as "20417", and the other way round.
_PREFIX = re.compile(r"^\D+")
# DATEV's field for the number takes few characters, and so many of them, depending on its version.
_NOT_IN_DATEV = re.compile(r"[^A-Za-z0-9$&%*+/-]")
_DATEV_LENGTHS = (12, 36)


def text_key(text: str) -> str:
    """Words in lower case, with umlauts spelled out and no accents or punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)
        text = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return " ".join(_WORD.findall(text.lower()))


@lru_cache(maxsize=1 << 16)
def supplier_key(name: str) -> str:
    return _LEGAL_FORM.sub("", text_key(name))


@lru_cache(maxsize=1 << 12)
def number_key(number: str) -> str:
    """`0400`, `400` and a data frame's `400.0` are one account."""
    number = unicodedata.normalize("NFKC", number).strip()
    whole = _WHOLE_NUMBER.fullmatch(number) if len(number) < 100 else None
    return whole[1] if whole else number.casefold()


def same_invoice(number: str) -> Callable[[str], bool]:
    """A test for whether a booking may bear this invoice's number. In doubt it says yes."""
    spellings = (number, _NOT_IN_DATEV.sub("", number), text_key(number).replace(" ", ""))
    cut = {part for text in spellings for size in _DATEV_LENGTHS for part in (text[:size], text[-size:])}
    whole = _invoice_keys(number)
    shortened = whole.union(*map(_invoice_keys, {_PREFIX.sub("", number), *cut}))
    return lambda other: bool(
        shortened & _invoice_keys(other) or whole & _invoice_keys(_PREFIX.sub("", other))
    )


def _invoice_keys(number: str) -> set[str]:
    """Bookkeepers drop punctuation and zeros."""
    words = text_key(number.removesuffix(".0"))
    return {words.replace(" ", "").lstrip("0"), _LEADING_ZEROS.sub("", words).replace(" ", "")} - {""}
