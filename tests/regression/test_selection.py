from datetime import UTC, datetime, timedelta

import pytest

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.regression.selection import build_selection, ids_in, moment

A, B = "0198c0de-7b3a-7c55-9d1e-2f6a8b4c1d90", "11111111-2222-4333-8444-555555555555"


def test_ids_are_taken_from_free_text_once_and_in_order():
    text = (
        f"see https://orcha.example/documents/{B}?tab=1, «{A.upper()}» (RE-202604-001-17, 2026-04-18) {B}.pdf"
    )
    assert ids_in(text, "the text") == (B, A)


@pytest.mark.parametrize("broken", [A[:-1], A[1:], A + "0", A[:18], B[:-2]])
def test_a_cut_off_id_among_whole_ones_is_an_error(broken):
    with pytest.raises(InputError, match="not a whole document id"):
        ids_in(f"{A} {broken}", "the text")


def test_since():
    now = datetime(2026, 4, 18, tzinfo=UTC)
    assert moment("2w", now) == moment("14 days", now) == now - timedelta(days=14)
    assert moment("2026-04-18T02:00+02:00", now) == now
    assert moment("2026-04-18", now) == datetime(2026, 4, 18).astimezone()


@pytest.mark.parametrize(
    ("texts", "filters", "message"),
    [
        ([], {}, "No documents are selected"),
        ([("the last invoices", "the arguments")], {"type": "invoice"}, "no document id in the arguments"),
        ([], {"commit": "", "type": "invoice"}, "--commit is empty"),
        ([], {"limit": 0}, "--limit 0"),
        ([], {"since": "yesterday-ish"}, "is not a date"),
    ],
)
def test_a_selection_never_widens_by_mistake(texts, filters, message):
    with pytest.raises(InputError, match=message):
        build_selection(texts, **filters)
