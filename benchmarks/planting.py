"""Planting seeded noise and faults in any JSON document.

This knows the default rules by itself and imports nothing of the diff, so it can serve as a check on it.
"""

import json
import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

NOISE = ("order", "case", "spacing", "unicode", "rounding", "confidence", "reasoning", "null")
FAULTS = ("cent", "digit", "sign", "account", "drop", "double", "merge", "split", "trade")

ASSIGNMENTS = ("debit-account", "credit-account", "cost-center")
FREE_LISTS = (
    *("line-items", "prepayments", "fraud-flags", "tax-issues"),
    *("compliance-statements", "tax-rate-breakdowns", "validation-results"),
)
_FUZZY = {"name", "address", "description"}


@cache
def kebab(step: str | int) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", step).lower() if isinstance(step, str) else "#"


def class_of(path: tuple) -> str:
    """One of ignored, confidence, fuzzy and exact."""
    return _class_of(tuple(map(kebab, path)))


@cache
def _class_of(keys: tuple[str, ...]) -> str:
    for depth, key in enumerate(keys):
        parent, grandparent = ("", "", *keys[:depth])[:-3:-1]
        word = key.rpartition("-")[2]
        names_check = parent == "#" and key in ("check", "name", "type", "id", "rule-id")
        if (
            word in ("reasoning", "suggestion")
            or (grandparent == "tax-issues" and key in ("message", "details"))
            or (grandparent == "validation-results" and key != "status" and not names_check)
            or (grandparent == "fraud-flags" and key not in ("type", "severity", "rule-id"))
            or (parent in ASSIGNMENTS and key != "number" and word != "confidence")
        ):
            return "ignored"
    if keys and keys[-1].rpartition("-")[2] == "confidence":
        return "confidence"
    return "fuzzy" if _FUZZY.intersection(keys) else "exact"


def is_order_free(path: tuple) -> bool:
    """A list at the root is taken for a list of lines: compare it with `rules_for`."""
    return not path or kebab(path[-1]) in FREE_LISTS


def rules_for(document) -> dict | None:
    return {"fields": {"$": "unordered"}} if isinstance(document, list) else None


def normalized(value, path: tuple = (), *, sort: bool = False):
    """The document without what noise can touch: what a user of another tool would write first."""
    if isinstance(value, dict):
        kept = (key for key in value if class_of((*path, key)) not in ("ignored", "confidence"))
        children = ((key, normalized(value[key], (*path, key), sort=sort)) for key in kept)
        return {key: child for key, child in children if child is not None}
    if isinstance(value, list):
        items = [normalized(item, (*path, 0), sort=sort) for item in value]
        return sorted(items, key=_text) if sort and is_order_free(path) else items
    if isinstance(value, str):
        text = " ".join(value.split()).casefold() if class_of(path) == "fuzzy" else value.strip()
        return unicodedata.normalize("NFC", text)
    return round(float(value), 2) + 0.0 if _is_number(value) else value


@dataclass
class Trial:
    golden: object
    output: object
    planted: list[tuple[tuple, str]]  # the path and reason of each material change
    kinds: tuple[str, ...]

    def names_exactly(self, paths: Sequence[tuple], extra: Sequence[tuple]) -> bool:
        """Whether these golden paths, and these extra items of the output, are just what was planted."""
        found = [(path, False) for path in paths] + [(path, True) for path in extra]
        planted = [(path, reason == "extra-item") for path, reason in self.planted]
        return sorted(map(self._place, found)) == sorted(map(self._place, planted))

    def _place(self, change: tuple[tuple, bool]) -> str:
        """Of two lines that are the same, either may be named, so a line is known by its content."""
        path, is_extra = change
        value, steps = self.golden, [is_extra]
        try:
            for depth, step in enumerate(path):
                if is_extra and depth == len(path) - 1:
                    value = _follow(self.output, path[:-1])
                value = value[step]
                steps.append(normalized(value, path[: depth + 1], sort=True) if type(step) is int else step)
        except (LookupError, TypeError):
            return repr(change)
        return _text(steps)


def plant(golden, rng: random.Random, noise: Sequence[str] = (), faults: Sequence[str] = ()) -> Trial:
    """Each fault goes on lines of its own, and is left out if the document has no place for it."""
    planter = _Planter(json.loads(json.dumps(golden)), rng)
    done = [fault for fault in faults if getattr(planter, fault)()]
    planter.add_noise(set(noise))
    return Trial(golden, planter.output, planter.planted(), (*noise, *done))


class _Planter:
    def __init__(self, output, rng: random.Random) -> None:
        self.output, self.rng = output, rng
        # Paths are taken before anything moves, so they are the golden's.
        self._places = list(_places(output, ()))
        self._leaves = [
            (path, holder)
            for path, holder in self._places
            if not isinstance(holder[path[-1]], dict | list) and class_of(path) in ("exact", "fuzzy")
        ]
        self._lines = [
            (path, holder, holder[path[-1]])
            for path, holder in self._places
            if isinstance(holder, list) and is_order_free(path[:-1]) and isinstance(holder[path[-1]], dict)
        ]
        self._used: set[tuple] = set()
        self._planted: list[tuple[tuple, str]] = []
        self._extras: list[tuple[tuple, list, dict]] = []

    def planted(self) -> list[tuple[tuple, str]]:
        extras = [((*path, _position(items, line)), "extra-item") for path, items, line in self._extras]
        return self._planted + extras

    def cent(self) -> bool:
        return self._change(lambda _, value: type(value) is float, lambda value: round(value + 0.01, 6))

    def digit(self) -> bool:
        return self._change(lambda _, value: re.search("[0-9]", str(value)), self._other_digit)

    def sign(self) -> bool:
        return self._change(lambda _, value: _is_number(value) and abs(value) >= 0.01, lambda value: -value)

    def account(self) -> bool:
        def is_account(path, value):
            return len(path) > 1 and kebab(path[-2]) in ASSIGNMENTS and re.search("[0-9]", str(value))

        return self._change(is_account, self._other_digit)

    def drop(self) -> bool:
        for path, items, line in self._take_lines(1):
            del items[_position(items, line)]
            self._planted.append((path, "missing-item"))
            return True
        return False

    def double(self) -> bool:
        for path, items, line in self._take_lines(1):
            items.append(json.loads(json.dumps(line)))
            self._extras.append((path[:-1], items, items[-1]))
            return True
        return False

    def merge(self) -> bool:
        if not (lines := self._take_lines(2, lambda a, b: _has_amount(a) and _has_amount(b), adjacent=True)):
            return False
        (path, items, first), (_, _, second) = lines
        _set_amount(first, first["amount"] + second["amount"])
        if isinstance(first.get("description"), str) and self.rng.random() < 0.7:
            first["description"] += f" und {second.get('description')}"
        del items[_position(items, second)]
        self._planted.append((path, "merged-items"))
        return True

    def split(self) -> bool:
        for path, items, line in self._take_lines(1, _has_amount):
            second, total = json.loads(json.dumps(line)), line["amount"]
            _set_amount(line, total * self.rng.uniform(0.2, 0.8))
            _set_amount(second, total - line["amount"])
            if isinstance(second.get("description"), str):
                second["description"] += self.rng.choice(["", " (Rest)", ", Teil 2"])
            items.insert(_position(items, line) + 1, second)
            self._planted.append((path, "split-item"))
            return True
        return False

    def trade(self) -> bool:
        # Lines that differ in two fields or fewer would trade the other field just as well.
        if not (lines := self._take_lines(2, lambda a, b: len(_tradable(a, b)) > 2)):
            return False
        (a_path, _, a), (b_path, _, b) = lines
        keys = [key for key in _tradable(a, b) if class_of((*a_path, key)) in ("exact", "fuzzy")]
        for key in self.rng.sample(keys, min(1, len(keys))):
            a[key], b[key] = b[key], a[key]
            self._planted += [((*a_path, key), "value-mismatch"), ((*b_path, key), "value-mismatch")]
        return bool(keys)

    def add_noise(self, noise: set[str]) -> None:
        for path, holder in list(_places(self.output, ())) if noise else ():
            key, value = path[-1], holder[path[-1]]
            if value is None and isinstance(holder, dict):
                if "null" in noise and self.rng.random() < 0.5:
                    del holder[key]
            elif isinstance(value, dict) and "null" in noise and self.rng.random() < 0.2:
                value.setdefault("remark", None)
            elif not isinstance(value, dict | list):
                holder[key] = self._noisy(value, path, noise)
        if "order" in noise:
            for path, value in [((), self.output)] + [
                (it, at[it[-1]]) for it, at in _places(self.output, ())
            ]:
                if isinstance(value, list) and is_order_free(path):
                    self.rng.shuffle(value)

    def _noisy(self, value, path: tuple, noise: set[str]):
        kind, rng = class_of(path), self.rng
        if kind == "ignored":
            return (
                f"Put another way ({rng.random()})." if "reasoning" in noise and type(value) is str else value
            )
        if kind == "confidence":
            drifts = "confidence" in noise and _is_number(value)
            return round(value + rng.randint(-15, 15) / 100, 6) if drifts else value
        if rng.random() > 0.3:
            return value
        if isinstance(value, str):
            if "case" in noise and kind == "fuzzy":
                value = rng.choice([value.upper(), value.lower()])
            if "spacing" in noise:
                value = f" {value.replace(' ', rng.choice(['  ', chr(10)])) if kind == 'fuzzy' else value} "
            return unicodedata.normalize("NFD", value) if "unicode" in noise else value
        is_cents = type(value) is float and round(value, 2) == value and not kebab(path[-1]).endswith("rate")
        return round(value + rng.uniform(-0.004, 0.004), 4) if "rounding" in noise and is_cents else value

    def _change(self, fits, change) -> bool:
        for path, holder in self._shuffled(self._leaves):
            if _owner(path) not in self._used and fits(path, holder[path[-1]]):
                self._used.add(_owner(path))
                holder[path[-1]] = change(holder[path[-1]])
                self._planted.append((path, "value-mismatch"))
                return True
        return False

    def _other_digit(self, value):
        text = value if isinstance(value, str) else f"{value:.2f}" if type(value) is float else str(value)
        place = self.rng.choice([match.start() for match in re.finditer("[0-9]", text)])
        digit = self.rng.choice([digit for digit in "123456789" if digit != text[place]])
        return type(value)(text[:place] + digit + text[place + 1 :])

    def _take_lines(self, count: int, fit=lambda *_: True, *, adjacent: bool = False) -> list:
        for start in self._shuffled(range(len(self._lines) - count + 1)):
            other = start + 1 if adjacent else self.rng.randrange(len(self._lines))
            lines = [self._lines[index] for index in (start, other)[:count]]
            paths = {_owner(path) for path, _, _ in lines}
            in_one_list = all(items is lines[0][1] for _, items, _ in lines)
            if len(paths - self._used) == count and in_one_list and fit(*(line for _, _, line in lines)):
                self._used |= paths
                return lines
        return []

    def _shuffled(self, items: Sequence) -> Iterator:
        """Random picks first, since one of them nearly always fits, and then every item."""
        yield from self.rng.choices(items, k=30) if items else ()
        yield from items


def _places(value, path: tuple) -> Iterator[tuple[tuple, dict | list]]:
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (*path, step), value
            yield from _places(value[step], (*path, step))


def _owner(path: tuple) -> tuple:
    """The outermost list item on a path, or the field itself."""
    return next((path[: depth + 1] for depth, step in enumerate(path) if isinstance(step, int)), path)


def _follow(value, path: tuple):
    for step in path:
        value = value[step]
    return value


def _position(items: list, line: dict) -> int:
    return next(index for index, item in enumerate(items) if item is line)


def _tradable(a: dict, b: dict) -> list[str]:
    return [
        key
        for key in a
        if type(a[key]) is type(b.get(key))
        and type(a[key]) in (str, int, float)
        and normalized(a[key], (key,)) != normalized(b[key], (key,))
    ]


def _has_amount(line: dict) -> bool:
    return _is_number(line.get("amount")) and abs(line["amount"]) >= 1


def _set_amount(line: dict, amount: float) -> None:
    line["amount"] = round(amount, 2)
    if "unit-price" in line:
        line.update({"quantity": 1, "unit-price": line["amount"]})


def _is_number(value) -> bool:
    return type(value) in (int, float)


def _text(value) -> str:
    return json.dumps(value, sort_keys=True)
