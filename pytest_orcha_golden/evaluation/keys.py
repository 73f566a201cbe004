"""The forms in which numbers, names and descriptions are compared."""

import re
import unicodedata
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


def text_key(text: str) -> str:
    """Words in lower case, with umlauts spelled out and no accents or punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)
        text = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return " ".join(_WORD.findall(text.lower()))


@lru_cache(maxsize=1 << 16)
def supplier_key(name: str) -> str:
    return _LEGAL_FORM.sub("", text_key(name))


def number_key(number: str) -> str:
    """`0400`, `400` and a data frame's `400.0` are one account."""
    number = number.strip()
    whole = _WHOLE_NUMBER.fullmatch(number) if len(number) < 100 else None
    return whole[1] if whole else number.casefold()


def invoice_keys(number: str) -> set[str]:
    """Two spellings of an invoice's number share a key: bookkeepers drop punctuation and zeros."""
    words = text_key(number.removesuffix(".0"))
    return {words.replace(" ", "").lstrip("0"), _LEADING_ZEROS.sub("", words).replace(" ", "")} - {""}
