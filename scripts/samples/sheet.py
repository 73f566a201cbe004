"""Drawing on a company's letter paper, in millimetres from the top left corner."""

import io
from textwrap import wrap

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from .layouts import GREY, LEFT, RIGHT, Layout
from .source import Company

LEADING = 4.6

for _font in ("Vera", "VeraBd"):
    pdfmetrics.registerFont(TTFont(_font, f"{_font}.ttf"))


class Sheet:
    def __init__(self, layout: Layout, author: Company) -> None:
        self.layout, self.author, self.y = layout, author, 0.0
        self._canvas = Canvas(io.BytesIO(), pagesize=A4, invariant=1, pageCompression=1)
        self._canvas.setSubject("A sample document. All companies and figures are invented.")
        self._letterhead()

    def text(self, x, y, text, *, bold=False, size=None, colour="#000000", right=False) -> None:
        self._canvas.setFont(self.layout.bold if bold else self.layout.font, size or self.layout.size)
        self._canvas.setFillColor(HexColor(colour))
        draw = self._canvas.drawRightString if right else self._canvas.drawString
        draw(x * mm, A4[1] - y * mm, text)

    def column(self, x, y, lines, *, leading=LEADING, **style) -> None:
        for index, line in enumerate(lines):
            self.text(x, y + index * leading, line, **style)

    def paragraph(self, text: str) -> None:
        lines = self.wrapped(text, RIGHT - LEFT)
        self.column(LEFT, self.y, lines)
        self.y += len(lines) * LEADING + 1.5

    def wrapped(self, text: str, width: float) -> list[str]:
        return simpleSplit(text, self.layout.font, self.layout.size, width * mm)

    def box(self, y, height, colour, left=LEFT, right=RIGHT) -> None:
        self._canvas.setFillColor(HexColor(colour))
        self._canvas.rect(left * mm, A4[1] - (y + height) * mm, (right - left) * mm, height * mm, 0, 1)

    def rule(self, y, left=LEFT, right=RIGHT) -> None:
        self.box(y, 0.2, self.author.colour, left, right)

    def next_page(self) -> None:
        self._canvas.showPage()
        self._letterhead()

    def pdf(self) -> bytes:
        return self._canvas.getpdfdata()

    def _letterhead(self) -> None:
        author, layout = self.author, self.layout
        if layout.banner:
            self.box(0, 30, author.colour, 0, 210)
            self.text(LEFT, 19, author.name, bold=True, size=18, colour="#ffffff")
        else:
            self.text(RIGHT, 22, author.name, bold=True, size=15, colour=author.colour, right=True)
            self.rule(26)
        size, colour = layout.small_print
        small = {"size": size, "leading": size * 0.48, "colour": colour}
        self.rule(271)
        self.column(LEFT, 276, [author.name, author.street, author.town], **small)
        vat_id = f"DE {' '.join(wrap(author.vat_id[2:], 3))}" if layout.font == "Courier" else author.vat_id
        bank = ["Musterbank", f"IBAN: {' '.join(wrap(author.iban, 4))}"] if author.iban else ["Einkauf"]
        self.column(RIGHT, 276, [*bank, f"USt-IdNr.: {vat_id}"], right=True, **small)
        page = self._canvas.getPageNumber()
        self.text(LEFT, 292, "Musterdokument mit erfundenen Angaben", size=7.5, colour=GREY)
        self.text(RIGHT, 292, f"Seite {page}", size=7.5, colour=GREY, right=True)
        self.y = 40
