"""Ids that say who made them, so that the database alone tells our rows from Orcha's."""

import uuid

# Forty fixed bits: one random UUID in 10^12 ends like this, and ours keep 82 random ones.
MARK = "0c4a601de2"


def new_id() -> str:
    return str(uuid.uuid4())[: -len(MARK)] + MARK


def is_ours(row_id: str) -> bool:
    return row_id.endswith(MARK)


def canonical(text: str) -> str | None:
    """A UUID as PostgreSQL prints it, or None if the text is no UUID."""
    try:
        return str(uuid.UUID(text.strip()))
    except ValueError:
        return None
