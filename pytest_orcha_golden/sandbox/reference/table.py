"""The table of line items, across pages."""

import re

from pytest_orcha_golden.pages import Box, Row

from .paper import Paper
from .sums import CARRIED, closes_table
from .values import MONEY, NUMBER, Data, count, number

# The first pattern that fits a header's cell names its column.
_HEADERS = {
    "description": r"(artikel|leistungs)?(bezeichnung|beschreibung).*|artikel|leistung(en)?|text",
    "quantity-ordered": r"(menge )?bestellt|bestellmenge|soll",
    "quantity": r"(liefer)?menge.*|anzahl|anz\.|geliefert|erhalten|ist",
    "unit": r"einheit|einh\.|me",
    "tax-rate": r"(ust|mwst|steuer)[.-]*(satz)?( ?%)?",
    "amount": r"(gesamt|summe|(netto|positions-?)?betrag|g-preis).*|netto",
    "unit-price": r"(einzel|netto|stück|e-)?preis.*|einzel|satz",
}
_QUALIFIED = re.compile(r" (netto|bestellt|geliefert|gesamt)$", re.I)  # one heading: "Preis netto"
_LETTER = re.compile(r"[^\W\d]")
_FIGURE = re.compile(rf"(?:€ ?)?{NUMBER}-? ?(?P<unit>[^\d\s-]\S*)?")


def read_lines(paper: Paper) -> list[Data]:
    lines: list[Data] = []
    columns: list[tuple[str, Box]] = []
    for page in paper.pages:
        description: Box | None = None  # the cell that the next row may continue
        headers = [_columns(page, index) for index in range(len(page))]
        start = next((index for index, header in enumerate(headers) if header), 0)
        for row, header in zip(page[start:], headers[start:], strict=True):
            if header:
                columns = header
            elif columns:
                cells = _by_column(row, columns)
                if lines and closes_table(row) and not _multiplies(cells):
                    columns = []
                else:
                    description = _take(cells, lines, description)
    return lines


def _columns(page: list[Row], index: int) -> list[tuple[str, Box]]:
    """The columns, if this row is the table's header."""
    row = [heading for cell in page[index] for heading in _headings(cell)]
    names = {_column_name(cell) for cell in row}
    if "description" not in names or not names & {"quantity", "amount"}:
        return []
    # A header set on several lines can have a cell that is level with none of the others.
    stacked = [
        cell
        for near in page[max(index - 2, 0) : index + 3]
        for cell in near
        if abs(cell.middle - row[0].middle) < cell.height and all(_overlap(cell, level) < 0 for level in row)
    ]
    return [(_column_name(cell), cell) for cell in [*row, *stacked]]


def _headings(cell: Box) -> list[Box]:
    """Narrow columns leave so little room that their headings read as one cell."""
    if _QUALIFIED.search(cell.text):
        return [cell]
    letter = (cell.right - cell.left) / len(cell.text)
    parts = [
        Box(word[0], cell.left + word.start() * letter, cell.left + word.end() * letter, *cell[3:])
        for word in re.finditer(r"\S+", cell.text)
    ]
    names = [_column_name(part) for part in parts[:8]]
    return parts if all(names) and len(set(names)) == len(parts) else [cell]


def _column_name(cell: Box) -> str:
    return next((name for name, pattern in _HEADERS.items() if re.fullmatch(pattern, cell.text, re.I)), "")


def _multiplies(cells: dict[str, Box]) -> bool:
    """Quantity times price gives the amount: the row is an item, whatever it is called."""
    quantity, price, amount = (
        number(cells[name].text) if name in cells else None for name in ("quantity", "unit-price", "amount")
    )
    return bool(quantity and price and amount and abs(quantity * price - amount) < 0.01)


def _by_column(row: Row, columns: list[tuple[str, Box]]) -> dict[str, Box]:
    cells: dict[str, Box] = {}
    for cell in row:
        name, _ = max(columns, key=lambda column: _overlap(cell, column[1]))
        is_text = name in ("description", "unit")
        if _LETTER.search(cell.text) if is_text else _FIGURE.fullmatch(cell.text):
            cells.setdefault(name, cell)
    return cells


def _overlap(a: Box, b: Box) -> float:
    """Negative for boxes that are apart, so the nearest still wins."""
    return min(a.right, b.right) - max(a.left, b.left)


def _take(cells: dict[str, Box], lines: list[Data], above: Box | None) -> Box | None:
    """Add a row to the lines, and return the description that the next row may continue."""
    texts = {name: cell.text for name, cell in cells.items()}
    description = cells.get("description")
    has_amount = bool(re.search(MONEY, texts.get("amount", "")))
    if description and CARRIED.match(description.text) and "quantity" not in cells:
        return None
    completes = has_amount and lines and lines[-1]["amount"] is None
    if description and (
        "quantity" in cells or (has_amount and not completes and not _is_remark(description))
    ):
        lines.append(_line(texts))
        return description
    if completes:
        lines[-1]["amount"] = number(texts["amount"])
    if description and above and _continues(description, above):
        lines[-1]["description"] += f" {description.text}"
        return description
    return None if description else above


def _is_remark(cell: Box) -> bool:
    return ":" in cell.text


def _continues(cell: Box, above: Box) -> bool:
    return not _is_remark(cell) and cell.middle - above.middle < 1.5 * above.height


def _line(texts: dict[str, str]) -> Data:
    quantity = _FIGURE.fullmatch(texts.get("quantity", ""))
    return {
        "description": texts["description"],
        "quantity-ordered": count(texts.get("quantity-ordered")),
        "quantity": count(texts.get("quantity")),
        "unit": texts.get("unit") or (quantity["unit"] if quantity else None),
        "unit-price": number(texts.get("unit-price")),
        "amount": number(texts.get("amount")),
        "tax-rate": count(texts.get("tax-rate")),
    }
