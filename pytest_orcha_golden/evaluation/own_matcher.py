"""A matcher that the user wrote."""

import asyncio
import inspect
from pathlib import Path

import msgspec

from pytest_orcha_golden.errors import InputError, redact
from pytest_orcha_golden.evaluation.protocol import Assignment, Question, Reply
from pytest_orcha_golden.pipeline.importing import import_object


class OwnMatcher:
    """Keeps its crashes and malformed answers to the one question that caused them."""

    def __init__(self, reference: str, folder: Path) -> None:
        self._matcher = import_object(reference, folder)
        if inspect.isclass(self._matcher):
            try:
                self._matcher = self._matcher()
            except Exception as error:
                raise InputError(f"Cannot create the matcher {reference}(): {_described(error)}") from error
        self.concurrency = getattr(self._matcher, "concurrency", 1)
        if not callable(self._matcher) or not isinstance(self.concurrency, int):
            raise InputError(
                f"{reference} is no matcher. Name a function that takes a question, or a class with such a "
                "__call__. Its `concurrency`, if it has one, is a whole number."
            )

    def __call__(self, question: Question) -> Reply:
        try:
            result = self._matcher(question)
            if inspect.iscoroutine(result):
                result = asyncio.run(result)
            elif inspect.isgenerator(result):
                result = list(result)
        except (Exception, SystemExit) as error:
            return Reply(failure=f"The matcher raised {_described(error)}")
        try:
            # Structs are not checked when they are made, so they are taken apart and read again.
            plain = msgspec.to_builtins(result, enc_hook=_plain_number)
            if isinstance(result, Reply):
                return msgspec.convert(plain, Reply)
            return Reply(assignments=msgspec.convert(plain, list[Assignment]))
        except (msgspec.ValidationError, TypeError) as error:
            return Reply(malformed=f"The answer is not a list of assignments: {error}.")


def _plain_number(value: object) -> object:
    """Classifiers answer in NumPy's types."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"it holds a {type(value).__name__}")


def _described(error: BaseException) -> str:
    return redact(f"{type(error).__name__}: {error}")
