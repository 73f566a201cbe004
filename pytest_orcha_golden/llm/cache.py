"""Answers and embeddings that were paid for once, in one SQLite file that runs can share."""

import hashlib
import math
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from pytest_orcha_golden.errors import WriteError

FILE_NAME = "models-v1.sqlite"


def cache_key(*parts: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(parts)).digest()


class Cache:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._path = None if folder is None else folder / FILE_NAME
        self._lock = threading.Lock()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        if self._path is None:
            return {}
        query, now = "SELECT key, value FROM entry WHERE key = ? AND expires > ?", time.time()
        with self._database(self._path) as database:
            return dict(row for key in keys for row in database.execute(query, (key, now)))

    def put(self, entries: Mapping[bytes, bytes], seconds: float = math.inf) -> None:
        if self._path is None:
            return
        rows = [(key, value, time.time() + seconds) for key, value in entries.items()]
        with self._database(self._path) as database:
            database.executemany("INSERT OR REPLACE INTO entry VALUES (?, ?, ?)", rows)

    @contextmanager
    def _database(self, path: Path) -> Iterator[sqlite3.Connection]:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, closing(sqlite3.connect(path, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS entry (key PRIMARY KEY, value, expires)")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise WriteError(
                f"Cannot use the model cache {path}: {error}. "
                "Check the folder's permissions and free space, or delete the file."
            ) from error
