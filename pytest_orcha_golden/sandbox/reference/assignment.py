"""A line's category, account and cost centre, from the words it shares with the master data."""

import re
from collections import Counter, defaultdict

from .values import NUMBER, Data, number, words

_FILLER = re.compile(r"fuer|oder|ueber|ohne|nicht|eine[mnrs]?|sonstige[nrs]?|kosten|aufwendungen|netto|euro")
# What follows one of these is what a thing is for, not what it is: "Toner für Drucker".
_QUALIFIERS = frozenset({"fuer", "mit", "inkl", "zum", "zur", "am", "an", "im"})
_CATCH_ALL = re.compile(r"sonstige betriebliche aufwendungen|(allgemeine )?verwaltung|allgemein", re.I)
_NEVER_DEBITED = re.compile(r"erl[öo]e?s|ertr[aä]g|passiv|verbindlich|revenue|income|liabilit|equity", re.I)
_PRICE_LIMIT = re.compile(rf"\b(bis|über) ({NUMBER}) ?(?:€|EUR)", re.I)
_SERVICE_UNITS = re.compile(r"(std|stunden?|h|tag\S*|monate?|jahre?|psch|pauschal|einsatz)\.?", re.I)


class Chooser:
    """Picks the entry of a chart of accounts, or of a list of cost centres, that fits a line."""

    def __init__(self, entries: list[Data]) -> None:
        self._entries = [e for e in entries if not _NEVER_DEBITED.search(e.get("balance-position") or "")]
        self._users: dict[str, list[int]] = defaultdict(list)
        for index, entry in enumerate(self._entries):
            for keyword in dict.fromkeys(map(_stem, _content_words(_wording(entry)))):
                self._users[keyword].append(index)

    def named(self, wanted: str | None) -> Data | None:
        entry = next((entry for entry in self._entries if wanted and entry["number"] == wanted), None)
        return entry and assigned(entry, 0.98, "The document names it.")

    def choose(self, line: Data) -> Data | None:
        scores: dict[int, float] = defaultdict(float)
        evidence: dict[int, list[str]] = defaultdict(list)
        for word, weight in _weighted_words(line["description"]):
            for index, score in self._fits(word).items():
                if _within_limit(self._entries[index], line):
                    scores[index] += weight * score
                    evidence[index].append(word)
        if not scores:
            entry = next((e for e in self._entries if _CATCH_ALL.fullmatch(e.get("name") or "")), None)
            return entry and assigned(entry, 0.3, "Nothing more specific fits.")
        best = max(sorted(scores), key=scores.__getitem__)
        confidence = round(0.45 + 0.5 * scores[best] / sum(scores.values()), 2)
        return assigned(
            self._entries[best], confidence, f"The master data fits: {', '.join(evidence[best])}."
        )

    def _fits(self, word: str) -> Counter[int]:
        """Each entry's best keyword in the word. A German compound's last part says what the thing is."""
        stem = _stem(word)
        fits: Counter[int] = Counter()
        for keyword, users in self._users.items():
            if keyword in stem:
                score = len(keyword) * (2 if stem.endswith(keyword) else 1)
                fits |= Counter(dict.fromkeys(users, max(100 * score // len(users), 1)))
        return fits


def assigned(entry: Data, confidence: float, reasoning: str) -> Data:
    return {
        "number": entry["number"],
        "name": entry.get("name"),
        "confidence": confidence,
        "reasoning": reasoning,
    }


def category(line: Data) -> str:
    if re.match(r"(versand|fracht|porto|liefer)(kosten|pauschale)?\b", line["description"], re.I):
        return "shipping"
    return "service" if _SERVICE_UNITS.fullmatch(line["unit"] or "") else "goods"


def _wording(entry: Data) -> str:
    return f"{entry.get('name') or ''} {entry.get('description') or ''}"


def _content_words(text: str) -> list[str]:
    return [word for word in words(text) if len(word) > 3 and word.isalpha() and not _FILLER.fullmatch(word)]


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{4})(?:s?kosten|en|e|n|s)$", "", word)


def _weighted_words(description: str) -> list[tuple[str, float]]:
    every = words(description)[:40]
    end = next((index for index, word in enumerate(every) if word in _QUALIFIERS), len(every))
    return [(word, 1 if index < end else 0.25) for index, word in enumerate(every) if _content_words(word)]


def _within_limit(entry: Data, line: Data) -> bool:
    """An account may be meant for things up to a price ("bis 800 €"), or above it."""
    limit = _PRICE_LIMIT.search(_wording(entry))
    if not limit or line["unit-price"] is None:
        return True
    return bool(abs(line["unit-price"]) <= number(limit[2])) == (limit[1].lower() == "bis")
