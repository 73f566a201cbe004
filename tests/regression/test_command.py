"""`orcha-golden regress` on real databases, buckets and queues. Only the last test has goldens."""

import io
import json
import subprocess
import sys
import threading
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support.model_server import ModelServer
from support.regression import changed, reader
from support.services import eventually, result_of, running_stacks

from pytest_orcha_golden.cli import main
from pytest_orcha_golden.suite.master_data import Account, MasterData

ROOT = Path(__file__).parents[2]
PDF = (ROOT / "pdfs" / "inv-001-standard.pdf").read_bytes()
MASTER_DATA = MasterData(chart_of_accounts=(Account("6815", "Bürobedarf"),))
OLD, NEW = "a" * 40, "b" * 40
UNKNOWN_ID = "00000000-0000-4000-8000-000000000000"
WRONG_TOTAL, WRONG_DATE, OTHER_DATE = (
    {"total": 360.13},
    {"invoice-date": "2025-03-02"},
    {"invoice-date": "2026-02-27"},
)


@pytest.fixture(scope="module")
def stacks():
    with running_stacks(2) as both:
        yield both


@pytest.fixture(scope="module")
def right(stacks, tmp_path_factory):
    """What the worker makes of the PDF."""
    dev = stacks[0]
    document_id = dev.add_document(dev.add_tenant(master_data=MASTER_DATA), PDF)
    with dev.open(tmp_path_factory.mktemp("right")) as pipeline:
        return result_of(pipeline.requeue(document_id)).data


class World:
    def __init__(self, stacks, right, folder, capsys):
        self.dev, self.prod = stacks
        self.right, self.folder, self._capsys = right, folder, capsys
        for stack in stacks:
            stack.reset()
        self.dev.behave(commit_sha=NEW)
        self.tenants = {stack: stack.add_tenant(master_data=MASTER_DATA) for stack in stacks}
        self.configure()

    def configure(self, llm=None, rules=None, **dev):
        pipelines = {
            "dev": self.dev.settings | {"timeout": 60} | dev,
            "prod": self.prod.settings | {"writable": False},
        }
        manifest = {"pipelines": pipelines, "cases": [], "llm": llm, "rules": rules}
        (self.folder / "manifest.yaml").write_text(json.dumps(manifest))

    def document(self, changes=(), *, stack=None, content=PDF, filename="a.pdf", type="invoice", **ingestion):
        """A document whose baseline differs by `changes` from what the worker will read."""
        stack = stack or self.dev
        document_id = stack.add_document(self.tenants[stack], content, filename, type)
        stack.add_ingestion(document_id, changed(dict(changes), self.right), **ingestion)
        return document_id

    def run(self, *arguments, command="regress"):
        status = main([command, *map(str, arguments), "--manifest", str(self.folder / "manifest.yaml")])
        return status, *self._capsys.readouterr()

    def documents(self, *arguments):
        self.status, out, err = self.run(*arguments, "--json")
        assert self.status != 2, err
        return json.loads(out)["documents"]

    def verdicts(self, *arguments):
        return [document["verdict"] for document in self.documents(*arguments)]

    def refusal(self, *arguments):
        before = self.dev.contents()
        status, out, err = self.run(*arguments)
        assert (status, out, self.dev.contents()) == (2, "", before)
        return err


@pytest.fixture
def world(stacks, right, tmp_path, capsys):
    return World(stacks, right, tmp_path, capsys)


def test_identical_and_improved_pass(world):
    same, fixed = world.document(filename="März.pdf"), world.document(WRONG_TOTAL | WRONG_DATE)
    world.dev.behave(commit_sha=NEW, noise=True)
    status, out, _ = world.run(f"Please check {same} and {fixed}.")
    assert status == 0
    assert [same, "März.pdf", "Identical"] in [line.split() for line in out.splitlines()]
    assert "2 documents on pipeline dev: 1 Identical, 1 Improved" in out
    reports = world.folder / "docs" / "regression-reports"
    assert {it.name for it in reports.iterdir()} == {
        ".gitignore",
        f"{same}-bbbbbbb.md",
        f"{fixed}-bbbbbbb.md",
    }
    assert all(
        word in (reports / f"{fixed}-bbbbbbb.md").read_text() for word in ("Improved", OLD, NEW, "arithmetic")
    )


def test_regressed_and_mixed_stay_so_on_a_second_try(world):
    ids = world.document(), world.document(WRONG_DATE)
    world.dev.behave(faults=["wrong-total"])
    for _ in range(2):
        regressed, mixed = world.documents(*ids)
        assert (regressed["verdict"], mixed["verdict"], world.status) == ("Regressed", "Mixed", 1)
    first = regressed["changes"][0]
    assert (first["field"], first["old"], first["new"], first["direction"]) == (
        "total",
        306.13,
        406.13,
        "worse",
    )
    assert [it["source"] for it in first["evidence"]] == ["arithmetic", "text"]


def test_unclear_keeps_the_file_and_sends_nothing(world):
    document_id = world.document(OTHER_DATE)
    with ModelServer() as server:
        world.configure(llm={"base-url": server.url, "model": "eyes"})
        (document,) = world.documents(document_id, "--reports", world.folder / "elsewhere")
    assert (document["verdict"], world.status, server.calls) == ("Unclear", 1, [])
    assert Path(document["file"]).read_bytes() == PDF
    assert Path(document["report"]).parent == world.folder / "elsewhere"


@pytest.mark.parametrize(
    ("setting", "option", "calls"), [(False, ["--inspect"], 1), (True, [], 1), (True, ["--no-inspect"], 0)]
)
def test_only_unclear_documents_are_inspected(world, setting, option, calls):
    ids = world.document(OTHER_DATE), world.document(WRONG_TOTAL), world.document()
    with ModelServer(reader("2026-03-02")) as server:
        world.configure(llm={"base-url": server.url, "model": "eyes", "inspect": setting})
        documents = world.documents(*ids, *option)
    assert [it["verdict"] for it in documents] == [
        "Improved" if calls else "Unclear",
        "Improved",
        "Identical",
    ]
    assert [len(call.images) for call in server.calls] == [1] * calls
    assert ("## Visual inspection" in Path(documents[0]["report"]).read_text()) == bool(calls)


def test_one_failure_does_not_stop_the_rest(world):
    stuck, unreadable, fine = world.document(), world.document(content=b"%PDF-1.4 cut"), world.document()
    world.dev.add_ingestion(stuck, status="in-progress")
    never_done = world.document(status="failed")
    documents = world.documents(stuck, unreadable, never_done, UNKNOWN_ID, fine, "--timeout", 4)
    assert [it["verdict"] for it in documents] == ["Failed"] * 4 + ["Identical"]
    for document, reason in zip(
        documents, ["No result after", "failed", "No baseline", "--source"], strict=False
    ):
        assert reason in document["error"] and reason in Path(document["report"]).read_text()
    assert (
        len(world.dev.sql("SELECT id FROM ingestion WHERE document_id IN (%s, %s)", stuck, never_done)) == 3
    )


def test_an_ingestion_in_progress_is_waited_for_and_is_not_the_baseline(world):
    waiting, other = world.document(WRONG_TOTAL), world.document()
    ingestion_id = world.dev.add_ingestion(waiting, status="in-progress")

    def release():
        eventually(lambda: len(world.dev.sql("SELECT id FROM ingestion WHERE document_id = %s", other)) == 2)
        world.dev.aws.send("ingestion", ingestion_id)

    threading.Thread(target=release, daemon=True).start()
    assert world.verdicts(waiting, other, "--concurrency", 2) == ["Improved", "Identical"]
    again = world.documents(waiting, "--commit", OLD)
    assert [(it["verdict"], it["baseline-commit"]) for it in again] == [("Improved", OLD)]


def test_an_ingestion_that_was_waited_for_in_vain_is_not_the_baseline_either(world):
    document_id = world.document()
    ingestion_id = world.dev.add_ingestion(document_id, status="in-progress")
    assert world.verdicts(document_id, "--timeout", 0.1) == ["Failed"]
    world.dev.behave(commit_sha=NEW, faults=["wrong-total"])
    world.dev.aws.send("ingestion", ingestion_id)
    eventually(lambda: not world.dev.sql("SELECT id FROM ingestion WHERE status = 'in-progress'"))
    assert world.verdicts(document_id) == ["Regressed"]
    assert world.verdicts(document_id, "--baseline", NEW) == ["Identical"]


def test_fifty_documents_are_in_flight_together_and_nothing_is_deleted(world):
    ids = [world.document(uploaded_by=str(uuid.uuid4())) for _ in range(50)]
    assert "--yes" in world.refusal("--type", "invoice")
    before = world.dev.contents()
    world.dev.behave(faults=["hang"])

    def complete_all_at_once():
        eventually(lambda: len(world.dev.sql("SELECT id FROM ingestion WHERE status = 'in-progress'")) == 50)
        statement = (
            "UPDATE ingestion SET status = 'completed', structured_data = %s WHERE status = 'in-progress'"
        )
        world.dev.sql(statement, json.dumps(world.right))

    threading.Thread(target=complete_all_at_once, daemon=True).start()
    world.configure(concurrency=50)
    assert world.verdicts(*ids, "--yes") == ["Identical"] * 50
    after = world.dev.contents()
    assert all(set(rows) <= set(after[table]) for table, rows in before.items())
    assert len(world.dev.sql("SELECT DISTINCT document_id, uploaded_by FROM ingestion")) == 50


def test_the_baseline_can_be_chosen(world):
    document_id = world.document(
        WRONG_TOTAL, commit_sha="c1" * 20, created_at=datetime(2020, 1, 1, tzinfo=UTC)
    )
    world.dev.add_ingestion(document_id, world.right, commit_sha="c2" * 20)
    assert world.verdicts(document_id) == ["Identical"]
    assert world.verdicts(document_id, "--baseline", "C1C1") == ["Improved"]
    assert world.documents(document_id, "--baseline", "bbb")[0]["baseline-commit"] == NEW
    assert "Give more" in world.documents(document_id, "--baseline", "c")[0]["error"]
    assert "c1c1c1c" in world.documents(document_id, "--baseline", "f00")[0]["error"]


def test_the_new_commit_is_the_checkouts_if_the_ingestion_has_none(world):
    git = ["git", "-C", world.folder, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "--no-gpg-sign", "-m", "x"], check=True)
    world.dev.behave()
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert world.documents(world.document())[0]["new-commit"] == head


def test_the_manifests_rules_apply(world):
    world.configure(rules={"fields": {"invoice-date": "ignore"}})
    assert world.verdicts(world.document(OTHER_DATE)) == ["Identical"]


def test_a_dry_run_lists_each_kind_of_selection_and_changes_nothing(world, monkeypatch):
    old = world.document({"issuer.name": "Müller 100% KG"}, created_at=datetime.now(UTC) - timedelta(days=9))
    order = world.document(type="purchase-order", commit_sha="c" * 40)
    before, listing = world.dev.contents(), world.folder / "ids.txt"
    listing.write_text(f"Störfall: {old}\r\n", "utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(order.encode())))
    for arguments, expected in [
        (["--type", "invoice"], [old]),
        (["--commit", "ccc"], [order]),
        (["--since", "7d"], [order]),
        (["--supplier", "MÜLLER 100%"], [old]),
        (["--limit", 1], [order]),
        ([old, order, "--type", "invoice"], [old]),
        ([listing, order], [order, old]),
        (["--ids-from", listing], [old]),
        (["--ids-from", "-"], [order]),
    ]:
        assert [it["id"] for it in world.documents(*arguments, "--dry-run")] == expected
    assert old in world.run("--type", "invoice", "--dry-run")[1]
    assert world.dev.contents() == before and not (world.folder / "docs").exists()


def test_what_cannot_work_is_refused_before_anything_is_paid_for(world):
    document_id = world.document()
    assert "matches the selection" in world.refusal("--type", "contract")
    assert f"has no document {UNKNOWN_ID}" in world.refusal(UNKNOWN_ID)
    assert "read-only" in world.refusal(document_id, "--pipeline", "prod")
    assert "is the pipeline that re-ingests" in world.refusal(document_id, "--source", "dev")
    assert "needs a vision model" in world.refusal(document_id, "--inspect")
    assert "Cannot write" in world.refusal(document_id, "--reports", world.folder / "manifest.yaml")
    assert "above 0" in world.refusal(document_id, "--timeout", "nan")
    (world.folder / "manifest.yaml").write_text(
        "pipelines: {mine: {kind: command, run: [cat, '{pdf}']}}\ncases: []"
    )
    assert "keeps no history" in world.refusal(document_id)


def test_a_model_whose_variables_are_unset_does_not_stop_a_run_without_it(world):
    world.configure(llm={"base-url": "${NO_SUCH_URL}", "model": "eyes"})
    assert world.verdicts(world.document()) == ["Identical"]


def test_a_missing_file_costs_its_evidence_only(world):
    document_id = world.document(WRONG_TOTAL | WRONG_DATE)
    ingestion_id = world.dev.add_ingestion(document_id, status="in-progress")
    world.dev.aws.delete(world.dev.keys())
    other = world.document()

    def complete():
        eventually(lambda: len(world.dev.sql("SELECT id FROM ingestion WHERE document_id = %s", other)) == 2)
        statement = "UPDATE ingestion SET status = 'completed', structured_data = %s WHERE id = %s"
        world.dev.sql(statement, json.dumps(world.right), ingestion_id)

    world.configure(concurrency=2)
    threading.Thread(target=complete, daemon=True).start()
    document = world.documents(document_id, other)[0]
    assert [it["direction"] for it in document["changes"]] == ["unknown", "better"]
    assert "There is no file" in document["notes"][0]


def test_documents_are_copied_from_a_source_and_cleaned_away(world):
    first, second = world.document(WRONG_TOTAL, stack=world.prod), world.document(stack=world.prod)
    local = world.document(type="contract")
    dev, prod = world.dev.contents(), world.prod.contents()
    assert [it["where"] for it in world.documents(first, local, "--source", "prod", "--dry-run")] == [
        "to copy",
        "local",
    ]
    assert world.verdicts(first, UNKNOWN_ID, "--source", "prod") == ["Improved", "Failed"]
    documents = world.documents("--type", "invoice", "--source", "prod")
    assert [(it["id"], it["verdict"]) for it in documents] == [(second, "Identical"), (first, "Improved")]
    assert world.run("--fetched", command="clean")[0] == 0
    assert (world.dev.contents(), world.prod.contents()) == (dev, prod)


def fetch_command(world, code):
    (world.folder / "fetch.py").write_text(f"import sys\n{code}")
    world.configure(fetch=[sys.executable, "fetch.py", "--force", "{id}"])


def test_the_fetch_command_brings_only_what_is_missing(world):
    local, hidden = world.document(), world.document(WRONG_TOTAL)
    wanted = str(uuid.uuid4())
    copy = (
        f"INSERT INTO document SELECT '{wanted}', tenant_id, type, file_path FROM document WHERE id = '{hidden}';"
        f"UPDATE ingestion SET document_id = '{wanted}' WHERE document_id = '{hidden}'"
    )
    fetch_command(
        world,
        f"print(sys.argv[2], file=open('calls', 'a'))\nif sys.argv[2] == {wanted!r}:\n    import psycopg\n"
        f"    psycopg.connect({world.dev.settings['database']!r}, autocommit=True).execute({copy!r})",
    )
    assert [it["where"] for it in world.documents(local, wanted, "--dry-run")] == ["local", "to fetch"]
    documents = world.documents(local, wanted, UNKNOWN_ID)
    assert [it["verdict"] for it in documents] == ["Identical", "Improved", "Failed"]
    assert "still lacks the document" in documents[2]["error"]
    assert (world.folder / "calls").read_text().split() == [wanted, UNKNOWN_ID]


def copy_from_prod(world, then=""):
    """A `fetch` command that replaces the document, and brings its file and its tenant."""
    fetch_command(
        world,
        f"""sys.path.append({str(ROOT / "tests")!r})
from support.services import Address, Stack
dev, prod = Stack({world.dev.address!r}), Stack({world.prod.address!r})
dev.sql("DELETE FROM document WHERE id = %s", sys.argv[2])
for table, column in ("organization", ""), ("tenant", ""), ("document", "id"), ("ingestion", "document_id"):
    for row in prod.sql(f"SELECT r::text AS whole, * FROM {{table}} r"):
        if not column or row[column] == sys.argv[2]:
            dev.sql(f"INSERT INTO {{table}} SELECT (%s::{{table}}).* ON CONFLICT DO NOTHING", row["whole"])
key = f"documents/{{sys.argv[2]}}.pdf"
dev.aws.upload(key, prod.aws.download(key))
{then}""",
    )


def test_clean_removes_the_documents_that_the_command_fetched_and_nothing_else(world):
    local = world.document()
    plain, had_file, ingested, replaced = (world.document(stack=world.prod) for _ in range(4))
    world.dev.aws.upload(f"documents/{had_file}.pdf", PDF)
    copy_from_prod(world)
    assert "Failed" not in world.verdicts(local, plain, had_file, ingested, replaced)
    world.dev.add_ingestion(ingested, world.right)
    subprocess.run([sys.executable, "fetch.py", "--force", replaced], cwd=world.folder, check=True)
    before = world.dev.contents()
    assert "pass --fetched" in world.run(command="clean")[1] and world.dev.contents() == before

    out = world.run("--fetched", command="clean")[1]
    assert "Removed 2 documents" in out and "Left 2 documents" in out and "by someone else" in out
    assert {row["id"] for row in world.dev.sql("SELECT id FROM document")} == {local, ingested, replaced}
    assert world.dev.keys() == sorted(f"documents/{it}.pdf" for it in (local, had_file, ingested, replaced))
    assert world.dev.contents()["tenant"] == before["tenant"]


def test_clean_removes_what_a_command_brought_before_it_failed(world):
    copy_from_prod(world, then="sys.exit('no space left')")
    assert world.verdicts(world.document(stack=world.prod)) == ["Failed"]
    assert world.dev.keys() and world.run("--fetched", command="clean")[0] == 0
    assert world.dev.contents().keys().isdisjoint({"document", "ingestion", "files"})


def test_a_copy_that_someone_has_ingested_since_stays_with_its_tenant(world):
    document_id = world.document(stack=world.prod)
    assert world.verdicts(document_id, "--source", "prod") == ["Identical"]
    world.dev.add_ingestion(document_id, status="in-progress")
    before = world.dev.contents()
    assert "Removed" not in world.run("--fetched", command="clean")[1]
    assert world.dev.contents() == before


def test_a_copied_tenant_that_someone_has_replaced_stays(world):
    assert world.verdicts(world.document(stack=world.prod), "--source", "prod") == ["Identical"]
    world.dev.sql("UPDATE tenant SET organization_id = %s", world.tenants[world.dev])
    before = world.dev.contents()
    assert "Removed 1 document" in world.run("--fetched", command="clean")[1]
    assert all(world.dev.contents()[table] == before[table] for table in ("tenant", "gl_accounts_dataset"))


def test_a_failing_fetch_command(world):
    fetch_command(world, "sys.exit('no such document in postgresql://me:hunter22@prod/orcha')")
    error = world.documents(UNKNOWN_ID)[0]["error"]
    assert "no such document" in error and "hunter22" not in error
    fetch_command(world, "sys.exit('sso: Token has expired and refresh failed')")
    assert "Run: aws sso login --profile orcha-prod" in world.refusal(world.document(), UNKNOWN_ID)
    fetch_command(world, "sys.exit('ExpiredToken from aws s3 cp --profile finance.')")
    assert world.refusal(UNKNOWN_ID).endswith("Run: aws sso login --profile finance\n")


@pytest.mark.parametrize(
    ("faults", "verdict"), [("", "Identical"), ("wrong-total,wrong-account", "Regressed")]
)
def test_the_sample_suite_on_the_sandbox(tmp_path, monkeypatch, capsys, faults, verdict):
    for name in ("pdfs", "golden", "master-data", "evaluation"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "manifest.yaml").write_bytes((ROOT / "manifest.yaml").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCHA_SANDBOX_FAULTS", faults)
    assert main(["regress", "--type", "invoice", "--json"]) == bool(faults)
    documents = json.loads(capsys.readouterr().out)["documents"]
    assert [it["verdict"] for it in documents] == [verdict] * 8
    assert all(change["evidence"][0]["source"] == "golden" for it in documents for change in it["changes"])
