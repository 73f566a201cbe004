"""The cases' documents as pictures or text, within a budget that keeps the page small and quick to make."""

import base64
import hashlib
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.errors import InputError, OrchaGoldenError
from pytest_orcha_golden.files import decode_text, read_bytes
from pytest_orcha_golden.pages import page_count, page_images, page_texts
from pytest_orcha_golden.runs.record import CaseRecord

MOST_PAGES = 120
MOST_BYTES = 16_000_000
_MOST_PAGES_OF_ONE = 30
_FIRST_PAGES = 2
_LONGEST_TEXT = 200_000
_WIDTH = 1000
_OVER_BUDGET = "It was left out to keep the report small. For a report with it, run fewer cases (-k)."


class Document(Struct):
    images: list[str] = []
    texts: list[str] = []
    """Of each page that has an image; with no images, the document itself."""
    note: str = ""


class Documents(Struct):
    shown: list[Document]
    of_case: list[int | str | None]
    """A position in `shown`, or why there is nothing to show. A match group has None."""
    left_out: int
    """The cases whose document the budget had no room for."""


@dataclass
class _Source:
    path: Path
    digest: str
    urgent: bool
    pages: int = 0
    allowed: int = 0
    outcome: int | str = _OVER_BUDGET


def documents_of(records: Sequence[CaseRecord], root: Path) -> Documents:
    """The earlier a record stands, the sooner its document gets a share of the budget."""
    sources: dict[tuple[str, str], _Source] = {}
    keys = [(r.document, r.inputs.document if r.inputs else "") if r.document else None for r in records]
    for key, record in zip(keys, records, strict=True):
        if key and key not in sources:
            sources[key] = _Source(root / key[0], key[1], record.needs_attention)
    album = _Album()
    for urgent in (True, False):
        album.add([source for source in sources.values() if source.urgent is urgent])
    of_case = [sources[key].outcome if key else None for key in keys]
    return Documents(album.documents, of_case, of_case.count(_OVER_BUDGET))


class _Album:
    def __init__(self) -> None:
        self.documents: list[Document] = []
        self._pages, self._bytes = MOST_PAGES, MOST_BYTES

    def add(self, sources: list[_Source]) -> None:
        """Every document gets its first pages before any gets the rest."""
        for source in sources:
            if self._bytes > 0 and (self._pages > 0 or not _is_named_as_picture(source.path)):
                self._examine(source)
                self._allow(source, _FIRST_PAGES)
        for source in sources:
            self._allow(source, _MOST_PAGES_OF_ONE)
            if source.allowed and self._bytes > 0:
                try:
                    self._keep(source, _pictures(source))
                except OrchaGoldenError as error:
                    source.outcome = str(error)

    def _examine(self, source: _Source) -> None:
        """Count its pages. A text is kept at once."""
        try:
            content = _content(source)
            try:
                source.pages = page_count(content)
            except OrchaGoldenError:
                if _is_named_as_picture(source.path):
                    raise
                self._keep(source, _text(content))
        except OrchaGoldenError as error:
            source.outcome = str(error)

    def _allow(self, source: _Source, most: int) -> None:
        more = min(min(source.pages, most) - source.allowed, self._pages)
        source.allowed += more
        self._pages -= more

    def _keep(self, source: _Source, document: Document) -> None:
        source.outcome = len(self.documents)
        self.documents.append(document)
        self._bytes -= sum(map(len, (*document.images, *document.texts)))


def _content(source: _Source) -> bytes:
    if not source.digest:
        raise InputError("The case ended before its document was read.")
    if not source.path.is_file():
        raise InputError("The file was not there when this report was made.")
    content = read_bytes(source.path)
    if hashlib.sha256(content).hexdigest() != source.digest:
        raise InputError("The file has changed since the run, so it is not what the pipeline read.")
    return content


def _is_named_as_picture(path: Path) -> bool:
    kind = mimetypes.guess_type(f"document{path.suffix}")[0] or ""
    return kind.startswith(("image/", "application/pdf"))


def _pictures(source: _Source) -> Document:
    content = _content(source)
    images = page_images(content, width=_WIDTH, limit=source.allowed)
    cut = f"Only {len(images)} of its {source.pages:,} pages are included, to keep the report small."
    return Document(
        images=[base64.b64encode(image).decode() for image in images],
        # The text serves to find a line's page. It is read for all pages or none, which must stay quick.
        texts=page_texts(content)[: len(images)] if 1 < source.pages <= _MOST_PAGES_OF_ONE else [],
        note=cut if len(images) < source.pages else "",
    )


def _text(content: bytes) -> Document:
    try:
        text = decode_text(content, "The file")
    except InputError:
        text = "\0"
    if "\0" in text:
        raise InputError("The file is not a PDF, an image or text.")
    cut = f"Only its first {_LONGEST_TEXT:,} characters are included, to keep the report small."
    return Document(texts=[text[:_LONGEST_TEXT]], note=cut if len(text) > _LONGEST_TEXT else "")
