"""The checks that run on extracted data. A check's status is pass, fail or skipped."""

from .sums import add_up
from .values import Data, name_similarity

_GERMAN_RATES = (0, 7, 19)
_CENT = 0.011  # each sum on a paper is rounded by itself
_REQUIRED = {
    "invoice": ("invoice-number", "invoice-date", "total", "line-items"),
    "purchase-order": ("po-number", "order-date", "line-items"),
    "goods-received-note": ("receipt-date", "line-items"),
    "contract": ("start-date",),
}


def check_figures(data: Data) -> Data:
    """The checks that need nothing but the data, and so can be run again after it changes."""
    kind = data.get("document-type", "")
    missing = [key for key in _REQUIRED.get(kind, ()) if data.get(key) in (None, [])]
    checks = {"required-fields": _result(not missing, "All are present.", f"Missing: {', '.join(missing)}.")}
    lines = data.get("line-items") or []
    if kind == "goods-received-note":
        checks["quantities"] = _agree(
            "The quantity received", [(line.get("quantity-ordered"), line.get("quantity")) for line in lines]
        )
    if kind in ("invoice", "purchase-order"):
        subtotal, tax = data.get("subtotal"), data.get("tax-amount") or 0
        priced = [line for line in lines if None not in (line.get("quantity"), line.get("unit-price"))]
        checks["line-amounts"] = _agree(
            "A line's amount",
            [(line["quantity"] * line["unit-price"], line.get("amount")) for line in priced],
        )
        checks["subtotal"] = _agree(
            "The subtotal", [(add_up(lines, "amount") + (data.get("adjustment") or 0), subtotal)]
        )
        checks["total"] = _agree(
            "The total", [(None if subtotal is None else subtotal + tax, data.get("total"))]
        )
    if kind == "invoice":
        rates = [entry for entry in data.get("tax-rate-breakdowns") or [] if entry["net"] is not None]
        checks["tax"] = _agree(
            "The tax", [(entry["net"] * entry["rate"] / 100, entry["tax"]) for entry in rates]
        )
    return checks


def check_parties(invoice: Data, tenant: Data) -> Data:
    from stdnum import iban, vatin

    vat_id, account = invoice["issuer"]["vat-id"], invoice["issuer"]["iban"]
    recipient, own_name = invoice["recipient"]["name"], tenant.get("name")
    return {
        "vat-id": _result(
            vatin.is_valid(vat_id) if vat_id else None, "The checksum holds.", f"{vat_id} fails its checksum."
        ),
        "iban": _result(
            iban.is_valid(account) if account else None,
            "The checksum holds.",
            f"{account} fails its checksum.",
        ),
        "recipient": _result(
            name_similarity(recipient, own_name) > 0 if recipient and own_name else None,
            "The invoice is addressed to the tenant.",
            f"The invoice is addressed to {recipient}, not to {own_name}.",
        ),
    }


def tax_issues(invoice: Data, checks: Data, tenant: Data) -> list[Data]:
    issues = []
    if checks["vat-id"]["status"] == "fail":
        issues.append({"type": "invalid-vat-id", "message": checks["vat-id"]["message"]})
    if checks["tax"]["status"] == "fail":
        issues.append({"type": "tax-miscalculated", "message": checks["tax"]["message"]})
    unusual = [
        entry["rate"] for entry in invoice["tax-rate-breakdowns"] if entry["rate"] not in _GERMAN_RATES
    ]
    if unusual and tenant.get("country") == "DE":
        issues.append({"type": "unusual-tax-rate", "message": f"{unusual[0]}% is not a German rate."})
    return issues


def _agree(subject: str, pairs: list[tuple[float | None, float | None]]) -> Data:
    """Whether each printed figure is the one that follows from the others."""
    known = [(due, printed) for due, printed in pairs if due is not None and printed is not None]
    wrong = [f"{printed:.2f}, not {due:.2f}" for due, printed in known if abs(due - printed) > _CENT]
    return _result(not wrong if known else None, f"{subject} is right.", f"{subject} is {'; '.join(wrong)}.")


def _result(holds: bool | None, passed: str, failed: str) -> Data:
    if holds is None:
        return {"status": "skipped", "message": "There is nothing to check."}
    return {"status": "pass", "message": passed} if holds else {"status": "fail", "message": failed}
