import pytest

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.evaluation import Field
from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.inputs import Booking, read_bookings, read_truth
from pytest_orcha_golden.suite.master_data import Account, BusinessPartner


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.csv"
        path.write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
        return path

    return save


def test_a_truth_file_from_german_excel(saved):
    (truth,) = read_truth(
        saved(
            "Problemfälle März;;;;;\n\nRechnungs-Nr.;LIEFERANT;Fehlerart;Pos.;Konto;Kostenstelle\n"
            "007;Müller GmbH;Konto falsch;1;0400;-\n;;;;;\n007;Mueller;konto falsch;2,0;4930;010\n"
        )
    )
    assert (truth.number, truth.supplier, truth.issue_types) == ("007", "Müller GmbH", ["Konto falsch"])
    assert [(row.line, row.numbers) for row in truth.rows] == [
        (1, {Field.ACCOUNT: "0400"}),
        (2, {Field.ACCOUNT: "4930", Field.COST_CENTER: "010"}),
    ]


def test_a_datev_batch_has_the_creditor_on_either_side(saved):
    path = saved(
        '"EXTF";700;21;"Buchungsstapel";13;20260301\n'
        "Umsatz (ohne Soll/Haben-Kz);Soll/Haben-Kennzeichen;Konto;Gegenkonto (ohne BU-Schlüssel);"
        "Belegfeld 1;Buchungstext;KOST1 – Kostenstelle\n"
        '24,95;"H";70001;6815;"R-1";"Büromaterial";"100"\n'
        '10,00;"S";6800;70001;"R-2";"Porto";""\n'
        '10,00;"S";7300;70002;"R-3";"Zinsen";""\n'
    )
    assert read_bookings(path, [BusinessPartner("Müller GmbH", "70001")]) == (
        [
            Booking("R-1", "Müller GmbH", "Büromaterial", "6815", "100"),
            Booking("R-2", "Müller GmbH", "Porto", "6800", ""),
            Booking("R-3", "", "Zinsen", "7300", ""),
        ],
        0,
    )


def test_a_booking_that_could_be_any_invoices_own_is_left_out(saved):
    bookings, unnumbered = read_bookings(saved("Rechnung;Text;Konto\n;a;1\n1,23457E+11;b;1\n-;c;1\nR-1;d;1"))
    assert ([booking.description for booking in bookings], unnumbered) == (["d"], 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "lists no invoice"),
        ("R-1;;1\n;;2", "csv:3: this row has no invoice number"),
        ("1,23457E+11;;1", "formatted as text"),
        ("R-1;;1\nR-1;;2", "csv:3: invoice R-1 has the account 2 here, and 1 in line 2"),
        ("R-1;0;1", "Count from 1"),
    ],
)
def test_a_faulty_truth_file_names_the_line(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_truth(saved(f"invoice number;line;account\n{rows}"))


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("4.930", "4930"),
        ("4 930", "4930"),
        ("4.000", "4000"),
        ("1.100", "1.100"),
        ("493", "493"),
        ("4930.5", "4930.5"),
    ],
)
def test_the_chart_decides_what_a_formatted_cell_means(cell, number):
    assert Chart(map(Account, ["4930", "4000", "0004", "1.100", "1100"])).read(cell) == number


@pytest.mark.parametrize("cell", ["-", "n/a", "#NV", "#N/A", "#BEZUG!", "NaN", "NULL", "keine"])
def test_a_placeholder_is_no_cost_centre(saved, cell):
    path = saved(f"Rechnung;Text;Konto;KOST1\nR-1;a;400;{cell}")
    assert read_truth(path)[0].rows[0].numbers == {Field.ACCOUNT: "400"}
    assert read_bookings(path)[0][0].cost_center == ""
