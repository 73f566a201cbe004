"""Telling our copy of a document from any other with the same id, which it shares with its source."""

from collections.abc import Sequence

from pytest_orcha_golden.orcha.awaited import Awaited
from pytest_orcha_golden.orcha.database import Transaction
from pytest_orcha_golden.orcha.ids import is_ours
from pytest_orcha_golden.orcha.journal import Entry, Stamp


def stamps(document_ids: Sequence[str], transaction: Transaction) -> dict[str, Stamp]:
    """Those of the documents that exist."""
    found: dict[str, list[tuple[str, str]]] = {}
    for row in transaction.run("ingestion_versions", document_ids=list(document_ids)):
        versions = found.setdefault(row["document_id"], [])
        if row["id"]:
            versions.append((row["id"], row["version"]))
    return {document_id: tuple(sorted(versions)) for document_id, versions in found.items()}


def changed_copies(entries: Sequence[Entry], awaited: Awaited, transaction: Transaction) -> set[Entry]:
    """The fetched documents that someone else has since replaced or ingested."""

    def theirs(stamp: Stamp) -> list[tuple[str, str]]:
        return [(row_id, version) for row_id, version in stamp if not (is_ours(row_id) or row_id in awaited)]

    copies = [entry for entry in entries if entry.fetched and entry.kind == "document"]
    now = stamps([entry.id for entry in copies], transaction) if copies else {}
    return {
        entry
        for entry in copies
        if entry.id in now and (entry.stamp is None or theirs(entry.stamp) != theirs(now[entry.id]))
    }
