import math
import random

import pytest

from pytest_orcha_golden.evaluation import Field, Invoice, Line, Question
from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.curation import Curator
from pytest_orcha_golden.evaluation.history_matcher import vote
from pytest_orcha_golden.evaluation.inputs import Booking
from pytest_orcha_golden.evaluation.keys import supplier_key, text_key
from pytest_orcha_golden.evaluation.similarity import SUPPLIER_SHARE, LexicalSimilarity, trigrams
from pytest_orcha_golden.suite.master_data import Account

CHARTS = {field: Chart() for field in Field}


def invoice(*descriptions, number="R-1", supplier="Müller GmbH"):
    lines = tuple(Line(index=index, description=text) for index, text in enumerate(descriptions, 1))
    return Invoice(number=number, supplier=supplier, lines=lines)


def booking(description, account="4930", number="B-9", supplier="Müller GmbH"):
    return Booking(number, supplier, description, account, "100")


def curate(bookings, subject, k=10, threshold=None):
    return Curator(bookings, LexicalSimilarity(bookings), k, threshold).patterns(subject, CHARTS)


def voted(bookings, subject, accounts=()):
    choices = Chart(map(Account, accounts))
    question = Question(
        field=Field.ACCOUNT, invoice=subject, choices=choices, patterns=curate(bookings, subject)
    )
    return [assignment.number for assignment in vote(question)]


@pytest.mark.parametrize(
    ("number", "booked_as"),
    [
        ("RE-2026-0142", "re 2026/0142"),
        ("RE-2026-0142", "RE20260142"),
        ("RE-2026-0142", "RE-2026-142"),
        ("RE-20417", "20417"),
        ("20417", "RE-20417"),
        ("000815", "815"),
        ("815", "815.0"),
        ("GT/2026/00219", "GT/2026/0021"),
        ("GT/2026/00219", "T/2026/00219"),
        ("RE 2026_0142_77", "RE2026014277"),
    ],
)
def test_own_bookings_are_never_history_and_take_no_place(number, booked_as):
    own = [booking("Toner", "6666", booked_as, supplier) for supplier in ("Müller GmbH", "70001", "") * 50]
    patterns = curate([booking("Toner schwarz"), *own], invoice("Toner", number=number), k=1)
    assert [pattern.account for pattern in patterns] == ["4930"]


def test_bookings_that_differ_in_a_date_merge_and_count_once():
    bookings = [booking(f"Hosting {month:02}/2026", "0400" if month % 2 else "400") for month in range(1, 7)]
    patterns = curate([*bookings, booking("Hosting 07/2026", "4910")], invoice("Hosting 08/2026", "Hosting"))
    assert sorted((pattern.cluster_count, len(pattern.resembles)) for pattern in patterns) == [(1, 2), (6, 2)]


def test_each_line_has_its_own_k_and_the_later_of_equals_win():
    bookings = [booking(text, str(serial)) for text in ("Toner", "Porto") for serial in range(30)]
    found = {
        (pattern.description, pattern.account) for pattern in curate(bookings, invoice("Toner", "Porto"), k=2)
    }
    assert found == {("Toner", "28"), ("Toner", "29"), ("Porto", "28"), ("Porto", "29")}


def test_the_threshold_keeps_the_same_supplier_or_the_same_thing():
    bookings = [
        booking("Drehbank", "same supplier", supplier="MUELLER"),
        booking("Kopierpapier A4", "same thing", supplier="Stahl AG"),
        booking("Drehbank", "neither", supplier="Stahl GmbH"),
    ]
    assert [each.account for each in curate(bookings, invoice("Kopierpapier"))] == [
        "same thing",
        "same supplier",
    ]
    assert curate(bookings, invoice("Kopierpapier"), threshold=0.9) == ()
    assert curate(bookings, invoice("", supplier="")) == curate([], invoice("Toner")) == ()


def test_one_booking_of_the_thing_outvotes_many_of_the_supplier():
    assert voted([booking("Toner")] * 9 + [booking("Porto", "4910")], invoice("Porto", "Toner")) == [
        "4910",
        "4930",
    ]


def test_the_majority_wins_among_equals_unless_its_account_is_gone():
    bookings = [booking("Toner")] * 3 + [booking("Toner", "4910")] * 2
    assert voted(bookings, invoice("Toner")) == ["4930"]
    assert voted(bookings, invoice("Toner"), accounts=["4910"]) == ["4910"]


def test_digits_break_a_tie():
    bookings = [booking("Miete Halle 2", "two"), booking("Miete Halle 3", "three")]
    assert voted(bookings, invoice("Miete Halle 2", "Miete Halle 3")) == ["two", "three"]


@pytest.mark.parametrize("seed", range(10))
def test_the_index_finds_what_a_plain_loop_finds(seed):
    rng = random.Random(seed)
    words = ["Toner", "Papier", "Kopierpapier", "Öl", "A4", "2026", "Wartung", "Müller", "Stahl", "x", "紙"]

    def text():
        return " ".join(rng.choices(words, k=rng.randint(1, 3)))

    bookings = [booking(text(), str(row), f"B-{rng.randrange(4)}", text()) for row in range(200)]
    subject, similarity = invoice(text(), number="B-1", supplier=text()), LexicalSimilarity(bookings)

    def cosine(index, first, second):
        def mass(grams):
            return sum(index.weight(gram) ** 2 for gram in grams)

        first, second = trigrams(first), trigrams(second)
        return mass(first & second) / math.sqrt(mass(first) * mass(second))

    scores = [
        SUPPLIER_SHARE
        * cosine(similarity.suppliers, supplier_key(each.supplier), supplier_key(subject.supplier))
        + (1 - SUPPLIER_SHARE)
        * cosine(similarity.descriptions, text_key(each.description), text_key(subject.lines[0].description))
        for each in bookings
        if each.invoice_number != "B-1"
    ]
    expected = sorted((score for score in scores if score >= 0.3), reverse=True)[:10]
    found = [pattern.resembles[0].similarity for pattern in curate(bookings, subject)]
    assert expected
    assert found == pytest.approx(expected, abs=0.001)
