"""Who supplies and who buys, from the address blocks and the sender's line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_orcha_golden.pages import Box, Row

from .paper import Paper, aligned
from .values import LEGAL_FORM, Data, compact, name_similarity

_TOWN = r"(?:(?:DE?|AT?|CH)[- ])?(\d{4,5} [A-ZÄÖÜ][^\d,:]+?)"
_SEPARATOR = r"(?: [^\w&]|,) +"
_STREET = r"(\D{3,50}\d[\w/-]*|\d+ \D{3,50})"
_SENDER_LINE = re.compile(_SEPARATOR.join([r"(.{3,90})", _STREET, rf"{_TOWN}(?:{_SEPARATOR}[A-ZÖ][a-z]+)?"]))
_HEADINGS = {
    "supplier": re.compile(r"(verkäufer|lieferant|auftragnehmer|rechnungssteller|vermieter)(/\w+)?:?", re.I),
    "buyer": re.compile(r"(käufer|kunde|besteller|auftraggeber|rechnungsempfänger|mieter)(/\w+)?:?", re.I),
}
_VAT_LABEL = r"(?:ust|umsatzsteuer)[-. ]*id(?:ent(?:ifikations)?)?[-. ]*(?:nr|nummer)?|uid(?:-nr)?"
_VAT_ID = r"[A-Z]{2} ?[A-Z]?\d(?: ?\d){6,11}(?:B\d\d)?"
_IBAN = r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){1,6}(?: ?\d{1,3}\b)?"


class _Address(NamedTuple):
    name: str
    address: str
    role: str | None = None
    is_sender: bool = False


def read_parties(paper: Paper, author: str, tenant_name: str | None) -> dict[str, Data]:
    """The `supplier` and the `buyer`. `author` is the one that writes this kind of paper."""
    addresses = [address for page in paper.pages[:2] for address in _addresses(page)]
    addressee = "buyer" if author == "supplier" else "supplier"
    found = {address.role: address for address in reversed(addresses) if address.role}
    guesses = [
        *((author, address) for address in addresses if address.is_sender),
        *(("buyer", address) for address in addresses if name_similarity(address.name, tenant_name)),
        *((role, address) for role in (author, addressee) for address in addresses),
    ]
    for role, address in guesses:
        if not any(name_similarity(address.name, taken.name) for taken in found.values()):
            found.setdefault(role, address)
    return {
        role: {key: getattr(found.get(role), key, None) for key in ("name", "address")} for role in _HEADINGS
    }


def author_identifiers(paper: Paper) -> Data:
    vat_id = paper.labelled(rf"(?<!ihre )(?:{_VAT_LABEL})", _VAT_ID)
    iban = paper.labelled(r"(?<!ihre )iban", _IBAN)
    return {"vat-id": compact(vat_id) or None, "iban": compact(iban) or None}


def addressee_identifiers(paper: Paper) -> Data:
    return {"vat-id": compact(paper.labelled(rf"ihre (?:{_VAT_LABEL})", _VAT_ID)) or None}


def _addresses(page: list[Row]) -> Iterator[_Address]:
    for index, row in enumerate(page):
        for cell in row:
            if sender := _SENDER_LINE.fullmatch(cell.text):
                yield _Address(sender[1], f"{sender[2]}, {sender[3]}", is_sender=True)
            elif town := re.fullmatch(_TOWN, cell.text):
                above = page[max(index - 12, 0) : index][::-1]
                if block := _block(cell, above):
                    name, *street = block
                    yield _Address(name, ", ".join([*street, town[1]]), _role(cell, above))


def _block(town: Box, above: list[Row]) -> list[str]:
    """The lines over a postcode, from the company's name down to the street."""
    lines: list[str] = []
    for cell in aligned(town, above):
        if len(lines) == 4 or _ends_block(cell.text):
            break
        lines.insert(0, cell.text)
    if len(lines) < 2:
        return []
    names = (index for index, line in enumerate(lines[:-1]) if re.search(LEGAL_FORM, line, re.I))
    return lines[next(names, len(lines) - 2) :]


def _ends_block(text: str) -> bool:
    return ":" in text or bool(_SENDER_LINE.fullmatch(text) or _heading(text))


def _heading(text: str) -> str | None:
    return next((role for role, pattern in _HEADINGS.items() if pattern.fullmatch(text)), None)


def _role(town: Box, above: list[Row]) -> str | None:
    """What the nearest heading over the block calls it, unless another address stands between."""
    for row in above:
        for cell in reversed(row):
            if cell.left < town.left + town.height:
                if role := _heading(cell.text):
                    return role
                if re.fullmatch(_TOWN, cell.text):
                    return None
    return None
