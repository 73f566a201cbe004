"""An evaluation as one HTML page."""

from collections import Counter
from pathlib import Path

from pytest_orcha_golden.evaluation import summary
from pytest_orcha_golden.evaluation.protocol import Field
from pytest_orcha_golden.evaluation.results import Evaluation, InvoiceResult, LineResult, Source
from pytest_orcha_golden.markup.page import render_page
from pytest_orcha_golden.markup.terminal import plural

_TEMPLATES = Path(__file__).with_name("templates")
_SHORTEST_SHARED_PARAGRAPH = 500


def render_report(evaluation: Evaluation) -> str:
    return render_page(
        _TEMPLATES / "evaluation.html",
        title="Account and cost-centre evaluation",
        styles=[_TEMPLATES / "evaluation.css"],
        scripts=[_TEMPLATES / "evaluation.js"],
        evaluation=evaluation,
        sources=evaluation.sources(),
        issue_types=sorted({name for invoice in evaluation.invoices for name in invoice.issue_types}),
        shared=_shared_paragraphs(evaluation),
        paragraphs=_paragraphs,
        traits=_traits,
        search_words=_search_words,
        missed=_missed,
        plural=plural,
        words=summary,
        Field=Field,
        Source=Source,
    )


def _paragraphs(prompt: str) -> list[str]:
    return prompt.split("\n\n")


def _shared_paragraphs(evaluation: Evaluation) -> dict[str, int]:
    """Every prompt repeats the chart. Stored once, it keeps the page a tenth of the size."""
    counts = Counter(
        paragraph
        for invoice in evaluation.invoices
        for exchange in invoice.exchanges.values()
        for paragraph in _paragraphs(exchange.prompt or "")
        if len(paragraph) >= _SHORTEST_SHARED_PARAGRAPH
    )
    return {text: number for number, text in enumerate(text for text, count in counts.items() if count > 1)}


def _missed(line: LineResult) -> bool:
    return any(outcome.guesses[Source.MATCHER].correct is False for outcome in line.fields.values())


def _traits(invoice: InvoiceResult) -> list[str]:
    """What the page's filter can ask of an invoice."""
    guesses = [outcome.guesses for field in Field for outcome in invoice.outcomes(field)]
    pairs = {(each[Source.MATCHER].correct, each[Source.CURRENT].correct) for each in guesses}
    traits = {
        "missed": any(map(_missed, invoice.lines)),
        "flagged": any(each[Source.MATCHER].flag for each in guesses),
        "fixed": (True, False) in pairs,
        "broken": (False, True) in pairs,
    }
    return [name for name, holds in traits.items() if holds]


def _search_words(invoice: InvoiceResult) -> str:
    """What the page's search finds an invoice by: all that shows before a line is opened."""
    texts: list[str | None] = [invoice.number, invoice.supplier, *invoice.issue_types]
    for line in invoice.lines:
        texts += [line.description, None if line.amount is None else f"{line.amount:,.2f}"]
        for outcome in line.fields.values():
            matcher, current = outcome.guesses[Source.MATCHER], outcome.guesses[Source.CURRENT]
            texts += [outcome.truth, matcher.number, matcher.flag, current.number]
    return " ".join(dict.fromkeys(filter(None, texts))).lower()
