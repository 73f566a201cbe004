"""One evaluation, from its files to its record."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.curation import Curator
from pytest_orcha_golden.evaluation.history_matcher import vote
from pytest_orcha_golden.evaluation.inputs import Booking, Truth, read_bookings, read_truth
from pytest_orcha_golden.evaluation.invoices import Charts, Subject, find_subjects
from pytest_orcha_golden.evaluation.judging import Progress, judge
from pytest_orcha_golden.evaluation.protocol import Field, Matcher
from pytest_orcha_golden.evaluation.results import Evaluation, InvoiceError, InvoiceResult, Setup, Usage
from pytest_orcha_golden.evaluation.scores import score_fields
from pytest_orcha_golden.evaluation.similarity import EmbeddingSimilarity, LexicalSimilarity, Similarity
from pytest_orcha_golden.files import self_ignoring_folder
from pytest_orcha_golden.llm import Model, open_model
from pytest_orcha_golden.markup.terminal import plural, shorten
from pytest_orcha_golden.pipeline.history import History
from pytest_orcha_golden.suite.model import Manifest


class Options(Struct, frozen=True, kw_only=True):
    truth: Path
    pipeline: str
    bookings: Path | None = None
    matcher: str | None = None
    k: int = 10
    threshold: float | None = None
    prompts: dict[Field, Path | None] = {}
    limit: int | None = None
    manifest_master_data: bool = False
    fresh: bool = False


def evaluate(
    manifest: Manifest,
    options: Options,
    connect: Callable[[], AbstractContextManager[object]],
    progress: Progress | None = None,
) -> Evaluation:
    """Files and matcher are checked before the pipeline is opened, and it is closed before any call."""
    started = time.monotonic()
    settings = manifest.llm()
    name = options.matcher or ("llm" if settings.model else "history")
    model = None
    if (name == "llm" and settings.model) or settings.embedding_model:
        model = open_model(settings, self_ignoring_folder(manifest.state_folder), fresh=options.fresh)
    matcher = _matcher(name, model, manifest, options)
    partners = manifest.tenant.master_data.business_partners
    truths = read_truth(options.truth, partners)[: options.limit]
    bookings, unnumbered = read_bookings(options.bookings, partners) if options.bookings else ([], 0)
    if name == "history" and not bookings:
        raise InputError(
            f"{options.bookings} has no booking with an invoice number and an account. Add some."
            if options.bookings
            else "The history matcher needs earlier bookings. Give --bookings, or evaluation.bookings."
        )
    with connect() as pipeline:
        subjects, errors = _find(pipeline, truths, manifest, options)

    similarity: Similarity
    if model and model.embedding_name and bookings and subjects:
        similarity = EmbeddingSimilarity(bookings, [subject.invoice for subject in subjects], model)
    else:
        similarity = LexicalSimilarity(bookings)
    curator = Curator(bookings, similarity, options.k, options.threshold)
    invoices = judge(subjects, curator, matcher, progress)
    return Evaluation(
        setup=Setup(
            pipeline=options.pipeline,
            matcher=name,
            model=settings.model if name == "llm" else None,
            bookings=len(bookings),
            similarity=similarity.name,
            k=curator.k,
            threshold=curator.threshold,
        ),
        scores=score_fields(invoices),
        usage=_usage(invoices, time.monotonic() - started),
        notes=list(_notes(subjects, bookings, unnumbered)),
        errors=errors,
        invoices=invoices,
    )


def _matcher(name: str, model: Model | None, manifest: Manifest, options: Options) -> Matcher:
    if name == "history":
        return vote
    if name == "llm":
        from pytest_orcha_golden.evaluation.llm_matcher import LlmMatcher

        if model is None or not model.name:
            raise InputError(
                "The llm matcher needs a model. Add llm: {base-url: ..., model: ...} to the manifest, or set "
                "ORCHA_LLM_BASE_URL and ORCHA_LLM_MODEL."
            )
        return LlmMatcher(model, options.prompts)
    if ":" not in name:
        raise InputError(f"There is no matcher {name!r}. Use history, llm, or module:name for your own.")
    from pytest_orcha_golden.evaluation.own_matcher import OwnMatcher

    return OwnMatcher(name, manifest.root)


def _find(
    pipeline: object, truths: Sequence[Truth], manifest: Manifest, options: Options
) -> tuple[list[Subject], list[InvoiceError]]:
    if not isinstance(pipeline, History):
        raise InputError(
            f"The pipeline {options.pipeline!r} keeps no history, so its invoices cannot be looked up. "
            "Pick one of the kind orcha or sandbox with --pipeline."
        )
    listed = manifest.tenant.master_data

    @cache
    def charts_of(tenant_id: str) -> Charts:
        stored = pipeline.master_data(tenant_id)
        first, second = (listed, stored) if options.manifest_master_data else (stored, listed)
        return {
            Field.ACCOUNT: Chart(first.chart_of_accounts or second.chart_of_accounts),
            Field.COST_CENTER: Chart(first.cost_centers or second.cost_centers),
        }

    return find_subjects(truths, pipeline.find_invoices, charts_of)


def _usage(invoices: Sequence[InvoiceResult], seconds: float) -> Usage:
    exchanges = [exchange for invoice in invoices for exchange in invoice.exchanges.values()]
    answers = [exchange.response for exchange in exchanges if exchange.response]
    paid = [answer for answer in answers if not answer.cached]
    return Usage(
        calls=len(exchanges),
        cached_calls=len(answers) - len(paid),
        failed_calls=sum(exchange.failure is not None for exchange in exchanges),
        input_tokens=sum(answer.input_tokens for answer in paid),
        output_tokens=sum(answer.output_tokens for answer in paid),
        cached_tokens=sum(answer.tokens for answer in answers if answer.cached),
        model_seconds=round(sum(answer.seconds for answer in paid), 3),
        seconds=round(seconds, 3),
    )


def _notes(subjects: Sequence[Subject], bookings: Sequence[Booking], unnumbered: int) -> Iterator[str]:
    if unnumbered:
        yield f"Left out {plural(unnumbered, 'booking')} with no invoice number, lest one leak an answer."
    if bookings and not any(booking.supplier for booking in bookings):
        yield "No booking names its supplier. Add a column 'supplier', or business partners with numbers."
    for field in Field:
        booked = [
            (each.charts[field], number) for each in subjects for number in each.booked[field] if number
        ]
        if unknown := sorted({number for chart, number in booked if not chart.allows(number)}):
            listed = shorten(", ".join(unknown), 100)
            yield f"Booked, but not in the master data, so no answer can be right: {field.label} {listed}."
        if not all(chart for chart, _ in booked):
            yield f"The master data lists no {field.label}, so the matcher had none to choose from."
        if booked and bookings and not any(getattr(booking, field) for booking in bookings):
            yield f"No booking has any {field.label}. If the file does, give that column the header '{field}'."
        if subjects and not booked:
            yield f"The truth file gives no {field.label}, so none was scored."
