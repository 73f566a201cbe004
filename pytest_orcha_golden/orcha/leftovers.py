"""Removing what earlier runs have left in an Orcha, going by their journals alone."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from msgspec import Struct

from pytest_orcha_golden.orcha.backend import Backend
from pytest_orcha_golden.orcha.copies import changed_copies
from pytest_orcha_golden.orcha.journal import Contents, Entry, Journal, RunFiles


class Leftover(Struct, frozen=True):
    """`remains` is why it was not removed, or None if it was."""

    run: str
    kind: str
    id: str
    remains: str | None


def clean(backend: Backend, *, kept: bool, fetched: bool) -> list[Leftover]:
    """If the backend is open for reading only, say what would be removed."""
    dry_run = backend.context.read_only
    found: list[Leftover] = []
    chosen: list[tuple[RunFiles, list[Entry]]] = []
    for files in RunFiles.all_in(backend.files.state_folder):
        # Asked before reading: only the journal of a run that has ended is complete.
        live = files.is_live()
        contents = files.read()
        elsewhere = contents.header is not None and contents.header.target != backend.target
        reasons = dict(_reasons(contents, live=live, elsewhere=elsewhere, kept=kept, fetched=fetched))
        found += [Leftover(files.run_id, entry.kind, entry.id, why) for entry, why in reasons.items() if why]
        if not live and not elsewhere:
            chosen.append((files, [entry for entry, why in reasons.items() if not why]))
    spared = _spared(backend, [entry for _, entries in chosen for entry in entries])
    for files, entries in chosen:
        found += [Leftover(files.run_id, entry.kind, entry.id, spared.get(entry)) for entry in entries]
        if not dry_run:
            with backend.writing(), closing(Journal(files, backend.context.name, backend.target)) as journal:
                backend.remove([entry for entry in entries if entry not in spared], journal)
    return found


def _reasons(
    contents: Contents, *, live: bool, elsewhere: bool, kept: bool, fetched: bool
) -> Iterator[tuple[Entry, str | None]]:
    whole_run = "its run is still going" if live else None
    if elsewhere and contents.header:
        target = contents.header.target
        whole_run = (
            f"it is in pipeline {contents.header.pipeline!r} ({target.database}, bucket {target.bucket})"
        )
    yield from ((entry, whole_run) for entry in contents.left)
    yield from ((entry, whole_run or (None if kept else "kept; pass --kept")) for entry in contents.kept)
    yield from (
        (entry, whole_run or (None if fetched else "fetched; pass --fetched")) for entry in contents.fetched
    )


def _spared(backend: Backend, entries: list[Entry]) -> dict[Entry, str]:
    """The copies that are no longer ours alone, each with the reason."""
    changed = backend.database.transact(partial(changed_copies, entries, backend.awaited))
    in_use = _fetched_tenants_in_use(backend, [entry for entry in entries if entry not in changed])
    return {
        **dict.fromkeys(changed, "it has been replaced or ingested by someone else since it was fetched"),
        **{
            entry: "it holds other documents, or has been replaced" for entry in entries if entry.id in in_use
        },
    }


def _fetched_tenants_in_use(backend: Backend, entries: list[Entry]) -> set[str]:
    """A copied tenant may have been given documents since, and deleting it would take them along."""
    tenants = [entry for entry in entries if entry.fetched and entry.kind == "tenant"]
    if not tenants:
        return set()
    rows = backend.database.run(
        "tenants_in_use",
        tenant_ids=[entry.id for entry in tenants],
        organization_ids=[entry.organization_id for entry in tenants],
        document_ids=[entry.id for entry in entries if entry.kind == "document"],
    )
    return {row["tenant_id"] for row in rows}
