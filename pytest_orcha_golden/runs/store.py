"""The run store: a SQLite file, which gives atomic writes and lets two runs write at once."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_orcha_golden.errors import InputError, WriteError
from pytest_orcha_golden.files import read_text, self_ignoring_folder
from pytest_orcha_golden.runs.record import FORMAT_VERSION, CaseRecord, Run, decode_record, decode_run, encode
from pytest_orcha_golden.suite.discovery import find_manifest
from pytest_orcha_golden.suite.model import STATE_FOLDER
from pytest_orcha_golden.suite.wording import did_you_mean

RUNS_KEPT = 50
BYTES_KEPT = 200_000_000
REUSE_SECONDS = 24 * 3600
MAX_REPORT_BYTES = 1_000_000_000

_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS run (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, header BLOB NOT NULL, labels BLOB, bytes INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS record (
    number INTEGER PRIMARY KEY, run TEXT NOT NULL, pipeline TEXT NOT NULL, case_id TEXT NOT NULL,
    label TEXT NOT NULL, inputs TEXT, produced_at REAL NOT NULL, body BLOB NOT NULL, UNIQUE (run, case_id));
CREATE INDEX IF NOT EXISTS record_by_case ON record (pipeline, case_id);
CREATE TABLE IF NOT EXISTS accepted (
    case_id TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, at REAL NOT NULL);
CREATE INDEX IF NOT EXISTS accepted_by_case ON accepted (case_id);
CREATE TABLE IF NOT EXISTS rejected (mark TEXT NOT NULL, at REAL NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class RunStore:
    """The runs of one manifest."""

    def __init__(self, manifest_path: Path) -> None:
        self.path = manifest_path.parent / STATE_FOLDER / f"{manifest_path.name}.runs.sqlite"

    def save(self, header: Run, records: Sequence[CaseRecord]) -> None:
        """Add records to a run. Called as they arrive, so that a killed run keeps what it has paid for."""
        rows = [
            (header.id, r.pipeline, r.id, r.label, _reusable_inputs(r), r.produced_at, encode(r))
            for r in records
        ]
        with self._writing() as db:
            db.executemany("INSERT OR REPLACE INTO record VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
            labels = db.execute("SELECT label, count(*) FROM record WHERE run = ? GROUP BY 1", (header.id,))
            db.execute(
                "INSERT INTO run VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET header = excluded.header, labels = excluded.labels, bytes = bytes + excluded.bytes",
                (
                    header.id,
                    encode(replace(header, cases=())),
                    encode(dict(labels)),
                    sum(len(r[-1]) for r in rows),
                ),
            )

    def prune(self, case_ids: Collection[str]) -> None:
        """Drop the oldest runs, but never the last two, nor the latest result of a case that still exists."""
        with self._writing() as db:
            total, dropped = 0, []
            for age, (run_id, size) in enumerate(
                db.execute("SELECT id, bytes FROM run ORDER BY number DESC").fetchall()
            ):
                total += size
                if age >= RUNS_KEPT or (age >= 2 and total > BYTES_KEPT):
                    dropped.append((run_id,))
            if not dropped:
                return
            db.executemany("DELETE FROM run WHERE id = ?", dropped)
            orphans = db.execute(
                "SELECT number, case_id, EXISTS (SELECT 1 FROM record later WHERE later.pipeline = record.pipeline "
                "AND later.case_id = record.case_id AND later.number > record.number) "
                "FROM record WHERE run NOT IN (SELECT id FROM run)"
            ).fetchall()
            stale = [
                (number,) for number, case_id, outdated in orphans if outdated or case_id not in case_ids
            ]
            db.executemany("DELETE FROM record WHERE number = ?", stale)
            db.execute("DELETE FROM accepted WHERE at < (SELECT min(produced_at) FROM record)")
            db.execute("DELETE FROM rejected WHERE at < (SELECT min(produced_at) FROM record)")

    def runs(self) -> list[tuple[Run, dict[str, int]]]:
        """Newest first, without their cases, each with its count of each verdict."""
        rows = self._query("SELECT header, labels FROM run ORDER BY number DESC")
        return [(decode_run(header), msgspec.json.decode(labels)) for header, labels in rows]

    def run(self, reference: str) -> Run:
        """By id, by a unique start or end of one, or as `latest` or `previous`."""
        headers = {header.id: header for header, _ in self.runs()}
        if not headers:
            raise InputError(f"There is no file {reference!r}, and no run is stored yet. Run pytest first.")
        by_age = dict(zip(("latest", "previous"), headers, strict=False))
        wanted = by_age.get(reference, reference)
        matches = [run_id for run_id in headers if run_id.startswith(wanted) or run_id.endswith(wanted)]
        if len(matches) != 1:
            trouble = "fits several runs" if matches else "is neither a file nor a stored run"
            raise InputError(
                f"{reference!r} {trouble}. {did_you_mean(reference, matches or headers)} See: orcha-golden runs"
            )
        rows = self._query("SELECT body FROM record WHERE run = ? ORDER BY number", matches[0])
        return replace(headers[matches[0]], cases=tuple(decode_record(body) for (body,) in rows))

    def latest(self, pipeline: str, case_ids: Sequence[str] = ()) -> list[CaseRecord]:
        """The newest record of these cases, or of all, from this pipeline, whichever run it came from."""
        rows = self._query(
            "SELECT body FROM record WHERE number IN (SELECT max(number) FROM record "
            "WHERE pipeline = ?1 AND (?2 = '[]' OR case_id IN (SELECT value FROM json_each(?2))) GROUP BY case_id)",
            pipeline,
            encode(case_ids).decode(),
        )
        return [decode_record(body) for (body,) in rows]

    def reusable(self, pipeline: str, inputs: Collection[str]) -> dict[str, CaseRecord]:
        """For each case, the newest output of the last 24 hours whose inputs are among these."""
        rows = self._query(
            "SELECT body FROM record WHERE number IN (SELECT max(number) FROM record WHERE pipeline = ? "
            "AND produced_at > ? AND inputs IN (SELECT value FROM json_each(?)) GROUP BY case_id)",
            pipeline,
            time.time() - REUSE_SECONDS,
            encode(list(inputs)).decode(),
        )
        return {record.id: record for record in (decode_record(body) for (body,) in rows)}

    def note_accepts(self, steps: Sequence[tuple[str, str, str]]) -> None:
        """Remember that an accept takes a case's golden from one hash to another."""
        with self._writing() as db:
            db.executemany(
                "INSERT INTO accepted VALUES (?, ?, ?, ?)", [(*step, time.time()) for step in steps]
            )

    def accepts(self) -> dict[str, list[tuple[str, str]]]:
        steps: dict[str, list[tuple[str, str]]] = {}
        for case_id, before, after in self._query(
            "SELECT case_id, before, after FROM accepted ORDER BY rowid"
        ):
            steps.setdefault(case_id, []).append((before, after))
        return steps

    def note_rejections(self, marks: Sequence[str]) -> None:
        with self._writing() as db:
            db.executemany("INSERT INTO rejected VALUES (?, ?)", [(mark, time.time()) for mark in marks])

    def rejections(self) -> set[str]:
        return {mark for (mark,) in self._query("SELECT mark FROM rejected")}

    def _query(self, statement: str, *parameters: object) -> list[Any]:
        if not self.path.exists():
            return []
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as db:
                return db.execute(statement, parameters).fetchall() if self._version(db) else []
        except sqlite3.Error as error:
            raise InputError(f"Cannot read {self.path}: {error}. Delete it; it holds no golden.") from error

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self_ignoring_folder(self.path.parent)
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level="IMMEDIATE")) as db:
                if not self._version(db):
                    db.executescript(_SCHEMA)
                with db:
                    yield db
        except sqlite3.Error as error:
            raise WriteError(
                f"Cannot write {self.path}: {error}. "
                "Check permissions and free space, or delete it; it holds no golden."
            ) from error

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        _require_known(version, self.path)
        return version


class _Versioned(msgspec.Struct):
    version: int


def load_run(run: str | os.PathLike[str] = "latest", manifest: str | os.PathLike[str] | None = None) -> Run:
    """A JSON report by its path, or a stored run by its id, `latest` or `previous`."""
    path = Path(run)
    if not (path.is_file() or path.suffix == ".json" or len(path.parts) > 1):
        return RunStore(Path(manifest) if manifest else find_manifest(Path.cwd())).run(str(run))
    text = read_text(path, MAX_REPORT_BYTES)
    try:
        _require_known(msgspec.json.decode(text, type=_Versioned).version, path)
        return decode_run(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole run report ({error}). Use a file that --golden-json wrote."
        ) from error


def _require_known(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer release. Upgrade pytest-orcha-golden."
        )


def _reusable_inputs(record: CaseRecord) -> str | None:
    usable = record.inputs and record.outputs and not record.non_finite
    return record.inputs.everything if usable and record.inputs else None
