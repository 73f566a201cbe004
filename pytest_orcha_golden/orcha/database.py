"""Running named statements on a few connections.

Nothing here outlives a transaction (no prepared statement, SET or session lock), so it works behind
PgBouncer in transaction mode.
"""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import psycopg
from psycopg import errors
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError, Stage
from pytest_orcha_golden.orcha.statements import Statement
from pytest_orcha_golden.orcha.waiting import Outage, Patience
from pytest_orcha_golden.threads import Result

Row = DictRow
Connection = psycopg.Connection[Row]

_CONNECT_SECONDS = "3"
# Without the keep-alive settings, a connection whose network has gone would block for many minutes.
_DEFAULTS = {
    "fallback_application_name": "orcha-golden",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}


class StatementError(PipelineError):
    """The database refused a statement, so its transaction changed nothing."""

    def __init__(self, message: str) -> None:
        super().__init__(message, Stage.SETUP)

    @property
    def is_duplicate(self) -> bool:
        return isinstance(self.__cause__, errors.UniqueViolation)


class WrongStatement(StatementError, PipelineUnavailableError):
    """A statement does not fit the database, whatever values it is given."""


class Transaction:
    def __init__(self, connection: Connection, statements: Mapping[str, Statement]) -> None:
        self._connection = connection
        self._statements = statements

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        statement = self._statements[name]
        for command in statement.commands[:-1]:
            self.execute(statement, command, parameters)
        return self.execute(statement, statement.commands[-1], parameters, statement.returns)

    def execute(
        self,
        statement: Statement,
        command: str,
        parameters: Mapping[str, object],
        columns: Sequence[str] = (),
    ) -> list[Row]:
        try:
            cursor = self._connection.execute(command, parameters)
            rows = cursor.fetchall() if cursor.description else []
        except (errors.DeadlockDetected, errors.SerializationFailure):
            raise
        except (psycopg.DataError, UnicodeError) as error:
            raise StatementError(
                f"Statement {statement.name} was given a value that is refused: {_cause(error)}. "
                f"Correct the value, or else the statement ({statement.place})."
            ) from error
        except psycopg.Error as error:
            if self._connection.closed:
                raise
            kind = WrongStatement if isinstance(error, psycopg.ProgrammingError) else StatementError
            raise kind(f"Statement {statement.name} failed: {_cause(error)}. {statement.remedy}") from error
        if missing := set(columns) - {column.name for column in cursor.description or ()}:
            raise WrongStatement(
                f"Statement {statement.name} returns no column {', '.join(sorted(missing))}. "
                f"{statement.remedy}"
            )
        return rows


class Database:
    """Callers connect for themselves: psycopg_pool would hide why connecting failed, and back off."""

    def __init__(
        self,
        parameters: Mapping[str, str],
        statements: Mapping[str, Statement],
        patience: Patience,
        *,
        connections: int,
        read_only: bool = False,
    ) -> None:
        timeout = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)
        self._parameters: dict[str, Any] = {
            **_DEFAULTS,
            "connect_timeout": timeout,
            **parameters,
            "client_encoding": "utf8",
        }
        self.statements = statements
        self._patience = patience
        self._read_only = read_only
        self._turns = threading.Semaphore(connections)
        self._lock = threading.Lock()
        self._idle: list[Connection] = []
        self._closed = False

    def address(self) -> str:
        """Connect, and say where to."""
        with self._connection() as connection:
            return f"{connection.info.host}:{connection.info.port}/{connection.info.dbname}"

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        return self.transact(lambda transaction: transaction.run(name, **parameters))

    def transact(self, work: Callable[[Transaction], Result]) -> Result:
        """Do the work in one transaction, again from its start if the connection is lost."""
        unconfirmed: list[Result] = []

        def attempt() -> Result:
            try:
                with self._connection() as connection:
                    unconfirmed.append(work(Transaction(connection, self.statements)))
            except StatementError as error:
                # A commit went through and only its answer was lost, so our own rows are in the way.
                if not (unconfirmed and error.is_duplicate):
                    raise
            return unconfirmed[-1]

        return self._patience.retry(attempt)

    def close(self) -> None:
        self._closed = True
        self._drop_idle()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._turns:
            with self._lock:
                connection = self._idle.pop() if self._idle else None
            try:
                connection = connection or self._connect()
                with connection.transaction():
                    yield connection
            except psycopg.Error as error:
                if connection and not connection.closed and not isinstance(error, psycopg.OperationalError):
                    raise StatementError(f"The database refused the commit: {_cause(error)}.") from error
                self._drop_idle()
                raise Outage(
                    f"Cannot use the database: {_cause(error)}. "
                    "Check that PostgreSQL is running, and the pipeline's `database`."
                ) from error
            finally:
                if connection and not connection.closed:
                    with self._lock:
                        self._idle.append(connection)
                if self._closed:
                    self._drop_idle()

    def _connect(self) -> Connection:
        connection = Connection.connect(row_factory=dict_row, prepare_threshold=None, **self._parameters)
        connection.read_only = self._read_only or None
        connection.adapters.register_loader("uuid", TextLoader)
        set_json_loads(msgspec.json.decode, connection)
        return connection

    def _drop_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def as_json(value: object) -> str:
    """As text, which PostgreSQL takes for a json or a jsonb column alike."""
    return msgspec.json.encode(value).decode()


def _cause(error: Exception) -> str:
    """The first line only: the details quote whole rows."""
    return str(error).strip().partition("\n")[0].rstrip(".")
