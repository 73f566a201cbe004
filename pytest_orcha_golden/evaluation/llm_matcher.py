"""Asking a model: one call for an invoice's accounts, and one for its cost centres."""

from collections.abc import Mapping
from pathlib import Path

import jinja2
import msgspec
from jinja2.sandbox import SandboxedEnvironment

from pytest_orcha_golden.errors import InputError, ModelError
from pytest_orcha_golden.evaluation.grading import grade
from pytest_orcha_golden.evaluation.protocol import Assignment, Field, Question, Reply
from pytest_orcha_golden.files import read_text
from pytest_orcha_golden.llm import Answer, Model, ModelUnavailableError

_PROMPTS = Path(__file__).with_name("prompts")
BUILT_IN_PROMPTS = {
    Field.ACCOUNT: _PROMPTS / "accounts.txt",
    Field.COST_CENTER: _PROMPTS / "cost-centers.txt",
}
_LONGEST_TEMPLATE = 1_000_000


def _object(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


# Models write keys in this order, so the reasoning comes before the number that it should lead to.
_LINE = _object(
    line={"type": "integer"},
    reasoning={"type": "string"},
    number={"type": "string"},
    confidence={"type": "number"},
)
SCHEMA = _object(lines={"type": "array", "items": _LINE})


class _Lines(msgspec.Struct):
    lines: list[Assignment]


class Prompt:
    """A Jinja template file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        environment = SandboxedEnvironment(
            undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters["json"] = lambda value: msgspec.json.encode(value).decode()
        try:
            self._template = environment.from_string(read_text(path, _LONGEST_TEMPLATE))
        except jinja2.TemplateSyntaxError as error:
            raise InputError(
                f"{path}:{error.lineno}: this is no valid Jinja template: {error.message}"
            ) from error

    def render(self, question: Question) -> str:
        invoice = question.invoice
        values = {
            "supplier": invoice.supplier,
            "currency": invoice.currency,
            "lines": invoice.lines,
            "choices": question.choices,
            "patterns": question.patterns,
        }
        try:
            return self._template.render(values)
        except Exception as error:  # a template can raise whatever Python can
            raise InputError(
                f"Cannot fill the prompt {self._path}: {error}. It can use: {', '.join(values)}."
            ) from error


class LlmMatcher:
    def __init__(self, model: Model, prompts: Mapping[Field, Path | None]) -> None:
        self.concurrency = model.concurrency
        self._model = model
        self._prompts = {field: Prompt(prompts.get(field) or BUILT_IN_PROMPTS[field]) for field in Field}

    def __call__(self, question: Question) -> Reply:
        prompt = self._prompts[question.field].render(question)

        def usable(answer: Answer) -> bool:
            return not any(guess.flag for guess in grade(question, _read(prompt, answer)))

        try:
            return _read(prompt, self._model.ask(prompt, schema=SCHEMA, usable=usable))
        except ModelUnavailableError:
            raise
        except ModelError as error:
            return Reply(prompt=prompt, failure=str(error))


def _read(prompt: str, answer: Answer) -> Reply:
    try:
        lines = msgspec.json.decode(answer.json_text, type=_Lines, strict=False).lines
    except (msgspec.DecodeError, RecursionError) as error:
        return Reply(
            prompt=prompt, answer=answer, malformed=f"The answer is not the JSON asked for: {error}."
        )
    return Reply(prompt=prompt, answer=answer, assignments=lines)
