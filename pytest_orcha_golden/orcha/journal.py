"""What a run has created, written down before it exists, so that it can be removed after any crash.

Each process of a run appends to a file of its own, RUN.SLOT.jsonl, and holds a lock on it while it lives.
"""

import glob
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal

import msgspec
from filelock import BaseFileLock, FileLock, Timeout
from msgspec import Struct

from pytest_orcha_golden.errors import InputError, WriteError
from pytest_orcha_golden.files import read_bytes, self_ignoring_folder

VERSION = 1
_FOLDER = "journal"

Stamp = tuple[tuple[str, str], ...]
"""A document's ingestions, each with a version that changes whenever its row is written."""


class Target(Struct, frozen=True):
    """Where the things are. It holds no user name or password."""

    database: str
    bucket: str


class Header(Struct, frozen=True, tag="header"):
    version: int
    pipeline: str
    target: Target


class Entry(Struct, frozen=True, tag="made", omit_defaults=True):
    """An `ingestion` is a requeued one whose message may not have been sent."""

    kind: Literal["tenant", "document", "ingestion"]
    id: str
    tenant_id: str | None = None
    organization_id: str | None = None
    key: str | None = None
    fetched: bool = False
    stamp: Stamp | None = None
    """What a fetched document looked like when it arrived."""


class Settled(Struct, frozen=True, tag="settled"):
    """These entries need no removal any more."""

    ids: list[str]


class Kept(Struct, frozen=True, tag="kept"):
    tenant_id: str


Record = Header | Entry | Settled | Kept
_DECODER = msgspec.json.Decoder(Record)


class Contents(Struct, frozen=True):
    """A run's unsettled entries, by why they are still there."""

    header: Header | None
    left: list[Entry]
    kept: list[Entry]
    fetched: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return self.left + self.kept + self.fetched


class RunFiles:
    """The journal of one run, across its processes."""

    def __init__(self, state_folder: Path, run_id: str) -> None:
        self.state_folder = state_folder
        self.run_id = run_id

    @classmethod
    def all_in(cls, state_folder: Path) -> list["RunFiles"]:
        run_ids = {path.name.rsplit(".", 2)[0] for path in (state_folder / _FOLDER).glob("*.*.jsonl")}
        return [cls(state_folder, run_id) for run_id in sorted(run_ids)]

    def path(self, slot: int) -> Path:
        return self.state_folder / _FOLDER / f"{self.run_id}.{slot}.jsonl"

    def paths(self) -> list[Path]:
        return sorted((self.state_folder / _FOLDER).glob(f"{glob.escape(self.run_id)}.*.jsonl"))

    def is_live(self) -> bool:
        for path in self.paths():
            lock = _try_lock(path)
            if lock is None:
                return True
            lock.release()
        return False

    def read(self, made_in: Path | None = None) -> Contents:
        header, entries, settled, kept = None, {}, set(), set()
        for path in self.paths():
            settled_here: set[str] = set()
            for record in _records(path):
                match record:
                    case Header():
                        header = record
                    case Entry() if made_in in (None, path):
                        entries[record.id] = record
                        settled_here.discard(record.id)  # a copy that is tried again has the same id
                    case Settled():
                        settled_here.update(record.ids)
                    case Kept():
                        kept.add(record.tenant_id)
            settled |= settled_here
        contents = Contents(header, [], [], [])
        for entry in entries.values():
            if entry.id not in settled:
                pile = contents.kept if entry.tenant_id in kept else contents.left
                (contents.fetched if entry.fetched else pile).append(entry)
        return contents


class Journal:
    def __init__(self, files: RunFiles, pipeline: str, target: Target) -> None:
        self.files = files
        self._writing = threading.Lock()
        with _writing_to(files.path(0).parent):
            self_ignoring_folder(files.state_folder)
            files.path(0).parent.mkdir(exist_ok=True)
            self._path, self._lock = next(
                (path, lock) for path in map(files.path, count()) if (lock := _try_lock(path))
            )
            self._file = self._path.open("ab")
        self._append(Header(VERSION, pipeline, target))

    def record(self, entry: Entry) -> None:
        self._append(entry, durable=True)

    def settle(self, entries: Sequence[Entry]) -> None:
        self._append(Settled([entry.id for entry in entries]))

    def keep(self, tenant_id: str) -> None:
        self._append(Kept(tenant_id), durable=True)

    def left(self) -> list[Entry]:
        """The first process of a run answers for all of it, and any other for what it made itself."""
        return self.files.read(None if self._path == self.files.path(0) else self._path).left

    def close(self) -> None:
        """The last process of a run deletes the journal, unless it still names something."""
        with self._writing, suppress(OSError):
            self._file.close()
        self._lock.release()
        if not self.files.is_live() and not self.files.read().entries:
            for path in self.files.paths():
                path.unlink(missing_ok=True)
                path.with_suffix(".lock").unlink(missing_ok=True)

    def _append(self, record: Record, *, durable: bool = False) -> None:
        with _writing_to(self._path):
            with self._writing:
                # The line break comes first, so that a line torn by a crash spoils no later one.
                self._file.write(b"\n" + msgspec.json.encode(record))
                self._file.flush()
            if durable:
                os.fsync(self._file.fileno())


def _records(path: Path) -> Iterator[Record]:
    try:
        lines = read_bytes(path).splitlines()
    except InputError:
        if path.exists():
            raise
        return  # its run has just ended
    for line in lines:
        try:
            record = _DECODER.decode(line)
        except msgspec.ValidationError:
            record = None
        except (msgspec.DecodeError, UnicodeError):
            continue  # torn, so what it announces was never created
        if record is None or (isinstance(record, Header) and record.version != VERSION):
            raise InputError(
                f"{path} is from another version of pytest-orcha-golden. Clean up with that one."
            )
        yield record


def _try_lock(path: Path) -> BaseFileLock | None:
    lock = FileLock(path.with_suffix(".lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Cannot write {path}: {error.strerror}. Nothing is created in Orcha without a record there. "
            "Check the folder's permissions and free space."
        ) from error
