"""One difference, and the words for what kind it is."""

from enum import StrEnum
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any
FieldPath: TypeAlias = tuple[str | int, ...]


class Verdict(StrEnum):
    IDENTICAL = "identical"
    TRIVIAL_ONLY = "trivial-only"
    MATERIAL_DIFF = "material-diff"


class Reason(StrEnum):
    VALUE_MISMATCH = "value-mismatch"
    TYPE_MISMATCH = "type-mismatch"
    MISSING_VALUE = "missing-value"
    EXTRA_VALUE = "extra-value"
    CONFIDENCE_SHIFT = "confidence-shift"
    MISSING_ITEM = "missing-item"
    EXTRA_ITEM = "extra-item"
    MERGED_ITEMS = "merged-items"
    SPLIT_ITEM = "split-item"
    ORDER_CHANGED = "order-changed"

    NUMBER_ROUNDING = "number-rounding"
    WHITESPACE = "whitespace"
    LETTER_CASE = "letter-case"
    UNICODE_FORM = "unicode-form"
    CONFIDENCE_DRIFT = "confidence-drift"
    EMPTY_VALUE = "empty-value"
    DATE_SPELLING = "date-spelling"
    SIMILAR_TEXT = "similar-text"
    ALTERNATIVE = "alternative"

    IGNORED_KEY = "ignored-key"


ITEM_REASONS = (Reason.MISSING_ITEM, Reason.EXTRA_ITEM, Reason.MERGED_ITEMS, Reason.SPLIT_ITEM)

# Listed this way round so that a reason added later is material until someone decides otherwise.
HARMLESS = frozenset(
    {
        Reason.NUMBER_ROUNDING,
        Reason.WHITESPACE,
        Reason.LETTER_CASE,
        Reason.UNICODE_FORM,
        Reason.CONFIDENCE_DRIFT,
        Reason.EMPTY_VALUE,
        Reason.DATE_SPELLING,
        Reason.SIMILAR_TEXT,
        Reason.ALTERNATIVE,
        Reason.IGNORED_KEY,
    }
)


class Change(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True, gc=False):
    """An index in `path` is the golden's, except the last one of an extra item, which is the output's."""

    path: FieldPath
    expected: Json
    actual: Json
    reason: Reason
    note: str | None = None
    label: str | None = None  # the sort key of the innermost line
    output_path: FieldPath | None = None  # None for an item that the output lacks
    golden_items: tuple[int, ...] = ()  # the list positions in a merge or split
    output_items: tuple[int, ...] = ()
