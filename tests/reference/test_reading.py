"""The reader on papers that are not in the sample suite."""

import io
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from reportlab.pdfgen.canvas import Canvas
from support.samples import CONTEXT, golden, pdf, read

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.pages import page_images, page_texts
from pytest_orcha_golden.sandbox.reference.values import iso_date, number
from scripts.samples.render import render
from scripts.samples.source import load_documents

DOCUMENTS = load_documents()
HEADER = "Beschreibung|Menge|Preis|Betrag"


def paper(*rows):
    """A page of rows, with `|` between the cells."""
    canvas = Canvas(io.BytesIO(), initialFontSize=9)
    for index, row in enumerate(rows):
        for place, cell in zip((40, 260, 340, 420, 500), row.split("|"), strict=False):
            canvas.drawString(place, 800 - 12 * index, cell)
    return canvas.getpdfdata()


def statuses(data):
    return {name: result["status"] for name, result in data["validation-results"].items()}


def assignments(data, key):
    return [line[key] and line[key]["number"] for line in data["line-items"]]


@pytest.mark.parametrize("layout", ["classic", "modern", "serif", "typewriter"])
@pytest.mark.parametrize("case_id", ["inv-001-standard", "inv-002-credit-note", "po-001-purchase-order"])
def test_the_layout_does_not_change_the_result(case_id, layout):
    assert read(render(replace(DOCUMENTS[case_id], layout=layout))) == golden(case_id)


def test_a_picture_of_an_invoice_is_read():
    [photo] = page_images(pdf("inv-001-standard"), width=2000, limit=1)
    data = read(photo)
    assert (data["invoice-number"], data["total"], len(data["line-items"])) == ("RE-2026-0142", 306.13, 3)


def test_a_form_with_headed_parties_and_amounts_under_their_lines():
    data = read(
        paper(
            "Handelsrechnung (380) Nr. 77/B vom 5. März 2026",
            "Währung:|CHF",
            "Käufer",
            "Name:|Beispiel AG",
            "Anschrift:|Ring 2",
            "|DE 10115 Berlin",
            "Verkäufer",
            "Name:|Alpenholz GmbH",
            "Anschrift:|Talweg 9",
            "|CH 8001 Zürich",
            HEADER,
            "Leimholz|2 m²|50,0000",
            "4012345001235|||100,00",
            "Umsatzsteuer (S)|90,00|8,1|7,29",
            "Gesamtbetrag der Abschläge|-10,00",
            "Rechnungssumme ohne USt.|90,00",
            "Bruttosumme|97,29",
            "Erhaltene Anzahlungen|-0,00",
        )
    )
    assert (data["invoice-number"], data["invoice-date"], data["currency"]) == ("77/B", "2026-03-05", "CHF")
    assert (data["issuer"]["name"], data["issuer"]["address"]) == ("Alpenholz GmbH", "Talweg 9, 8001 Zürich")
    assert data["recipient"]["name"] == "Beispiel AG"
    assert [(x["description"], x["unit"], x["amount"]) for x in data["line-items"]] == [
        ("Leimholz", "m²", 100)
    ]
    assert data["tax-rate-breakdowns"] == [{"rate": 8.1, "net": 90, "tax": 7.29}]
    assert (data["adjustment"], data["total"], data["prepayments"]) == (-10, 97.29, [])
    assert [name for name, status in statuses(data).items() if status == "fail"] == ["recipient"]
    assert [issue["type"] for issue in data["tax-issues"]] == ["unusual-tax-rate"]
    assert [flag["type"] for flag in data["fraud-flags"]] == ["unknown-supplier"]


def test_a_header_on_two_lines_does_not_end_the_table():
    data = read(paper(HEADER, "|||USt.", "Papier|2|5,00|10,00", "Fracht|||4,00", "Nettobetrag|||14,00"))
    assert [line["amount"] for line in data["line-items"]] == [10, 4]


def test_headings_that_nearly_touch_are_separate_columns():
    [line] = read(paper("Artikel|Menge|Einzelpreis Gesamtpreis", "Papier|2|5,00|10,00"))["line-items"]
    assert (line["unit-price"], line["amount"]) == (5, 10)


def test_an_item_named_like_a_sum_is_still_an_item():
    data = read(paper(HEADER, "Beratung|1|90,00|90,00", "Umsatzsteuer Voranmeldung|2|40,00|80,00"))
    assert [line["amount"] for line in data["line-items"]] == [90, 80]


def test_a_wrapped_description_may_carry_the_amount():
    [line] = read(paper(HEADER, "Mineralwasser|2|5,00", "12 x 1 l|||10,00"))["line-items"]
    assert (line["description"], line["amount"]) == ("Mineralwasser 12 x 1 l", 10)


def test_the_recipients_vat_id_is_not_taken_for_the_issuers():
    data = read(paper("Rechnung", "Ihre USt-IdNr.: DE991047239", "USt-IdNr.: DE 992 426 344"))
    assert (data["issuer"]["vat-id"], data["recipient"]["vat-id"]) == ("DE992426344", "DE991047239")


@pytest.mark.parametrize(
    ("check", "figures"),
    [
        ("line-amounts", ("6,00", "10,00", "1,90", "11,90")),
        ("subtotal", ("5,00", "20,00", "3,80", "23,80")),
        ("tax", ("5,00", "10,00", "0,70", "10,70")),
        ("total", ("5,00", "10,00", "1,90", "19,10")),
    ],
)
def test_wrong_arithmetic_fails_its_own_check(check, figures):
    rows = "Rechnung Nr. 1 vom 01.02.2026;{};Papier|2|{}|10,00;Nettobetrag|||{};19 % USt.|||{};Endbetrag|||{}"
    data = read(paper(*rows.format(HEADER, *figures).split(";")))
    assert [name for name, status in statuses(data).items() if status == "fail"] == [check]


def test_assignments_follow_the_master_data():
    accounts = [
        {"number": "1587", "name": "Vorsteuer nach allgemeinen Durchschnittssätzen"},
        {"number": "4930", "name": "Bürobedarf", "description": "Papier", "balance-position": None},
        {"number": "8400", "name": "Erlöse Ordner", "description": "", "balance-position": "Umsatzerlöse"},
        {"number": "4900", "name": "Sonstige betriebliche Aufwendungen", "description": None},
    ]
    centers = [{"number": "K7", "name": "Versand", "description": None}]
    data = read(pdf("inv-001-standard"), accounts=accounts, cost_centers=centers)
    assert assignments(data, "debit-account") == ["4930", "4900", "4900"]
    assert assignments(data, "cost-center") == [None, None, "K7"]


def test_the_supplier_is_found_by_iban_when_no_vat_id_is_on_record():
    partners = [{"number": "1", "name": "Anders", "vat-id": None, "iban": "de33 9917 0500 0958 4913 78"}]
    data = read(pdf("inv-001-standard"), partners=partners)
    assert (data["supplier-match"]["matched-by"], data["fraud-flags"]) == ("iban", [])


def test_a_similar_name_is_not_the_supplier():
    partners = [partner for partner in CONTEXT["partners"] if partner["number"] != "70008"]
    assert read(pdf("inv-007-supplier-edge"), partners=partners)["supplier-match"] is None


def test_without_master_data_nothing_is_assigned_or_flagged():
    data = read(pdf("inv-001-standard"), tenant={}, accounts=[], cost_centers=[], partners=[])
    assert data["issuer"] == golden("inv-001-standard")["issuer"]
    assert assignments(data, "debit-account") == assignments(data, "cost-center") == [None] * 3
    assert (data["supplier-match"], data["fraud-flags"]) == (None, [])
    assert statuses(data)["recipient"] == "skipped"


def test_an_unrelated_text_fails_the_required_fields():
    assert statuses(read(paper("Speisekarte", "Suppe|4,50")))["required-fields"] == "fail"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"hello", "neither a PDF"), (paper(""), "No text")], ids=["text", "blank"]
)
def test_an_unreadable_file_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_very_long_scan_is_refused_before_any_ocr():
    canvas = Canvas(io.BytesIO())
    for _ in range(51):
        canvas.showPage()
    with pytest.raises(InputError, match="51 scanned pages"):
        read(canvas.getpdfdata())


def test_any_jumble_of_real_rows_gives_plain_json():
    rng = random.Random(1)
    texts = [page_texts(pdf(case_id))[0] for case_id in DOCUMENTS]
    rows = [row.replace("  ", "|") for text in texts for row in text.splitlines()]
    rows += [HEADER, "Papier|2|5,00|10,00", "Datum: 31.02.2026", "USt.|7|1,00", "Übertrag|||3,00-"] * 8
    for _ in range(150):
        data = read(paper(*rng.sample(rows, 40)))
        assert json.loads(json.dumps(data, allow_nan=False)) == data


def test_threads_get_the_same_results():
    case_ids = ["inv-001-standard", "inv-006-wrong-accounts", "con-001-contract"] * 5
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(read, map(pdf, case_ids))) == [golden(case_id) for case_id in case_ids]


def test_importing_the_reader_loads_no_heavy_library():
    code = "import sys, pytest_orcha_golden.sandbox.reference; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"tesserocr", "pypdfium2", "PIL"} & set(loaded.split())


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.234,56 €", 1234.56),
        ("2.000", 2000),
        ("12,50-", -12.5),
        ("−3,00", -3),
        ("0,077", 0.077),
        ("Stk", None),
    ],
)
def test_numbers(text, value):
    assert number(text) == value


@pytest.mark.parametrize("text", ["02.03.2026", "2.3.26", "2. März 2026", "2026-03-02"])
def test_dates(text):
    assert iso_date(text) == "2026-03-02"
