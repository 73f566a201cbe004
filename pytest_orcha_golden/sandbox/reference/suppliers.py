"""Which business partner an invoice is from, and what about it looks like fraud."""

from .assignment import assigned
from .paper import Paper
from .values import Data, compact, name_similarity

_NEW_BANK = r"((?:neue|geänderte)n? (?:Bankverbindung|Kontoverbindung|IBAN)|Bankverbindung hat sich geändert)"


def check_supplier(paper: Paper, issuer: Data, partners: list[Data]) -> Data:
    partner, match = _find_partner(issuer, partners)
    known_iban = compact(partner.get("iban"))
    flags = []
    if partners and not match:
        flags.append(_flag("unknown-supplier", "low", "The supplier is not among the business partners."))
    if known_iban and issuer["iban"] and known_iban != issuer["iban"]:
        flags.append(_flag("iban-mismatch", "high", "The IBAN is not the one on record for this supplier."))
    if paper.says(_NEW_BANK):
        flags.append(_flag("bank-change-notice", "medium", "The invoice announces new bank details."))
    return {"supplier-match": match, "fraud-flags": flags}


def _find_partner(issuer: Data, partners: list[Data]) -> tuple[Data, Data | None]:
    for key, label in (("vat-id", "VAT id"), ("iban", "IBAN")):
        for partner in partners:
            if issuer[key] == compact(partner.get(key)):
                return partner, assigned(partner, 0.99, f"The {label} is the same.") | {"matched-by": key}
    closest = max(
        partners, key=lambda partner: name_similarity(issuer["name"], partner.get("name")), default={}
    )
    if similarity := name_similarity(issuer["name"], closest.get("name")):
        match = assigned(closest, round(0.85 * similarity, 2), "Only the name agrees.")
        return closest, match | {"matched-by": "name"}
    return {}, None


def _flag(kind: str, severity: str, message: str) -> Data:
    return {"type": kind, "severity": severity, "rule-id": f"supplier/{kind}", "message": message}
