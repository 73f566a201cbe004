import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support.samples import ROOT
from support.services import result_of, submit_sample

from pytest_orcha_golden.errors import PipelineUnavailableError

RUN = """
import sys
from pathlib import Path
from support.services import open_manifest, result_of, submit_sample

with open_manifest(Path(sys.argv[1]), run_id=sys.argv[2]) as pipeline:
    for _ in range(2):
        result_of(submit_sample(pipeline)[1])
    print("submitted", flush=True)
    sys.stdin.read()
"""


@contextmanager
def run_in_a_process(manifest, run_id):
    command = [sys.executable, "-c", RUN, manifest, run_id]
    with subprocess.Popen(
        command, cwd=ROOT / "tests", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"submitted\n"
        yield process


def test_clean_removes_what_a_killed_run_left_and_nothing_else(stack, source, tmp_path, cli):
    stack.add_ingestion(stack.add_document(stack.add_tenant("correctness-test-lookalike"), b"theirs"), {})
    with stack.open(tmp_path / "other") as other_checkout, stack.open(tmp_path, run_id="live") as live:
        for pipeline in (other_checkout, live):
            result_of(submit_sample(pipeline)[1])
        others = stack.contents()
        with run_in_a_process(tmp_path / "manifest.yaml", "killed") as process:
            process.kill()
        with (tmp_path / ".orcha-golden/journal/killed.0.jsonl").open("ab") as journal:
            journal.write(b'\n{"type":"made","kind":"ten')
        everything = stack.contents()

        source.write_manifest(tmp_path)
        assert "Left 2 tenants and 2 documents of run killed: it is in pipeline 'dev'" in cli("clean")[1]
        stack.write_manifest(tmp_path)
        assert "Would remove 2 tenants and 2 documents of run killed." in cli("clean", "--dry-run")[1]
        assert stack.contents() == everything != others

        assert cli("clean", "--kept", "--fetched") == (
            0,
            "Left 1 tenant and 1 document of run live: its run is still going.\n"
            "Removed 2 tenants and 2 documents of run killed.\n",
        )
        assert stack.contents() == others
    assert cli("clean") == (0, "Nothing to remove from pipeline 'dev'.\n")
    assert list(tmp_path.glob(".orcha-golden/journal/*")) == []


def test_a_run_removes_what_its_crashed_worker_left(stack, tmp_path):
    with stack.open(tmp_path, run_id="run"):
        with run_in_a_process(tmp_path / "manifest.yaml", "run") as worker:
            worker.kill()
        assert len(stack.keys()) == 2
    assert stack.contents() == {}
    assert list(tmp_path.glob(".orcha-golden/journal/*")) == []


def test_a_kept_tenant_goes_only_with_kept(stack, tmp_path, cli):
    with stack.open(tmp_path) as pipeline:
        submit_sample(pipeline)
        tenant, job = submit_sample(pipeline)
        document_id = result_of(job).document_id
        pipeline.keep_tenant(tenant)
    report = json.loads(cli("clean", "--fetched", "--json")[1])
    assert (report["removed"], [item["id"] for item in report["remaining"]]) == ([], [tenant.id, document_id])
    assert (stack.sql("SELECT id FROM tenant"), len(stack.keys())) == ([{"id": tenant.id}], 1)
    assert (cli("clean", "--kept")[0], stack.contents()) == (0, {})


def test_clean_does_not_guess_at_a_journal_of_another_version(stack, tmp_path, cli):
    with stack.open(tmp_path) as pipeline:
        pipeline.keep_tenant(submit_sample(pipeline)[0])
    (journal,) = tmp_path.glob(".orcha-golden/journal/*.jsonl")
    journal.write_text(journal.read_text().replace('"version":1', '"version":2'))
    status, output = cli("clean", "--kept")
    assert (status, len(stack.keys())) == (2, 1)
    assert "another version" in output


def test_nothing_is_created_without_a_journal(stack, tmp_path):
    (tmp_path / ".orcha-golden").write_text("a file in the folder's place")
    with pytest.raises(PipelineUnavailableError, match="Cannot write"), stack.open(tmp_path):
        pass


def test_clean_points_to_the_pipeline_that_can_have_leftovers(stack, tmp_path, cli):
    pipelines = {"play": {"kind": "sandbox"}, "dev": stack.settings}
    (tmp_path / "manifest.yaml").write_text(json.dumps({"pipelines": pipelines, "cases": []}))
    assert "pass --pipeline dev" in cli("clean")[1]
