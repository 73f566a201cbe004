"""The sandbox's own way into its database."""

from contextlib import closing
from pathlib import Path

from pytest_orcha_golden.orcha.access import connection_parameters
from pytest_orcha_golden.orcha.database import Database, as_json
from pytest_orcha_golden.orcha.statements import load_statements
from pytest_orcha_golden.orcha.waiting import Patience
from pytest_orcha_golden.sandbox.behaviour import Behaviour
from pytest_orcha_golden.sandbox.services import Address


def open_database(address: Address, patience: Patience, connections: int = 1) -> Database:
    statements = load_statements() | load_statements(Path(__file__).with_name("sandbox.sql"))
    return Database(
        connection_parameters(address.settings().database), statements, patience, connections=connections
    )


def behave(address: Address, behaviour: Behaviour) -> None:
    """The worker treats every later message this way."""
    with closing(open_database(address, Patience(0, address.why_down))) as database:
        database.run("set_behaviour", data=as_json(behaviour))
