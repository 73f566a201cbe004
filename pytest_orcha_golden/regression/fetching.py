"""Finding the selected documents, and bringing those that the pipeline does not have."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from pytest_orcha_golden.errors import InputError, OrchaGoldenError, PipelineError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.history import History, Selection, StoredDocument
from pytest_orcha_golden.pipeline.processes import run_command
from pytest_orcha_golden.suite.model import Manifest
from pytest_orcha_golden.suite.spec import PipelineSettings
from pytest_orcha_golden.threads import map_in_threads

_COPIES_AT_ONCE = 8
_EXPIRED = re.compile(
    r"ExpiredToken|aws sso login|\bsso\b.*\b(?:expired|invalid|does not exist)"
    r"|\b(?:token|credentials?)\b.*\bexpired"
    r"|\bexpired\b.*\b(?:token|credentials?)|unable to (?:locate|load|fetch) credentials",
    re.I,
)
_PROFILE = re.compile(r"(?:--profile[ =]|AWS_PROFILE=)['\"]?(\w(?:[\w.+@-]*\w)?)")


class Place(StrEnum):
    LOCAL = "local"
    SOURCE = "to copy"
    COMMAND = "to fetch"
    NOWHERE = "not found"


class Wanted(Struct, frozen=True):
    id: str
    place: Place
    document: StoredDocument | None = None
    error: str | None = None


class Fetcher:
    """A `source` is only ever read."""

    def __init__(
        self,
        manifest: Manifest,
        name: str,
        settings: PipelineSettings,
        history: History,
        source: History | None,
    ) -> None:
        self._manifest, self._name, self._history, self._source = manifest, name, history, source
        self._timeout = settings.timeout
        self._command: Sequence[str] = getattr(settings, "fetch", None) or ()
        if self._command and not any("{id}" in word for word in self._command):
            raise InputError(
                f'The `fetch` command of pipeline {name!r} needs "{{id}}" among its arguments. Add it.'
            )

    def find(self, selection: Selection) -> list[Wanted]:
        """Where each selected document is. Changes nothing, and raises if there is none."""
        wanted = self._by_id(selection) if selection.ids else self._by_filters(selection)
        if not wanted:
            where = "the source" if self._source and not selection.ids else f"pipeline {self._name!r}"
            raise InputError(
                f"No document in {where} matches the selection. Loosen a filter, or name the pipeline that "
                "has the documents with --source."
            )
        if all(it.place is Place.NOWHERE for it in wanted):
            raise InputError("\n".join(str(it.error) for it in wanted))
        return wanted

    def bring(self, wanted: Sequence[Wanted], selection: Selection) -> list[Wanted]:
        """Each document is then local, or has an error. A fetched one that the filters reject is left out."""
        # The user's command may not be made to run beside itself.
        threads = _COPIES_AT_ONCE if self._source else 1
        brought = map_in_threads(lambda it: self._bring(it, selection), wanted, threads)
        if not (kept := [it for it in brought if it]):
            raise InputError("None of the fetched documents matches the filters. Loosen them.")
        return kept

    def _by_filters(self, selection: Selection) -> list[Wanted]:
        documents = (self._source or self._history).select_documents(selection)
        ids = tuple(document.id for document in documents)
        here = _found(self._history, Selection(ids=ids)) if self._source else set(ids)
        return [Wanted(it.id, Place.LOCAL if it.id in here else Place.SOURCE, it) for it in documents]

    def _by_id(self, selection: Selection) -> list[Wanted]:
        wanted: dict[str, Wanted] = {}
        ids = selection.ids
        for place, history in ((Place.LOCAL, self._history), (Place.SOURCE, self._source)):
            if history:
                matching = _found(history, replace(selection, ids=ids, limit=None))
                wanted |= {it.id: Wanted(it.id, place, it) for it in matching.values()}
                known = _found(history, Selection(ids=ids))
                ids = tuple(it for it in ids if it not in known)
        for missing in ids:
            if self._source:
                error = (
                    f"Neither pipeline {self._name!r} nor the source has document {missing}. Check the id."
                )
            else:
                error = (
                    f"Pipeline {self._name!r} has no document {missing}. Check the id, copy the document "
                    "with --source NAME, or give the pipeline a `fetch` command."
                )
            can_fetch = self._command and not self._source
            wanted[missing] = (
                Wanted(missing, Place.COMMAND) if can_fetch else Wanted(missing, Place.NOWHERE, error=error)
            )
        return [wanted[it] for it in selection.ids if it in wanted][: selection.limit]

    def _bring(self, wanted: Wanted, selection: Selection) -> Wanted | None:
        try:
            if wanted.place is Place.SOURCE and self._source:
                return replace(wanted, document=self._history.copy_document(self._source, wanted.id))
            if wanted.place is not Place.COMMAND:
                return wanted
            # It may have come along with an earlier one, and a forced fetch would replace it.
            if not _found(self._history, Selection(ids=(wanted.id,))):
                self._run_command(wanted.id)
            found = self._history.select_documents(replace(selection, ids=(wanted.id,)))
            return replace(wanted, document=found[0]) if found else None
        except PipelineUnavailableError:
            raise
        except PipelineError as error:
            return replace(wanted, error=f"The document could not be fetched. {error}")

    def _run_command(self, document_id: str) -> None:
        argv = [word.replace("{id}", document_id) for word in self._command]
        try:
            with self._history.fetching(document_id):
                run_command(argv, self._manifest.root, self._timeout)
        except PipelineError as error:
            if not _EXPIRED.search(str(error)):
                raise
            profile = self._profile(f"{error} {shlex.join(argv)}")
            login = shlex.join(["aws", "sso", "login", "--profile", profile])
            raise PipelineUnavailableError(
                f"{error}\nThe AWS credentials are missing or have expired. Run: {login}"
            ) from error
        if not _found(self._history, Selection(ids=(document_id,))):
            raise PipelineError(
                f"{shlex.join(argv)} ended well, but pipeline {self._name!r} still lacks the document. "
                "Check that the command copies into this pipeline's database."
            )

    def _profile(self, output: str) -> str:
        """The one that the command names, else that of another pipeline, which is what it fetches from."""
        if named := _PROFILE.search(output):
            return named[1]
        for entry in sorted(self._manifest.pipelines.values(), key=lambda entry: entry.name == self._name):
            with suppress(OrchaGoldenError):
                if profile := getattr(entry.settings(), "profile", None):
                    return str(profile)
        return os.environ.get("AWS_PROFILE") or "orcha-prod"


def _found(history: History, selection: Selection) -> dict[str, StoredDocument]:
    """No ids select nothing here, where they would select everything in the pipeline."""
    return {it.id: it for it in history.select_documents(selection)} if selection.ids else {}
