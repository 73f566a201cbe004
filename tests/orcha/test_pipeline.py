import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.samples import golden
from support.services import eventually, result_of, sample_suite, submit_sample

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.history import History
from pytest_orcha_golden.pipeline.protocols import Document, Matching, Tenancy
from pytest_orcha_golden.suite.master_data import Account, CostCenter, MasterData
from pytest_orcha_golden.suite.model import Tenant

ORDER_AND_DECOY = ("inv-004-with-po", "po-001-purchase-order", "po-002-decoy-order")


def test_a_document_goes_through_and_its_tenant_takes_everything_along(stack, pipeline):
    assert all(isinstance(pipeline, capability) for capability in (Tenancy, Matching, History))
    stack.behave(commit_sha="c0ffee")
    tenant, job = submit_sample(pipeline)
    output = result_of(job)
    assert (output.data, output.commit_sha) == (golden("inv-001-standard"), "c0ffee")
    assert stack.keys() == [f"documents/{output.document_id}.pdf"]
    assert stack.sql("SELECT name, vat_id FROM tenant") == [{"name": tenant.name, "vat_id": tenant.vat_id}]
    pipeline.drop_tenant(tenant)
    assert stack.contents() == {}


def test_one_purpose_gets_many_tenants_whatever_text_it_is(stack, pipeline):
    name = "O'Neil %s; DROP TABLE tenant --"
    for _ in range(2):
        pipeline.create_tenant(Tenant(name=name), "März/50% \0\udc80'" + "x" * 500)
    assert [row["name"] for row in stack.sql("SELECT name FROM tenant")] == [name, name]
    for row in stack.sql("SELECT name FROM organization"):
        assert row["name"].startswith("correctness-test-März-50-x")
        assert pipeline.backend.context.run_id in row["name"]


def test_seeding_replaces_and_uses_orchas_keys(stack, pipeline):
    tenant = pipeline.create_tenant(Tenant(), "case")
    pipeline.seed(tenant, MasterData((Account("1"),), (CostCenter("9"),)))
    pipeline.seed(tenant, MasterData((Account("0400", "Möbel", "", "AV"),), (CostCenter("10", "IT"),)))
    assert stack.sql("SELECT data FROM gl_accounts_dataset WHERE is_active") == [
        {"data": [{"number": "0400", "name": "Möbel", "description": "", "balance-position": "AV"}]}
    ]
    assert stack.sql("SELECT data FROM cost_center_dataset WHERE position IS NOT NULL") == [
        {"data": [{"Cost Center Num": "10", "Cost Center": "IT", "Description": ""}]}
    ]


def test_a_users_tenant_is_neither_seeded_nor_dropped(stack, tmp_path):
    theirs = Tenant(id=stack.add_tenant(master_data=MasterData((Account("4711"),))))
    stack.add_ingestion(stack.add_document(theirs.id, b"theirs"), {"total": 1})
    before = stack.contents()
    with stack.open(tmp_path) as pipeline:
        pipeline.seed(theirs, MasterData((Account("1"),)))
        result_of(submit_sample(pipeline, tenant=theirs)[1])
        pipeline.drop_tenant(theirs)
    assert stack.contents() == before


def test_a_tenant_needs_an_id(pipeline):
    with pytest.raises(PipelineError, match="Orcha needs a UUID"):
        submit_sample(pipeline, tenant=Tenant())


def test_a_failed_ingestion_gives_orchas_error(pipeline, tmp_path):
    (broken := tmp_path / "broken.PDF").write_bytes(b"%PDF-1.4 and no more")
    job = pipeline.submit(Document(broken), pipeline.create_tenant(Tenant(), "broken"))
    with pytest.raises(PipelineError, match=f"ingestion {job.ids[0]} failed: The PDF is damaged"):
        result_of(job)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM ingestion", "is gone"),
        ("UPDATE ingestion SET status = 'completed'", "without structured"),
    ],
)
def test_a_job_names_its_status_and_never_waits_for_nothing(stack, pipeline, change, message):
    stack.behave(faults=["hang"])
    _, job = submit_sample(pipeline)
    eventually(lambda: job.status() == f"ingestion {job.ids[0]} is in-progress")
    stack.sql(change)
    with pytest.raises(PipelineError, match=message):
        result_of(job)


def ingested_together(pipeline):
    tenant = pipeline.create_tenant(sample_suite().tenant, "group")
    jobs = [submit_sample(pipeline, case_id, tenant)[1] for case_id in ORDER_AND_DECOY]
    return tenant, [result_of(job).document_id for job in jobs]


def test_matching_finds_the_order_and_not_the_decoy(pipeline):
    tenant, ids = ingested_together(pipeline)
    (edge,) = result_of(pipeline.match(ids, tenant))
    assert {edge.a, edge.b} == set(ids[:2])
    assert edge.score >= 0.7


def test_edges_wait_for_every_document_even_if_orcha_matched_it_before(stack, pipeline):
    tenant, ids = ingested_together(pipeline)
    stack.sql("UPDATE document SET matching_status = 'completed'")
    stack.behave(latency=3600)
    job = pipeline.match(ids, tenant)
    eventually(lambda: job.status().count("in-progress") == 3)
    stack.sql("UPDATE document SET matching_status = 'completed' WHERE id <> %s", ids[2])
    eventually(lambda: job.status().count("completed") == 2)
    assert job.poll() is None
    stack.sql("UPDATE document SET matching_status = 'failed' WHERE id = %s", ids[2])
    with pytest.raises(PipelineError, match=f"matching of document {ids[2]} failed"):
        result_of(job)


def test_a_users_document_is_not_matched(stack, pipeline):
    tenant_id = stack.add_tenant()
    with pytest.raises(PipelineError, match="not submitted by this run"):
        pipeline.match([stack.add_document(tenant_id, b"theirs")], Tenant(id=tenant_id))


def test_all_jobs_share_one_query_and_a_handful_of_connections(stack, relays, tmp_path):
    database, _, settings = relays
    stack.behave(faults=["hang"])
    with stack.open(tmp_path, settings) as pipeline, ThreadPoolExecutor(40) as threads:
        jobs = list(threads.map(lambda _: submit_sample(pipeline)[1], range(40)))
        eventually(lambda: all("in-progress" in job.status() for job in jobs))
        database.sent.clear()
        eventually(lambda: database.sent.count(b"COMMIT") >= 2)
        one_round = bytes(database.sent).split(b"COMMIT")[1]
        assert one_round.count(b"SELECT") == 1
        assert all(job.ids[0].encode() in one_round for job in jobs)
        assert database.connections <= 5


def test_closing_amid_submits_leaves_nothing(stack, tmp_path):
    stack.behave(faults=["hang"])
    jobs, errors = [], []

    def submit_until_closed():
        try:
            while True:
                jobs.append(submit_sample(pipeline)[1])
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=submit_until_closed) for _ in range(100)]
    with stack.open(tmp_path) as pipeline:
        for thread in threads:
            thread.start()
        eventually(lambda: len(jobs) >= 10)
    for thread in threads:
        thread.join()
    eventually(lambda: not list(tmp_path.glob(".orcha-golden/journal/*")))
    assert stack.contents() == {}
    assert {str(error) for error in errors} == {"The pipeline has been closed, as its run is over."}
    with pytest.raises(PipelineUnavailableError, match="closed"):
        jobs[0].poll()


def test_an_upload_that_lands_after_closing_is_removed_too(stack, relays, tmp_path):
    _, aws, settings = relays
    held, release = threading.Event(), threading.Event()
    aws.on_send = lambda data: data.startswith(b"PUT") and (held.set(), release.wait())
    with ThreadPoolExecutor() as threads:
        with stack.open(tmp_path, settings) as pipeline:
            late = threads.submit(submit_sample, pipeline)
            held.wait()
        assert stack.contents() == {}
        release.set()
    assert isinstance(late.exception(), PipelineUnavailableError)
    eventually(lambda: not list(tmp_path.glob(".orcha-golden/journal/*")))
    assert stack.contents() == {}


def test_two_runs_at_once_do_not_disturb_each_other(stack, tmp_path):
    with stack.open(tmp_path) as first:
        stack.behave(faults=["hang"])
        _, waiting = submit_sample(first)
        eventually(lambda: stack.sql("SELECT claimed FROM ingestion") == [{"claimed": True}])
        before = stack.contents()
        stack.behave()
        with stack.open(tmp_path) as second:
            assert result_of(submit_sample(second)[1]).data == golden("inv-001-standard")
        assert stack.contents() == before
        stack.sql("UPDATE ingestion SET status = 'completed', structured_data = '[1]'")
        assert result_of(waiting).data == [1]
    assert stack.contents() == {}


def test_a_worker_removes_its_own_and_the_controller_all_that_is_not_kept(stack, tmp_path):
    def tenants():
        return {row["id"] for row in stack.sql("SELECT id FROM tenant")}

    with stack.open(tmp_path, run_id="run") as controller:
        plain, kept, dropped = (controller.create_tenant(Tenant(), "case") for _ in range(3))
        with stack.open(tmp_path, run_id="run") as worker:
            submit_sample(worker)
            worker.keep_tenant(kept)
            worker.drop_tenant(dropped)
        assert tenants() == {plain.id, kept.id}
    assert (tenants(), stack.keys()) == ({kept.id}, [])


def test_a_fifo_queue_gets_each_message_in_a_group_of_its_own(stack, tmp_path):
    url = stack.aws.sqs.create_queue(QueueName="in.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    with stack.open(tmp_path, {"ingestion-queue": url}) as pipeline:
        ids = {submit_sample(pipeline)[1].ids[0] for _ in range(2)}
    messages = stack.aws.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, AttributeNames=["All"])
    assert {(m["Body"], m["Attributes"]["MessageGroupId"]) for m in messages["Messages"]} == {
        (i, i) for i in ids
    }


def test_files_are_deleted_a_thousand_at_a_time(stack):
    sizes = []

    def note_size(params, **_):
        sizes.append(len(params["Delete"]["Objects"]))

    stack.aws.upload("documents/2000", b"last")
    stack.aws.s3.meta.events.register("provide-client-params.s3.DeleteObjects", note_size)
    stack.aws.delete([f"documents/{number}" for number in range(2001)])
    stack.aws.s3.meta.events.unregister("provide-client-params.s3.DeleteObjects", note_size)
    assert (sizes, stack.keys()) == ([1000, 1000, 1], [])


def test_a_file_that_the_bucket_keeps_is_reported_and_cleaned_later(stack, tmp_path, cli):
    s3 = stack.aws.s3
    deny = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:DeleteObject",
        "Resource": "arn:aws:s3:::orcha*/*",
    }
    with (
        pytest.raises(PipelineError, match=r"kept 1 of 1 files.*orcha-golden clean"),
        stack.open(tmp_path) as pipeline,
    ):
        result_of(submit_sample(pipeline)[1])
        s3.put_bucket_policy(Bucket=stack.bucket, Policy=json.dumps({"Statement": [deny]}))
    s3.delete_bucket_policy(Bucket=stack.bucket)
    assert (cli("clean")[0], stack.contents()) == (0, {})
