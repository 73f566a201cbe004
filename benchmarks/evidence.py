"""How often the offline evidence of `regress` gives a direction, and how often the wrong one.

Each ZUGFeRD PDF embeds its true data as XML. One value at a time is made wrong, half by a misreading and half
by another value from the page, and the truth is the old side or the new one at random. No golden is used.
"""

import argparse
import copy
import random
import re
import sys
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pypdfium2

from pytest_orcha_golden.diff import compare, format_path, generalize, value_at
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.judge import judge
from pytest_orcha_golden.regression.verdicts import Direction

GOAL = 0.8
LOOKALIKES = {"0": "O", "1": "I", "5": "S", "8": "B", "l": "1", "i": "l", "e": "c", "n": "m", "O": "0"}
FIELDS = {
    "figure": ("subtotal", "tax-amount", "total", "quantity", "unit-price", "amount", "net", "tax"),
    "date": ("invoice-date", "due-date"),
    "code": ("invoice-number", "po-number", "vat-id", "iban"),
    "prose": ("name", "address", "description"),
}
# Kept apart from the product's own reading of a page, so that neither can hide a fault of the other.
ON_THE_PAGE = {
    "figure": r"(?<![\w.,])-?\d+,\d{2,4}(?![\w,]|\.\d)",
    "date": r"\b\d\d[./]\d\d[./]20\d\d\b",
    "code": r"(?<![\w/-])[A-Z]*[-\d/]*\d{5}[-\w/]*",
    "prose": r"(?m)(?:^|(?<=  ))[A-ZÄÖÜ][\w.&-]+(?: [\w.&-]+){1,4}(?=  |$)",
}


def truth_of(pdf):
    """The embedded Cross Industry Invoice, as a pipeline would give it."""
    document = pypdfium2.PdfDocument(pdf)
    attachments = map(document.get_attachment, range(document.count_attachments()))
    root = ElementTree.fromstring(
        bytes(next(it for it in attachments if it.get_name().endswith(".xml")).get_data())
    )

    def every(node, path):
        return node.findall("./" + "".join(f"/{{*}}{step}" for step in path.split("/")))

    def text(node, path):
        return next((" ".join(found.text.split()) for found in every(node, path) if found.text), None)

    def number(node, path):
        return None if (found := text(node, path)) is None else float(found)

    def day(path):
        return (found := text(root, f"{path}/DateTimeString")) and date.fromisoformat(found).isoformat()

    def party(name):
        node = every(root, name)[0]
        ids = [it.text for it in every(node, "SpecifiedTaxRegistration/ID") if it.get("schemeID") == "VA"]
        address = f"{text(node, 'LineOne')}, {text(node, 'PostcodeCode')} {text(node, 'CityName')}"
        return {"name": text(node, "Name"), "address": address, "vat-id": next(iter(ids), None)}

    return {
        "invoice-subtype": "credit-note"
        if text(root, "ExchangedDocument/TypeCode") == "381"
        else "standard-invoice",
        "invoice-number": text(root, "ExchangedDocument/ID"),
        "invoice-date": day("IssueDateTime"),
        "due-date": day("DueDateDateTime"),
        "po-number": text(root, "BuyerOrderReferencedDocument/IssuerAssignedID"),
        "issuer": party("SellerTradeParty")
        | {"iban": text(root, "PayeePartyCreditorFinancialAccount/IBANID")},
        "recipient": party("BuyerTradeParty"),
        "subtotal": number(root, "TaxBasisTotalAmount"),
        "tax-amount": number(root, "TaxTotalAmount"),
        "total": number(root, "GrandTotalAmount"),
        "tax-rate-breakdowns": [
            {
                "rate": number(it, "RateApplicablePercent"),
                "net": number(it, "BasisAmount"),
                "tax": number(it, "CalculatedAmount"),
            }
            for it in every(root, "ApplicableHeaderTradeSettlement/ApplicableTradeTax")
        ],
        "line-items": [
            {
                "description": text(it, "SpecifiedTradeProduct/Name"),
                "quantity": number(it, "BilledQuantity"),
                "unit-price": number(it, "NetPriceProductTradePrice/ChargeAmount"),
                "amount": number(it, "LineTotalAmount"),
            }
            for it in every(root, "IncludedSupplyChainTradeLineItem")
        ],
    }


def fields_of(value, path=()):
    """Each path that a wrong value can be planted at, with the kind of its value."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields_of(child, (*path, key))
    elif value is not None:
        yield from ((path, kind) for kind, names in FIELDS.items() if path[-1] in names)


def slip(text, rng, *, letters):
    """One character replaced, dropped or doubled, or two neighbours swapped."""
    at = rng.choice([index for index, char in enumerate(text) if char.isalnum()])
    char, how = text[at], rng.choice(["replace", "replace", "swap", "drop", "double"])
    if how == "swap" and text[at + 1 : at + 2].isalnum():
        return text[:at] + text[at + 1] + char + text[at + 2 :]
    other = rng.choice("0123456789" if char.isdigit() else "aeinorstu")
    if letters and rng.random() < 0.5:
        other = LOOKALIKES.get(char, other)
    return text[:at] + {"drop": "", "double": char * 2}.get(how, other) + text[at + 1 :]


def misreading(value, kind, rng):
    if kind == "figure":
        if rng.random() < 0.25:
            return round(value * rng.choice([-1, 10, 100, 1000, 0.1, 0.01]), 6)
        return float(slip(f"{value:.2f}" if round(value, 2) == value else str(value), rng, letters=False))
    if kind != "date":
        return slip(value, rng, letters=True)
    year, month, day = value.split("-")
    wrong = f"{year}-{day}-{month}" if rng.random() < 0.25 else year[:2] + slip(value[2:], rng, letters=False)
    try:
        return wrong if date.fromisoformat(wrong).isoformat() == wrong else value
    except ValueError:
        return value


def from_elsewhere(text, kind, rng):
    found = rng.choice(re.findall(ON_THE_PAGE[kind], text) or [None])
    if found and kind == "figure":
        return float(found.replace(",", "."))
    return "-".join(reversed(re.split("[./]", found))) if found and kind == "date" else found


def planted(truth, path, wrong):
    data = copy.deepcopy(truth)
    value_at(data, path[:-1])[path[-1]] = wrong
    return data


def trials(truth, text, origin, count, rng):
    """Paths with a copy of the truth that is materially wrong there."""
    fields = list(fields_of(truth))
    while count:
        path, kind = rng.choice(fields)
        value = value_at(truth, path)
        wrong = misreading(value, kind, rng) if origin == "misreading" else from_elsewhere(text, kind, rng)
        if wrong is not None and compare(truth, data := planted(truth, path, wrong)).material:
            count -= 1
            yield path, data


def directions(old, new, printed):
    return {judged.direction for judged in judge(compare(old, new), printed)}


def measure(pdfs, count, seed):
    """Outcomes by origin and field, the wrong directions, and how often one wrong value beat another."""
    outcomes, mistakes, both_wrong = defaultdict(Counter), [], Counter()
    for pdf in pdfs:
        rng = random.Random(f"{seed} {pdf.name}")
        truth, printed = truth_of(pdf), Printed.of(pdf.read_bytes())
        seen = defaultdict(list)
        for origin in ("misreading", "elsewhere"):
            for path, data in trials(truth, printed.text, origin, count // 2, rng):
                right = rng.choice([Direction.WORSE, Direction.BETTER])
                found = directions(*((truth, data) if right is Direction.WORSE else (data, truth)), printed)
                outcome = (
                    "wrong"
                    if found - {right, Direction.UNKNOWN}
                    else "decided"
                    if found == {right}
                    else "unknown"
                )
                outcomes[origin, generalize(path)][outcome] += 1
                if outcome == "wrong":
                    values = f"{value_at(truth, path)!r} as {value_at(data, path)!r}"
                    mistakes.append(f"{pdf.name}: {format_path(path)} {values}")
                if seen[path] and (found := directions(rng.choice(seen[path]), data, printed)):
                    both_wrong[found == {Direction.BETTER}] += 1
                seen[path].append(data)
    return outcomes, mistakes, both_wrong


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of ZUGFeRD or Factur-X PDFs")
    parser.add_argument("--trials", type=int, default=1000, help="for each document; default: 1000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--by-field", action="store_true", help="also give each field's rates")
    args = parser.parse_args(argv)
    if not (pdfs := sorted(args.folder.glob("*.pdf"))) or args.trials < 2:
        parser.error("give a folder that holds PDFs, and at least 2 trials")
    outcomes, mistakes, both_wrong = measure(pdfs, args.trials, args.seed)
    print(f"{sum(it.total() for it in outcomes.values()):,} planted changes in {len(pdfs)} documents")
    print(f"wrong direction: {len(mistakes)} (goal: 0)", *mistakes[:20], sep="\n  ")
    rates = {}
    for origin, goal in (("misreading", f" (goal: at least {GOAL:.0%})"), ("elsewhere", "")):
        by_field = {field: counts for (its, field), counts in sorted(outcomes.items()) if its == origin}
        counts = sum(by_field.values(), Counter())
        rates[origin] = counts["decided"] / counts.total()
        print(f"decided, {origin}: {counts['decided']:,} of {counts.total():,}, {rates[origin]:.1%}{goal}")
        for field, counts in by_field.items() if args.by_field else ():
            print(f"  {field}: {counts['decided'] / counts.total():.0%} of {counts.total():,}")
    print(f"both sides wrong, and called better: {both_wrong[True]:,} of {both_wrong.total():,}")
    return 0 if not mistakes and rates["misreading"] >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
