import json
import re
import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from support.model_server import ModelServer

from pytest_orcha_golden import cli
from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.llm import endpoint
from pytest_orcha_golden.pipeline.history import History, StoredInvoice
from pytest_orcha_golden.suite.master_data import Account, CostCenter, MasterData

MASTER_DATA = MasterData(
    (Account("0400", "Maschinen"), Account("4930", "Bürobedarf", "Papier, Toner"), Account("4910", "Porto")),
    (CostCenter("100", "Verwaltung"), CostCenter("200", "Vertrieb")),
)
TRUTH = """invoice_number,supplier,issue_type,line,account,cost_center
R-1,Müller GmbH,mixed,1,4930,100
R-1,Müller GmbH,mixed,2,4910,200
R-2,Stahl AG,asset,,400,100
"""
BOOKINGS = """invoice_number,supplier,description,account,cost_center
B-11,Müller GmbH,Kopierpapier A4,4930,100
B-12,Müller GmbH,Porto,4910,100
B-13,Stahl AG,Drehbank,0400,100
"""


class Suite:
    """A folder to run `evaluate` in. Its invoices are held in memory; test_sandbox.py uses a database."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.invoices = []
        self.master_data = {"tenant": MASTER_DATA}
        self.history = create_autospec(History, instance=True)
        self.history.master_data = lambda tenant_id: self.master_data[tenant_id]
        self.history.find_invoices = lambda numbers: [
            each for each in self.invoices if each.number.lower() in map(str.lower, numbers)
        ]
        self.manifest()
        self.write("truth.csv", TRUTH)
        self.write("bookings.csv", BOOKINGS)
        self.add("R-1", "Müller GmbH", "Kopierpapier A3", "Porto")
        self.add("R-2", "Stahl AG", "Drehbank")

    def write(self, name, text, encoding="utf-8"):
        (self.folder / name).write_bytes(text.encode(encoding))

    def manifest(self, more="", evaluation="truth: truth.csv, bookings: bookings.csv"):
        head = "pipelines: {dev: {kind: sandbox}}\ncases: []\n"
        self.write("manifest.yaml", f"{head}evaluation: {{{evaluation}}}\n{more}\n")

    def add(self, number, supplier, *descriptions, tenant="tenant"):
        current = {
            "debit-account": {"number": "4930", "confidence": 0.8, "reasoning": "the usual account"},
            "cost-center": {"number": "200"},
        }
        items = [{"description": text, "amount": 12.5, **current} for text in descriptions]
        data = {"issuer": {"name": supplier}, "currency": "EUR", "line-items": items}
        document_id = f"doc-{len(self.invoices) + 1}"
        self.invoices.append(
            StoredInvoice(document_id=document_id, tenant_id=tenant, number=number, data=data)
        )

    def run(self, *arguments):
        status = cli.main(["evaluate", *arguments])
        out, err = self._capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    def result(self, *arguments):
        ran = self.run("--json", *arguments)
        assert ran.status == 0, ran.err
        return json.loads(ran.out)

    def guesses(self, *arguments, field="account"):
        """The matcher's (number, correct, flag) for every line."""
        lines = [line for invoice in self.result(*arguments)["invoices"] for line in invoice["lines"]]
        found = [line["fields"][field]["guesses"]["matcher"] for line in lines]
        return [(guess["number"], guess["correct"], guess["flag"]) for guess in found]


@pytest.fixture
def suite(tmp_path, monkeypatch, capsys):
    made = Suite(tmp_path, capsys)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(shared, "connect", lambda *arguments, **options: nullcontext(made.history))
    return made


def first_choice(call):
    """Account 4930, or cost centre 100, for each line of the prompt."""
    number = "4930" if "Chart of accounts" in call.prompt else "100"
    lines = re.findall(r'^\{"line":(\d+)', call.prompt, re.M)
    return {
        "lines": [
            {"line": int(n), "number": number, "confidence": 0.9, "reasoning": "as ever"} for n in lines
        ]
    }


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    with ModelServer(first_choice) as running:
        for name, value in running.environment().items():
            monkeypatch.setenv(name, value)
        yield running
