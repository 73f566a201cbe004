"""The accounts or cost centres that an answer may name."""

import re
from collections.abc import Iterable, Iterator

from pytest_orcha_golden.evaluation.keys import number_key
from pytest_orcha_golden.suite.master_data import Account, CostCenter

_GROUPED = re.compile(r"[0-9]{1,3}(?:[.,'’\s][0-9]{3})+")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?E\+?[0-9]{1,2}", re.I)
_AMID_WORDS = re.compile(r"(?:\D*[\s$€])?([0-9]+)(?:[.,]0+)?(?:[\s€]\D.*|\s?€)?", re.S)


class Chart:
    """Iterates over its entries. An empty one rules out no number."""

    def __init__(self, entries: Iterable[Account | CostCenter] = ()) -> None:
        self._entries = tuple(entries)
        self._by_key = {number_key(entry.number): entry for entry in self._entries}

    def __iter__(self) -> Iterator[Account | CostCenter]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def allows(self, number: str) -> bool:
        return not self._entries or number_key(number) in self._by_key

    def name(self, number: str) -> str:
        entry = self._by_key.get(number_key(number))
        return entry.name if entry else ""

    def spelling(self, number: str) -> str:
        """The number as the chart writes it."""
        entry = self._by_key.get(number_key(number))
        return entry.number if entry else number.strip()

    def read(self, cell: str) -> str:
        """The entry that a spreadsheet's cell means, be it `4.930`, `4930,00` or `4930 Bürobedarf`."""
        readings = [cell]
        if _GROUPED.fullmatch(cell):
            readings.append(re.sub(r"\D", "", cell))
        elif _SCIENTIFIC.fullmatch(cell):
            readings.append(str(float(cell.replace(",", "."))))
        elif amid := _AMID_WORDS.fullmatch(cell):
            readings.append(amid[1])
        return self.spelling(next(filter(self.allows, readings), cell))
