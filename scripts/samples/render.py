"""A document's source data as a PDF."""

from .layouts import GREY, LAYOUTS, LEFT, RIGHT, Layout, german
from .scan import scanned
from .sheet import LEADING, Sheet
from .source import Document, Line

# The title, and the stem that "-nummer" and "-datum" are added to.
_WORDING = {
    "invoice": ("Rechnung", "Rechnungs"),
    "purchase-order": ("Bestellung", "Bestell"),
    "goods-received-note": ("Wareneingangsschein", "Wareneingangs"),
}
_RECEIPT_COLUMNS = (
    ("position", "Pos.", 30),
    ("description", "Artikel", 36),
    ("unit", "Einheit", 118),
    ("quantity", "Bestellt", 162),
    ("received", "Geliefert", 191),
)
_TABLE_END = 250


def render(document: Document) -> bytes:
    author = document.supplier if document.kind in ("invoice", "contract") else document.buyer
    sheet = Sheet(LAYOUTS[document.layout], author)
    (_contract if document.kind == "contract" else _letter)(sheet, document)
    return scanned(sheet.pdf()) if document.layout == "scan" else sheet.pdf()


def _letter(sheet: Sheet, document: Document) -> None:
    layout, author = sheet.layout, sheet.author
    addressee = document.buyer if document.kind == "invoice" else document.supplier
    is_receipt = document.kind == "goods-received-note"
    sender = layout.separator.join([author.name, author.street, author.town])
    sheet.text(LEFT, 48, "Lieferant" if is_receipt else sender, size=7.5, colour=GREY)
    sheet.column(LEFT, 55, [addressee.name, addressee.street, addressee.town])
    sheet.text(
        LEFT, 92, document.title or _WORDING[document.kind][0], bold=True, size=17, colour=author.colour
    )
    for index, (label, value) in enumerate(_details(document, layout).items()):
        if layout.banner:
            sheet.text(LEFT + index * 44, 101, label, size=8, colour=GREY)
            sheet.text(LEFT + index * 44, 105.5, value, bold=True)
        else:
            sheet.text(122, 55 + index * LEADING, f"{label}:")
            sheet.text(RIGHT, 55 + index * LEADING, value, right=True)
    sheet.y = 117 if layout.banner else 102
    sheet.paragraph(document.intro)
    _table(sheet, document, _RECEIPT_COLUMNS if is_receipt else layout.columns)
    if not is_receipt:
        _sums(sheet, document)
    sheet.y += 8
    for note in document.notes:
        sheet.paragraph(note)


def _details(document: Document, layout: Layout) -> dict[str, str]:
    stem = f"{document.title}s" if document.title == "Gutschrift" else _WORDING[document.kind][1]
    details = {layout.number_label.format(stem): document.number, f"{stem}datum": layout.day(document.date)}
    if document.order:
        details["Ihre Bestellung" if document.kind == "invoice" else "Bestellnummer"] = document.order
    if document.kind == "purchase-order":
        details["Liefertermin"] = layout.day(document.due)
    return details | document.details


def _table(sheet: Sheet, document: Document, columns) -> None:
    _header(sheet, columns)
    carried = 0
    for index, line in enumerate(document.lines):
        description = sheet.wrapped(line.description, sheet.layout.description_width)
        remarks = line.remark.splitlines()
        height = (len(description) + len(remarks)) * LEADING + 2.6
        if sheet.y + height > _TABLE_END:
            sheet.rule(sheet.y - 3)
            _sum_row(sheet, "Zwischensumme", carried)
            sheet.next_page()
            sheet.paragraph(f"{document.title} {document.number}, Fortsetzung")
            _header(sheet, columns)
            _row(sheet, columns, {"description": "Übertrag", "amount": german(carried)}, bold=True)
            sheet.y += 8
        cells = _cells(line, index) | {"description": "\n".join(description)}
        if document.received:
            cells["received"] = german(document.received[index])
        _row(sheet, columns, cells)
        place = next(place for field, _, place in columns if field == "description")
        sheet.column(place, sheet.y + len(description) * LEADING, remarks, size=8, colour=GREY)
        sheet.y += height
        carried += line.amount
    sheet.rule(sheet.y - 3)


def _cells(line: Line, index: int) -> dict[str, str]:
    return {
        "position": str(index + 1),
        "quantity": german(line.quantity),
        "unit": line.unit,
        "quantity with unit": f"{german(line.quantity)} {line.unit}",
        "price": german(line.price),
        "rate": f"{line.rate} %",
        "amount": german(line.amount),
    }


def _header(sheet: Sheet, columns) -> None:
    sheet.y += 5
    if sheet.layout.shaded_header:
        sheet.box(sheet.y - 4.6, 7, "#e8ecf0")
    sheet.rule(sheet.y + 2.4)
    _row(sheet, columns, {field: heading for field, heading, _ in columns}, bold=True)
    sheet.y += 8.5


def _row(sheet: Sheet, columns, cells: dict[str, str], *, bold: bool = False) -> None:
    for field, _, place in columns:
        is_figure = field not in ("description", "unit")
        sheet.column(place, sheet.y, cells.get(field, "").splitlines(), bold=bold, right=is_figure)


def _sums(sheet: Sheet, document: Document) -> None:
    net_label, tax_label, total_label = sheet.layout.sums
    _sum_row(sheet, net_label, document.subtotal)
    for rate, net, tax in document.taxes:
        _sum_row(sheet, tax_label.format(rate=rate, net=german(net)), tax)
    _sum_row(sheet, total_label, document.total, bold=True)
    if document.prepaid:
        _sum_row(sheet, "abzgl. Anzahlung", -document.prepaid)
        _sum_row(sheet, "Zahlbetrag", document.total - document.prepaid, bold=True)


def _sum_row(sheet: Sheet, label: str, amount, *, bold: bool = False) -> None:
    sheet.text(112, sheet.y + 3, label, bold=bold)
    sheet.text(191, sheet.y + 3, f"{german(amount)} {sheet.layout.currency}", bold=bold, right=True)
    sheet.y += 6


def _contract(sheet: Sheet, document: Document) -> None:
    sheet.text(LEFT, 46, document.title, bold=True, size=19)
    sheet.text(LEFT, 54, f"Vertragsnummer: {document.number}")
    for place, role, party in (
        (LEFT, "Auftraggeber", document.buyer),
        (112, "Auftragnehmer", document.supplier),
    ):
        sheet.text(place, 68, role, bold=True)
        sheet.column(place, 74, [party.name, party.street, party.town])
        sheet.rule(246, place, place + 65)
        sheet.text(place, 251, f"Unterschrift {role}", size=9)
    sheet.y = 98
    for number, (heading, text) in enumerate(document.clauses.items(), 1):
        sheet.text(LEFT, sheet.y, f"§ {number} {heading}", bold=True)
        sheet.y += 6
        sheet.paragraph(text)
        sheet.y += 5
    sheet.text(LEFT, 228, f"{document.supplier.town.split()[1]}, den {sheet.layout.day(document.date)}")
