"""Invented invoices of any length, and outputs for them with known changes."""

import random

from benchmarks.planting import Trial, plant

_GOODS = (
    *("Schrauben", "Wartung", "Beratung", "Toner", "Kabel", "Dichtung", "Prüfung", "Fracht"),
    *("Lizenz", "Reinigung", "Filter", "Montage", "Schulung", "Gehäuse", "Miete", "Entsorgung"),
)
_DETAILS = (
    "verzinkt",
    "vor Ort",
    "März",
    "Halle 2",
    "groß",
    "Typ B",
    "jährlich",
    "für Büro",
    "Süd",
    "Express",
)
_ACCOUNTS = ("4800", "4930", "4910", "6300", "6815", "6470", "6740", "6837")


def invoice(lines: int, rng: random.Random, *, alike: bool = False) -> dict:
    items = [_line(number, rng, alike) for number in range(lines)]
    net = round(sum(item["amount"] for item in items), 2)
    return {
        "invoice-number": "RE-2026-0417",
        "invoice-date": "2026-04-17",
        "due-date": None,
        "issuer": {"name": "Müller Bürobedarf GmbH", "address": "Hauptstraße 1, 50667 Köln"},
        "total": round(net * 1.19, 2),
        "line-items": items,
    }


def model_output(golden: dict, rng: random.Random, *, changed: float = 0.02, reworded: float = 0.0) -> Trial:
    """Shuffled, with all reasoning reworded and confidences drifting. Shares of the lines really change."""
    trial = plant(golden, rng, noise=("confidence", "reasoning"))
    lines = trial.output["line-items"]
    for turn, index in enumerate(rng.sample(range(len(lines)), round(changed * len(lines)))):
        line, path = lines[index], ("line-items", index)
        if turn % 3 == 0:
            line["amount"] = round(line["amount"] + 0.01, 2)
            trial.planted.append(((*path, "amount"), "value-mismatch"))
        elif turn % 3 == 1:
            line["debit-account"]["number"] = "9999"
            trial.planted.append(((*path, "debit-account", "number"), "value-mismatch"))
        else:
            line["cost-center"]["confidence"] = 0.2
            trial.planted.append(((*path, "cost-center", "confidence"), "confidence-shift"))
    for index in rng.sample(range(len(lines)), round(reworded * len(lines))):
        first, _, rest = lines[index]["description"].partition(" ")
        lines[index]["description"] = rng.choice([f"{rest} ({first})", f"Pos. {index + 1}: {first} {rest}"])
        trial.planted.append((("line-items", index, "description"), "value-mismatch"))
    rng.shuffle(lines)
    return trial


def _line(number: int, rng: random.Random, alike: bool) -> dict:
    quantity, price = rng.randint(1, 20), rng.randint(100, 99_999) / 100
    return {
        "description": "Beratung"
        if alike
        else f"{rng.choice(_GOODS)} {rng.choice(_DETAILS)}, Nr. {number + 1000}",
        "quantity": quantity,
        "unit-price": price,
        "amount": round(quantity * price, 2),
        "category": rng.choice(["goods", "services"]),
        "debit-account": _assignment(rng.choice(_ACCOUNTS), rng),
        "cost-center": _assignment(rng.choice(["100", "200", "300"]), rng),
    }


def _assignment(number: str, rng: random.Random) -> dict:
    reasoning = f"The description points to {number}, as earlier bookings of this supplier do."
    return {"number": number, "confidence": rng.randint(70, 85) / 100, "reasoning": reasoning}
