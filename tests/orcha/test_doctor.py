import json
import shutil
import subprocess
import sys

import pytest
from support.model_server import ModelServer, Reply
from support.samples import MANIFEST, ROOT
from support.services import TABLES, result_of, running_stack, submit_sample

from pytest_orcha_golden.orcha.statements import load_statements

EXAMPLE = ROOT / "docs/examples/legal-entity.sql"


@pytest.fixture
def doctor(cli):
    def run():
        status, output = cli("doctor", "--json")
        checks = json.loads(output)["checks"]
        assert status == any(check["status"] == "failed" for check in checks)
        return {check["subject"]: f"{check['status']}: {check['detail']}" for check in checks}

    return run


def failures(findings):
    return {subject for subject, finding in findings.items() if finding.startswith("failed")}


def copy_suite(folder, pipeline):
    for name in ("pdfs", "golden", "master-data", "evaluation"):
        if (ROOT / name).exists():
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    (folder / "manifest.yaml").write_text(json.dumps(MANIFEST | {"pipelines": {"dev": pipeline}}))


def test_a_sound_set_up_passes_every_check_and_nothing_changes(stack, tmp_path, doctor):
    stack.add_ingestion(stack.add_document(stack.add_tenant(), b"theirs"), {})
    copy_suite(tmp_path, stack.settings)
    before = stack.contents(), sorted(tmp_path.rglob("*"))
    findings = doctor()
    assert {finding.split(":")[0] for finding in findings.values()} == {"ok"}
    expected = {"goldens", "database", "bucket", "queue ingestion", "queue matching"}
    assert findings.keys() >= expected | {f"statement {name}" for name in load_statements()}
    assert (stack.contents(), sorted(tmp_path.rglob("*"))) == before


def test_each_failure_is_reported_in_one_go(stack, tmp_path, cli, doctor, dead_port):
    wrong = {"database": f"host=127.0.0.1 port={dead_port}", "bucket": "other", "matching-queue": "other"}
    copy_suite(tmp_path, stack.settings | wrong | {"fetch": ["no-such-program", "{id}"]})
    (tmp_path / "golden/inv-001-standard.json").unlink()
    (tmp_path / "golden/inv-002-credit-note.json").write_text("{")
    (tmp_path / "golden/inv-004-with-po.json").write_text('{"total": "12"}')
    (tmp_path / "pdfs/inv-001-standard.pdf").write_bytes(b"%PDF-1.4")
    status, output = cli("doctor")
    assert status == 1
    for line in (
        "inv-001-standard.json is missing. Create it with: pytest --create-golden",
        "inv-002-credit-note.json",
        "inv-004-with-po.json breaks its schema",
        "inv-001-standard.pdf: The PDF is damaged",
        "'no-such-program' is no program on the PATH",
        "Check that PostgreSQL is running",
        "There is no bucket other",
        "There is no queue other",
        "5 failed, 2 warnings.",
    ):
        assert line in output


def test_a_wrong_replacement_is_named_with_its_line(stack, tmp_path, doctor):
    (tmp_path / "own.sql").write_text(
        "-- name: list_tenants\nSELECT id FROM tenant;\n"
        "-- name: insert_document\nINSERT INTO document (id, tenant_id)\n"
        "VALUES (%(document_id)s, %(tenant_id)s);\n"
        "-- name: delete_documents\nSET LOCAL lock_timeout = '1s';\nDELETE FROM documents;\n"
        "-- name: insert_business_partners\nSELECT 1;\n"
    )
    stack.write_manifest(tmp_path, sql="own.sql")
    findings = doctor()
    assert len(failures(findings)) == 3
    assert "returns no column address" in findings["statement list_tenants"]
    assert "no value for document.file_path" in findings["statement insert_document"]
    assert findings["statement delete_documents"].endswith(
        f"does not exist. Correct it at {tmp_path}/own.sql:6."
    )


def test_the_manuals_replacement_is_used(stack, tmp_path, doctor):
    (tmp_path / "own.sql").write_text((ROOT / "docs/orcha.md").read_text().split("```sql")[1].split("```")[0])
    with stack.open(tmp_path, {"sql": "own.sql"}) as pipeline:
        result_of(submit_sample(pipeline)[1])
        assert stack.sql("SELECT uploaded_by FROM ingestion")[0]["uploaded_by"].endswith("01")
    assert not failures(doctor())


def test_a_read_only_pipeline_needs_neither_queues_nor_writing_statements(stack, tmp_path, doctor):
    stack.write_manifest(tmp_path, writable=False, **{"ingestion-queue": "other"})
    findings = doctor()
    assert not failures(findings)
    assert "statement find_invoices" in findings
    assert "statement create_tenant" not in findings


@pytest.mark.parametrize(
    ("pipeline", "failed"),
    [
        ({"kind": "function", "call": "json:loads"}, set()),
        ({"kind": "function", "call": "json:nothing"}, {"pipeline"}),
        ({"kind": "command", "run": ["./tool", "{pdf}"]}, set()),
        ({"kind": "command", "run": ["tool", "{pdf}"]}, {"command"}),
        ({"kind": "orcha", "database": "${NOT_SET}", "bucket": "b"}, {"pipeline"}),
        ({"kind": "unheard-of"}, {"manifest"}),
    ],
)
def test_other_kinds(tmp_path, doctor, monkeypatch, pipeline, failed):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "tool").touch(0o755)
    (tmp_path / "manifest.yaml").write_text(json.dumps({"pipelines": {"dev": pipeline}, "cases": []}))
    assert failures(doctor()) == failed


def test_the_model_is_asked(stack, tmp_path, doctor, monkeypatch):
    stack.write_manifest(tmp_path)
    with ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        assert doctor()["model"].startswith("ok: test-model answers")
        server.script.append(Reply(status=401))
        assert failures(doctor()) == {"model"}


def use_the_older_names(stack):
    """The adapter's user sees only the renamed tables. The worker goes on through views."""
    old = {"organization": "tenant", "tenant": "legal_entity"}
    steps = ["CREATE SCHEMA old"]
    for table in TABLES:
        steps += [f"ALTER TABLE {table} SET SCHEMA old", f"CREATE VIEW {table} AS SELECT * FROM old.{table}"]
    steps += [f"ALTER TABLE old.{table} RENAME tenant_id TO legal_entity_id" for table in TABLES[2:6]]
    steps += [f"ALTER TABLE old.{table} RENAME TO {old[table]}" for table in reversed(old)]
    steps += [
        "ALTER TABLE old.legal_entity RENAME organization_id TO tenant_id",
        "CREATE ROLE older LOGIN",
        "ALTER ROLE older SET search_path = old",
        "GRANT USAGE ON SCHEMA old TO older",
        "GRANT ALL ON ALL TABLES IN SCHEMA old TO older",
    ]
    stack.sql("; ".join(steps))
    return stack.settings | {"database": f"{stack.settings['database']} user=older"}


def test_a_database_with_legal_entities_is_adapted_through_sql_alone(tmp_path, doctor, cli):
    with running_stack() as stack:
        settings = use_the_older_names(stack)
        copy_suite(tmp_path, settings)
        replaced = {
            f"statement {name}" for name, s in load_statements(replacements=EXAMPLE).items() if s.replaced
        }
        assert failures(doctor()) == replaced

        copy_suite(tmp_path, settings | {"sql": str(EXAMPLE)})
        assert not failures(doctor())
        command = [sys.executable, "-m", "pytest", "manifest.yaml"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert f"{len(MANIFEST['cases']) + len(MANIFEST['match-groups'])} passed" in run.stdout, run.stdout
        assert stack.contents() == {}
