"""How strongly two documents belong to one purchase."""

from .values import Data, compact, name_similarity, words

# The order number and the supplier together reach Orcha's 0.70. No other two kinds of evidence do.
_ORDER, _SUPPLIER, _AMOUNTS = 0.45, 0.35, 0.20


def match_score(a: Data, b: Data) -> float:
    if a.get("document-type") == b.get("document-type"):
        return 0.0
    order = compact(a.get("po-number"))
    same_order = bool(order) and order == compact(b.get("po-number"))
    supplier = name_similarity(_supplier(a), _supplier(b))
    return round(_ORDER * same_order + _SUPPLIER * supplier + _AMOUNTS * _amounts(a, b), 2)


def _supplier(data: Data) -> str | None:
    return (data.get("supplier") or data.get("issuer") or {}).get("name")


def _amounts(a: Data, b: Data) -> float:
    """1 for the same net sum, or else the share of lines with the same article and quantity."""
    if a.get("subtotal") and b.get("subtotal") and abs(a["subtotal"] - b["subtotal"]) < 0.01:
        return 1.0
    ours, theirs = (
        {(*words(line.get("description")), line.get("quantity")) for line in data.get("line-items") or []}
        for data in (a, b)
    )
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
