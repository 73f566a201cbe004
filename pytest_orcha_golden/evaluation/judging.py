"""Putting every invoice to a matcher and to the baseline, and recording how they did."""

from collections.abc import Callable, Mapping, Sequence

from pytest_orcha_golden.evaluation.curation import Curator
from pytest_orcha_golden.evaluation.grading import grade
from pytest_orcha_golden.evaluation.history_matcher import vote
from pytest_orcha_golden.evaluation.invoices import Subject
from pytest_orcha_golden.evaluation.protocol import Field, Matcher, Question, Reply
from pytest_orcha_golden.evaluation.results import Exchange, InvoiceResult, LineResult, Outcome, Source
from pytest_orcha_golden.threads import map_in_threads

Progress = Callable[[int, int], None]


def judge(
    subjects: Sequence[Subject], curator: Curator, matcher: Matcher, progress: Progress | None = None
) -> list[InvoiceResult]:
    by_subject = [_questions(subject, curator) for subject in subjects]
    questions = [question for found in by_subject for question in found]
    answered: list[Question] = []

    def ask(question: Question) -> Reply:
        reply = matcher(question)
        answered.append(question)
        if progress:
            progress(len(answered), len(questions))
        return reply if isinstance(reply, Reply) else Reply(assignments=reply)

    replies = iter(map_in_threads(ask, questions, getattr(matcher, "concurrency", 1)))
    return [
        _result(subject, [(question, next(replies)) for question in found])
        for subject, found in zip(subjects, by_subject, strict=True)
    ]


def _questions(subject: Subject, curator: Curator) -> list[Question]:
    """One for each field, unless the tenant does without that field."""
    patterns = curator.patterns(subject.invoice, subject.charts)
    return [
        Question(field=field, invoice=subject.invoice, choices=subject.charts[field], patterns=patterns)
        for field in Field
        if subject.charts[field] or any(subject.booked[field])
    ]


def _result(subject: Subject, answers: Sequence[tuple[Question, Reply]]) -> InvoiceResult:
    outcomes = {question.field: _outcomes(subject, question, reply) for question, reply in answers}
    invoice = subject.invoice
    return InvoiceResult(
        number=invoice.number,
        supplier=invoice.supplier,
        document_id=subject.document_id,
        currency=invoice.currency,
        issue_types=subject.truth.issue_types,
        lines=[
            LineResult(
                line=line.index,
                description=line.description,
                amount=line.amount,
                fields={field: found[position] for field, found in outcomes.items()},
            )
            for position, line in enumerate(invoice.lines)
        ],
        patterns=answers[0][0].patterns,
        exchanges={
            question.field: Exchange(reply.prompt, reply.answer, reply.failure)
            for question, reply in answers
            if reply.prompt or reply.answer or reply.failure
        },
    )


def _outcomes(subject: Subject, question: Question, reply: Reply) -> list[Outcome]:
    booked = subject.booked[question.field]
    replies: Mapping[Source, Reply] = {
        Source.MATCHER: reply,
        Source.BASELINE: Reply(assignments=vote(question)),
        Source.CURRENT: Reply(assignments=subject.current[question.field]),
    }
    guesses = {source: grade(question, each, booked) for source, each in replies.items()}
    return [
        Outcome(
            truth=truth,
            truth_name=question.choices.name(truth or ""),
            guesses={source: found[position] for source, found in guesses.items()},
        )
        for position, truth in enumerate(booked)
    ]
