"""What `doctor` checks in an Orcha. Statements are planned in a read-only transaction, and never run."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec

from pytest_orcha_golden.orcha.access import connection_parameters, why_read_only
from pytest_orcha_golden.orcha.aws import Aws
from pytest_orcha_golden.orcha.backend import queues_needed, start_checks, statements_of
from pytest_orcha_golden.orcha.database import Database, StatementError, Transaction
from pytest_orcha_golden.orcha.ids import MARK, new_id
from pytest_orcha_golden.orcha.statements import Statement
from pytest_orcha_golden.orcha.waiting import Patience
from pytest_orcha_golden.suite.model import Manifest, Tenant
from pytest_orcha_golden.suite.spec import OrchaSettings

Check = Callable[[str, Callable[[], str]], bool]
"""Runs a named check, notes its answer or its error, and says whether it passed."""

_FOR_READING = re.compile(
    r"list_tenants|read_(?!edges).*|select_documents|completed_ingestions|find_invoices"
)
_FOR_MATCHING = ("reset_matching", "poll_matching", "read_edges")
# A trigger may fill a column that the statement leaves null. Bits 1, 2 and 4: for each row, before, insert.
_REQUIRED_COLUMNS = """
    SELECT attname, attnum FROM pg_attribute
    WHERE attrelid = to_regclass(quote_ident(%(schema)s) || '.' || quote_ident(%(table)s))
      AND attnum > 0 AND attnotnull AND attgenerated = ''
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgtype & 7 = 7)
"""


def examine(settings: OrchaSettings, manifest: Manifest, check: Check) -> None:
    read_only = why_read_only(settings)
    check("access", lambda: f"read-only: {read_only}" if read_only else "writable")
    statements = statements_of(settings, manifest)
    database = Database(
        connection_parameters(settings.database), statements, Patience(), connections=1, read_only=True
    )
    with closing(database):
        if check("database", start_checks({"database": database.address})["database"]):
            for statement in statements.values():
                unused = statement.name in _FOR_MATCHING and not manifest.match_groups
                if not unused and (not read_only or _FOR_READING.fullmatch(statement.name)):
                    plan = partial(_plan, statement, _samples(statement, manifest.tenant))
                    check(f"statement {statement.name}", partial(database.transact, plan))
    with closing(Aws(settings, Patience())) as aws:
        queues = [] if read_only else queues_needed(settings, manifest)
        checks = {f"queue {queue}": partial(aws.queue_url, queue) for queue in queues}
        for subject, answer in start_checks({"bucket": aws.check_bucket, **checks}).items():
            check(subject, answer)


def _plan(statement: Statement, samples: dict[str, object], transaction: Transaction) -> str:
    for command in statement.commands:
        if re.match(r"SET\s+LOCAL\b", command, re.I):
            transaction.execute(statement, command, samples)
            continue
        (row,) = transaction.execute(statement, f"EXPLAIN (VERBOSE, FORMAT JSON) {command}", samples)
        if columns := list(_left_null(row["QUERY PLAN"][0]["Plan"], statement, transaction)):
            raise StatementError(
                f"Statement {statement.name} gives no value for {', '.join(columns)}, which may not be null. "
                f"{statement.remedy}"
            )
    last = statement.commands[-1]
    # Only a plain query can stand in FROM, and a read-only transaction takes no row lock.
    if statement.returns and not re.search(r"\b(?:INSERT|UPDATE|DELETE|SHARE)\b", last, re.I):
        transaction.execute(statement, f"SELECT * FROM ({last}\n) AS q LIMIT 0", samples, statement.returns)
    return f"replaced at {statement.place}" if statement.replaced else "built in"


def _left_null(plan: dict[str, Any], statement: Statement, transaction: Transaction) -> Iterator[str]:
    """The required columns that an insert leaves null. Its input lists a value for each column, in order."""
    for child in plan.get("Plans", ()):
        if plan.get("Operation") == "Insert" and child["Parent Relationship"] in ("Outer", "Member"):
            table = {"schema": plan["Schema"], "table": plan["Relation Name"]}
            for column in transaction.execute(statement, _REQUIRED_COLUMNS, table):
                if child["Output"][column["attnum"] - 1].startswith("NULL::"):
                    yield f"{table['table']}.{column['attname']}"
        yield from _left_null(child, statement, transaction)


def _samples(statement: Statement, tenant: Tenant) -> dict[str, object]:
    """Values like those of a run: null only where a run passes null."""
    known = {
        **msgspec.structs.asdict(tenant),
        **dict.fromkeys(("type", "uploaded_by", "doc_source_id")),
        **dict.fromkeys(("since", "created_at"), datetime.now(UTC)),
        **dict.fromkeys(("position", "limit"), 1),
        "id": new_id(),
        "data": "[]",
        "mark": MARK,
    }
    lists = {name: [new_id()] for name in statement.takes if name.endswith(("ids", "numbers"))}
    return {name: known.get(name, new_id()) for name in statement.takes} | lists
