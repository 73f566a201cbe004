from datetime import date
from decimal import Decimal

import pytest
from support.regression import TEXT, pdf_of

from pytest_orcha_golden.regression.evidence.printed import Printed


@pytest.mark.parametrize(
    "text",
    ["1.234,50 €", "1,234.50", "1234,5", "EUR1234.50", "1'234.50", "1 234,50", "(1,234.50)", "1.234,50-"],
)
def test_number_spellings(text):
    assert Decimal("1234.5") in Printed([f"Summe  {text}"]).numbers.plain


@pytest.mark.parametrize("text", ["11.234,00", "1.234,56", "2340", "A234B", "RE-234-1", "234/2026", "0,234"])
def test_part_of_another_number_or_a_code_is_not_that_number(text):
    assert Decimal(234) not in Printed([text]).numbers.plain


def test_the_documents_own_spelling_settles_an_ambiguous_number():
    assert Printed(["1.234  9,90"]).numbers.possible == {Decimal(1234), Decimal("9.9")}
    assert Printed(["1.234  9.90"]).numbers.possible == {Decimal("1.234"), Decimal("9.9")}
    alone = Printed(["1.234"]).numbers
    assert (alone.plain, alone.possible) == (set(), {Decimal(1234), Decimal("1.234")})


@pytest.mark.parametrize(
    "text",
    [
        *("05.03.2026", "5.3.26", "5. 3. 2026", "2026-03-05", "2026/3/5", "20260305", "5. März 2026"),
        *("05. Mrz. 2026", "March 5, 2026", "Mar 5th 2026", "5th of March 2026", "05-MAR-26"),
        *("05/03/2026 and 19/03/2026", "03/05/2026 and 03/19/2026"),
    ],
)
def test_date_spellings(text):
    dates = Printed([f"Datum: {text} "]).dates
    assert date(2026, 3, 5) in dates.plain
    assert not dates.may_show(date(2026, 5, 3))


def test_a_slashed_date_that_reads_both_ways_is_neither():
    dates = Printed(["04/05/2026"]).dates
    assert (dates.plain, dates.possible) == (set(), {date(2026, 4, 5), date(2026, 5, 4)})


def test_a_date_is_not_found_inside_another():
    assert not Printed(["15.03.2026"]).dates.may_show(date(2026, 3, 5))


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("NORDLICHT MUELLER GMBH", True),
        ("DE89370400440532013000", True),
        ("2026-0417", False),
        ("RE-2026", False),
        ("DE13669597", False),
        ("Hafenweg 1", False),
        ("", False),
    ],
)
def test_words_stand_whole(value, shown):
    assert Printed([TEXT]).words.shows(value) is shown


def test_only_an_address_may_stand_in_parts_and_numbers_are_not_glued():
    words = Printed([TEXT]).words
    assert words.shows_prose("20457 Hamburg, Hafenweg 12", in_parts=True)
    assert not words.shows_prose("Toner schwarz, Porto", in_parts=False)
    assert not words.shows_prose("Hafenweg 12, 1220457 Hamburg", in_parts=True)


def test_a_cell_that_wraps_or_is_hyphenated_may_be_in_the_text():
    words = Printed(["Mischpalette Jog-  29,10\nMP107  hurt Karton"]).words
    assert words.share("Mischpalette Joghurt Karton") == 1
    assert words.share("Mischpalette Quark Karton") < 1


def test_a_pdf_says_whether_its_text_is_whole_and_its_own():
    plain, partly, scan = map(Printed.of, (pdf_of(TEXT), pdf_of(TEXT, ""), pdf_of(TEXT, hidden=True)))
    assert [(it.is_whole, it.is_ocr) for it in (plain, partly, scan)] == [
        (True, False),
        (False, False),
        (True, True),
    ]
