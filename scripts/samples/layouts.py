"""How the invented companies lay out their papers. Places are millimetres from the left edge."""

import datetime
from dataclasses import dataclass, replace
from decimal import Decimal

MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
LEFT, RIGHT = 22, 192
GREY = "#555555"


@dataclass(frozen=True)
class Layout:
    font: str
    bold: str
    size: float
    # Field, heading and place. Text starts at its place and figures end there.
    columns: tuple[tuple[str, str, float], ...]
    description_width: float
    sums: tuple[str, str, str]  # net, tax at a rate, total
    small_print: tuple[float, str] = (7.5, GREY)
    number_label: str = "{}nummer"
    separator: str = " · "
    currency: str = "€"
    banner: bool = False  # a coloured band, and the details in a strip under the title
    shaded_header: bool = False
    long_dates: bool = False

    def day(self, day: datetime.date) -> str:
        return (
            f"{day.day}. {MONTHS.split()[day.month - 1]} {day.year}" if self.long_dates else f"{day:%d.%m.%Y}"
        )


def german(value: Decimal | int) -> str:
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


CLASSIC = Layout(
    font="Helvetica",
    bold="Helvetica-Bold",
    size=9.5,
    columns=(
        ("position", "Pos.", 30),
        ("description", "Bezeichnung", 35),
        ("quantity", "Menge", 122),
        ("unit", "Einheit", 127),
        ("price", "Einzelpreis", 164),
        ("amount", "Gesamtpreis", 191),
    ),
    description_width=72,
    sums=("Nettobetrag", "zzgl. {rate} % USt.", "Gesamtbetrag"),
    shaded_header=True,
)

LAYOUTS = {
    "classic": CLASSIC,
    "modern": Layout(
        font="Helvetica",
        bold="Helvetica-Bold",
        size=9.5,
        columns=(
            ("description", "Beschreibung", 23),
            ("quantity with unit", "Anzahl", 118),
            ("price", "Preis", 143),
            ("rate", "MwSt.", 163),
            ("amount", "Betrag", 191),
        ),
        description_width=74,
        sums=("Summe netto", "MwSt. {rate} %", "Summe brutto"),
        separator=" | ",
        banner=True,
    ),
    "serif": Layout(
        font="Times-Roman",
        bold="Times-Bold",
        size=11,
        columns=(
            ("quantity", "Menge", 35),
            ("unit", "Einheit", 40),
            ("description", "Artikel", 59),
            ("rate", "USt.", 146),
            ("price", "Einzelpreis", 170),
            ("amount", "Summe", 191),
        ),
        description_width=74,
        sums=("Warenwert netto", "Umsatzsteuer {rate} % auf {net}", "Rechnungsbetrag"),
        separator=" – ",
        long_dates=True,
    ),
    "typewriter": Layout(
        font="Courier",
        bold="Courier-Bold",
        size=9,
        columns=(
            ("position", "POS", 29),
            ("description", "ARTIKELBEZEICHNUNG", 34),
            ("quantity", "MENGE", 120),
            ("unit", "ME", 126),
            ("price", "E-PREIS", 162),
            ("amount", "BETRAG EUR", 191),
        ),
        description_width=72,
        sums=("NETTOSUMME", "{rate},00 % MWST", "ENDBETRAG"),
        number_label="{}-Nr.",
        separator=" * ",
        currency="EUR",
    ),
    # An embedded font, so that the picture does not depend on the fonts of the machine that draws it.
    "scan": replace(
        CLASSIC,
        font="Vera",
        bold="VeraBd",
        size=9.5,
        small_print=(9.5, "#000000"),
        separator=", ",
        currency="EUR",
        shaded_header=False,
    ),
}
