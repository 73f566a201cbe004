import base64
import io
import re

import pytest
from PIL import Image
from support.model_server import ModelServer, Reply
from support.regression import INVOICE, TEXT, changed, pdf_of, reader

from pytest_orcha_golden.diff import compare
from pytest_orcha_golden.llm import open_model
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.inspection import MOST_PAGES, inspect
from pytest_orcha_golden.regression.judge import judge
from pytest_orcha_golden.regression.markdown import render
from pytest_orcha_golden.regression.verdicts import DocumentResult
from pytest_orcha_golden.suite.spec import LlmSettings

PDF = pdf_of(TEXT)
WRONG = changed({"invoice-date": "2026-03-09", "line-items[1].description": "Toner"})


def inspected(server, old, new, content=PDF):
    diff = compare(old, new)
    result = DocumentResult(id="doc", changes=judge(diff, Printed()))
    assert result.verdict == "Unclear"
    return inspect(result, diff, content, open_model(LlmSettings(base_url=server.url, model="eyes"), None))


def test_the_reading_revises_the_verdict_and_the_model_cannot_tell_which_side_is_new():
    with ModelServer(reader("2026-04-18", "Toner schwarz")) as server:
        worse, better = inspected(server, INVOICE, WRONG), inspected(server, WRONG, INVOICE)
    assert (worse.verdict, better.verdict) == ("Regressed", "Improved")
    first, second = server.calls
    assert first.body == second.body
    assert not re.search(r"\b(old|new|baseline|expected|actual)\b", first.prompt)
    assert '"amount": 125.7' in first.prompt
    assert "## Visual inspection" in render(worse) and "chose the old value" in render(worse)


def test_a_validation_status_follows_what_the_model_has_read():
    old = changed({"total": 1624.55, "validation-results.total.status": "fail"})
    with ModelServer(reader(1624.53)) as server:
        assert inspected(server, old, INVOICE).verdict == "Improved"


def test_a_picture_is_sent_as_it_is_and_a_long_pdf_in_part():
    photo = io.BytesIO()
    Image.new("RGB", (300, 200), "white").save(photo, "PNG")
    with ModelServer(reader()) as server:
        inspected(server, INVOICE, WRONG, photo.getvalue())
        inspected(server, INVOICE, WRONG, pdf_of(*["Seite"] * (MOST_PAGES + 1)))
    (image,), pages = (call.images for call in server.calls)
    assert Image.open(io.BytesIO(base64.b64decode(image.partition(",")[2]))).size == (300, 200)
    assert (
        len(pages) == MOST_PAGES
        and f"first {MOST_PAGES} of the {MOST_PAGES + 1} pages" in server.calls[1].prompt
    )


def answer(*choices, ids=(1, 2)):
    return {
        "fields": [
            {"id": it, "reading": "x", "right": choice} for it, choice in zip(ids, choices, strict=False)
        ]
    }


@pytest.mark.parametrize(
    "reply",
    [
        "The new one is better.",
        {},
        answer("A"),
        answer("A", "new"),
        answer("A", "B", ids=(1, 1)),
        Reply(status=400),
        Reply(body=b"<html>"),
    ],
)
def test_a_failed_or_malformed_answer_leaves_unclear(reply):
    with ModelServer(lambda call: reply) as server:
        result = inspected(server, INVOICE, WRONG)
    assert result.verdict == "Unclear" and result.inspection.error
    assert "stays Unclear" in render(result)


def test_two_wrong_values_stay_unknown():
    with ModelServer(lambda call: answer("neither", "cannot-tell")) as server:
        result = inspected(server, INVOICE, WRONG)
    assert (result.verdict, result.inspection.error) == ("Unclear", None)


@pytest.mark.parametrize(
    ("new", "content"),
    [(changed({"line-items[0].debit-account.confidence": 0.2}), PDF), (WRONG, b"<xml/>")],
    ids=["confidence", "no pages"],
)
def test_nothing_is_sent_where_nothing_can_be_seen(new, content):
    with ModelServer() as server:
        assert inspected(server, INVOICE, new, content).inspection.error
    assert server.calls == []
