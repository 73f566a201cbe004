"""Finding the truth file's invoices in the pipeline, and putting the truth on their lines."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from rapidfuzz.fuzz import ratio

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.inputs import Truth, TruthRow
from pytest_orcha_golden.evaluation.keys import number_key, supplier_key, text_key
from pytest_orcha_golden.evaluation.protocol import Assignment, Field, Invoice, Line
from pytest_orcha_golden.evaluation.results import InvoiceError
from pytest_orcha_golden.markup.terminal import plural
from pytest_orcha_golden.pipeline.history import StoredInvoice

Charts = Mapping[Field, Chart]

_ORCHA_KEYS = {Field.ACCOUNT: "debit-account", Field.COST_CENTER: "cost-center"}
_LONGEST_PADDED_NUMBER = 15
# From the strictest to the most lenient. The first that some invoice passes decides.
_SAME_SUPPLIER: tuple[Callable[[str, str], bool], ...] = (
    lambda wanted, found: not wanted or wanted == found,
    lambda wanted, found: bool(found) and (f" {wanted} " in f" {found} " or f" {found} " in f" {wanted} "),
    lambda wanted, found: ratio(wanted, found) >= 92,
)


class Subject(Struct, frozen=True, kw_only=True):
    """An invoice that can be scored. `booked` and `current` have an entry for each line."""

    truth: Truth
    document_id: str
    invoice: Invoice
    charts: Charts
    booked: Mapping[Field, Sequence[str | None]]
    current: Mapping[Field, Sequence[Assignment]]


def find_subjects(
    truths: Sequence[Truth],
    find_invoices: Callable[[Sequence[str]], Sequence[StoredInvoice]],
    charts_of: Callable[[str], Charts],
) -> tuple[list[Subject], list[InvoiceError]]:
    by_number = defaultdict(list)
    for stored in find_invoices(list({number for truth in truths for number in _spellings(truth.number)})):
        by_number[number_key(stored.number)].append(stored)
    subjects: dict[str, Subject] = {}
    errors = []
    for truth in truths:
        try:
            stored = _choose(truth, by_number[number_key(truth.number)])
            if twin := subjects.get(stored.document_id):
                raise InputError(
                    f"This is the same invoice as {twin.truth.rows[0].place}. Spell both rows alike."
                )
            subjects[stored.document_id] = _subject(truth, stored, charts_of(stored.tenant_id))
        except InputError as error:
            stated = {field: sum(field in row.numbers for row in truth.rows) for field in Field}
            errors.append(InvoiceError(truth.number, truth.supplier, str(error), stated))
    return list(subjects.values()), errors


def _spellings(number: str) -> Iterator[str]:
    """A spreadsheet drops the zeros that a number starts with."""
    yield number
    if (digits := number_key(number)).isdecimal():
        yield from (digits.zfill(width) for width in range(len(digits), _LONGEST_PADDED_NUMBER + 1))


def _choose(truth: Truth, numbered: Sequence[StoredInvoice]) -> StoredInvoice:
    if not numbered:
        raise InputError("Not found: no ingested invoice has this number. Check the number and the pipeline.")
    if truth.document_id:
        found = [stored for stored in numbered if stored.document_id.lower() == truth.document_id]
        if not found:
            raise InputError(
                f"Not found: document {truth.document_id} does not have this number. Check both."
            )
        return found[0]
    wanted = supplier_key(truth.supplier)
    for same in _SAME_SUPPLIER:
        if found := [stored for stored in numbered if same(wanted, supplier_key(_supplier(stored)))]:
            break
    else:
        names = ", ".join(sorted({repr(_supplier(stored)) for stored in numbered})[:5])
        raise InputError(f"Not found for this supplier: the number belongs to {names}. Check the supplier.")
    found = [stored for stored in found if stored.number.strip() == truth.number] or found
    if len(found) > 1:
        ids = ", ".join(sorted(stored.document_id for stored in found)[:5])
        raise InputError(
            f"Ambiguous: {len(found)} documents fit ({ids}). Name one in a column 'document_id'."
        )
    return found[0]


def _subject(truth: Truth, stored: StoredInvoice, charts: Charts) -> Subject:
    items = _get(stored.data, "line-items")
    if not items or not isinstance(items, list):
        raise InputError(f"Document {stored.document_id} has no lines. Ingest it again, or remove its row.")
    lines = tuple(
        Line(index=index, description=_text(_get(item, "description")), amount=_number(_get(item, "amount")))
        for index, item in enumerate(items, 1)
    )
    currency = _text(_get(stored.data, "currency"))
    return Subject(
        truth=truth,
        document_id=stored.document_id,
        invoice=Invoice(number=stored.number, supplier=_supplier(stored), lines=lines, currency=currency),
        charts=charts,
        booked=_booked(truth, lines, charts),
        current={
            field: [_current(index, _get(item, key)) for index, item in enumerate(items, 1)]
            for field, key in _ORCHA_KEYS.items()
        },
    )


def _booked(truth: Truth, lines: Sequence[Line], charts: Charts) -> dict[Field, list[str | None]]:
    if not any(row.numbers for row in truth.rows):
        raise InputError(f"{truth.rows[0].place} gives no account and no cost centre. Add what was booked.")
    described = defaultdict(list)
    for line in lines:
        described[text_key(line.description)].append(line.index)
    booked: dict[Field, list[str | None]] = {field: [None] * len(lines) for field in Field}
    # The more exactly a row names its line, the later it is applied.
    for row in sorted(truth.rows, key=lambda row: (row.line is not None, isinstance(row.line, int))):
        for index in _indexes(row, described, len(lines)):
            for field, cell in row.numbers.items():
                booked[field][index - 1] = charts[field].read(cell)
    return booked


def _indexes(row: TruthRow, described: Mapping[str, list[int]], count: int) -> Sequence[int]:
    if row.line is None:
        return range(1, count + 1)
    if isinstance(row.line, int) and row.line <= count:
        return [row.line]
    if isinstance(row.line, str) and row.line in described:
        return described[row.line]
    raise InputError(
        f"{row.place} names line {row.line!r}, which is not among the invoice's {plural(count, 'line')}. "
        "Give a position from 1, or the line's description."
    )


def _current(index: int, value: object) -> Assignment:
    number = _get(value, "number") if isinstance(value, dict) else value
    return Assignment(
        index, _text(number), _number(_get(value, "confidence")), _text(_get(value, "reasoning"))
    )


def _supplier(stored: StoredInvoice) -> str:
    return _text(_get(_get(stored.data, "issuer"), "name"))


def _get(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _number(value: object) -> float | None:
    try:
        number = float(_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
