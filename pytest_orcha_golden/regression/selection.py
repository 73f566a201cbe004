"""Which documents to re-ingest: ids out of free text, and the filters as people type them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.markup.terminal import plural, shorten
from pytest_orcha_golden.pipeline.history import Selection

MOST_WITHOUT_CONSENT = 25

_UUID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![0-9a-f])", re.I)
_BROKEN_UUID = re.compile(r"(?<![0-9a-f])[0-9a-f]{6,10}(?:-[0-9a-f]{3,5}){2}(?:-[0-9a-f]+)*", re.I)
_AGE = re.compile(r"([0-9]{1,4}) ?(h|hours?|d|days?|w|weeks?)")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def ids_in(text: str, source: str) -> tuple[str, ...]:
    """Each UUID in the text, once, in the order in which they stand."""
    # A cut-off id among good ones would otherwise leave its document out unnoticed.
    for broken in _BROKEN_UUID.findall(_UUID.sub(" ", text)):
        if re.search("[a-f]", broken, re.I) or broken.count("-") == 4:
            raise InputError(
                f"{shorten(broken, 60)!r} in {source} is not a whole document id. Copy it again."
            )
    if found := _UUID.findall(text):
        return tuple(dict.fromkeys(map(str.lower, found)))
    raise InputError(
        f"There is no document id in {source}. An id is a UUID: 0198c0de-7b3a-7c55-9d1e-2f6a8b4c1d90. "
        "To select by description, use --commit, --type, --since or --supplier."
    )


def moment(text: str, now: datetime) -> datetime:
    """An ISO date or time, local unless it names a zone, or an age such as 7d."""
    if age := _AGE.fullmatch(text.strip().lower()):
        return now - timedelta(**{_UNITS[age[2][0]]: int(age[1])})
    try:
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"--since {shorten(text, 60)!r} is not a date. "
            "Write 2026-04-18, 2026-04-18T09:30, or an age: 12h, 7d, 2w."
        ) from None


def build_selection(
    texts: Iterable[tuple[str, str]],
    *,
    commit: str | None = None,
    type: str | None = None,
    since: str | None = None,
    supplier: str | None = None,
    limit: int | None = None,
) -> Selection:
    """`texts` holds free text with ids in it, each with the name of where it came from."""
    filters = {"commit": commit, "type": type, "since": since, "supplier": supplier}
    for name, value in filters.items():
        # An unset shell variable must not widen the selection to everything.
        if value is not None and not value.strip():
            raise InputError(f"--{name} is empty. Give it a value, or leave it out.")
    if limit is not None and limit < 1:
        raise InputError(f"--limit {limit} selects nothing. Give 1 or more.")
    selection = Selection(
        ids=tuple(dict.fromkeys(found for text, source in texts for found in ids_in(text, source))),
        commit=commit and commit.strip(),
        type=type and type.strip(),
        since=moment(since, datetime.now(UTC)) if since else None,
        supplier=supplier and supplier.strip(),
        limit=limit,
    )
    if selection == Selection():
        raise InputError(
            "No documents are selected. "
            "Give document ids, or --commit, --type, --since, --supplier or --limit."
        )
    return selection


def require_consent(count: int, given: bool) -> None:
    if count > MOST_WITHOUT_CONSENT and not given:
        raise InputError(
            f"{plural(count, 'document')} are selected, and each ingestion costs money. Pass --yes to run "
            f"more than {MOST_WITHOUT_CONSENT}, narrow the selection with --limit, or list it with --dry-run."
        )
