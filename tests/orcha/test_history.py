import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support.samples import pdf
from support.services import result_of, submit_sample

from pytest_orcha_golden.errors import PipelineError
from pytest_orcha_golden.pipeline.history import Selection
from pytest_orcha_golden.suite.master_data import Account, BusinessPartner, CostCenter, MasterData

ANNA, BERT, INBOX = (str(uuid.UUID(int=number)) for number in (1, 2, 3))
MASTER_DATA = MasterData(
    (Account("6815", "Büro"), Account("0650")), (CostCenter("10"),), (BusinessPartner("A"),)
)


def day(number):
    return datetime(2026, 1, number, tzinfo=UTC)


def invoice(stack, tenant_id, supplier="Müller GmbH", number="R-1", on=1, commit="abc123", **details):
    document_id = stack.add_document(tenant_id, pdf("inv-001-standard"), **details)
    data = {"invoice-number": number, "issuer": {"name": supplier}, "total": 1.1}
    stack.add_ingestion(document_id, data, commit_sha=commit, created_at=day(on), uploaded_by=ANNA)
    return document_id


def test_selection_takes_text_literally(stack, pipeline):
    tenant_id = stack.add_tenant()
    old = invoice(stack, tenant_id)
    odd = invoice(stack, tenant_id, "100%_Bio \\ KG", on=2, commit="abd456")
    contract = invoice(stack, tenant_id, "Straßenbau", on=3, type="contract", filename="Vertrag.png")
    never_ingested = stack.add_document(tenant_id, b"new")
    result_of(submit_sample(pipeline)[1])

    def selected(**conditions):
        return [document.id for document in pipeline.select_documents(Selection(**conditions))]

    assert selected() == [contract, odd, old]
    assert selected(commit="ABC") == [contract, old]
    assert selected(commit="ab_") == selected(commit="%") == selected(commit="bc1") == []
    assert selected(type="invoice", limit=1) == selected(supplier="%_") == selected(supplier="\\") == [odd]
    assert selected(since=day(2)) == [contract, odd]
    assert selected(supplier="MÜLLER", limit=1) == [old]
    assert selected(supplier="strassenbau") == [contract]
    assert selected(ids=(never_ingested.upper(), old, "no uuid")) == [old, never_ingested]
    assert selected(ids=("no uuid",)) == []
    (found,) = pipeline.select_documents(Selection(type="contract"))
    assert (found.filename, found.suffix, pipeline.download(found)) == (
        "Vertrag.png",
        ".png",
        pdf("inv-001-standard"),
    )
    assert [tenant.id for tenant in pipeline.tenants()] == [tenant_id]


def test_our_reingestion_is_known_from_the_database_alone(stack, tmp_path):
    document_id = invoice(stack, stack.add_tenant())
    stack.add_ingestion(document_id, status="failed")
    stack.behave(commit_sha="new999")
    with stack.open(tmp_path / "one") as pipeline:
        assert result_of(pipeline.requeue(document_id)).commit_sha == "new999"
    with stack.open(tmp_path / "another") as pipeline:
        assert [(i.commit_sha, i.ours) for i in pipeline.ingestions(document_id)] == [
            ("new999", True),
            ("abc123", False),
        ]
        assert pipeline.select_documents(Selection(commit="new")) == []
        assert len(pipeline.select_documents(Selection(commit="abc"))) == 1
    assert (len(stack.contents()["ingestion"]), len(stack.keys())) == (3, 1)


@pytest.mark.parametrize(
    ("earlier", "carried"),
    [
        ([(ANNA, None), (BERT, None), (None, INBOX)], (BERT, None)),
        ([(None, INBOX), (None, None)], (None, INBOX)),
    ],
)
def test_a_requeue_carries_the_uploader_or_else_the_source(stack, pipeline, earlier, carried):
    document_id = stack.add_document(stack.add_tenant(), pdf("inv-001-standard"))
    for number, (user, inbox) in enumerate(earlier, 1):
        stack.add_ingestion(
            document_id, status="failed", created_at=day(number), uploaded_by=user, doc_source_id=inbox
        )
    result_of(pipeline.requeue(document_id))
    (ours,) = pipeline.ingestions(document_id)
    assert (ours.uploaded_by, ours.doc_source_id) == carried


def test_requeues_wait_for_the_ingestion_in_progress(stack, pipeline):
    document_id = invoice(stack, stack.add_tenant())
    stack.behave(faults=["hang"])
    with ThreadPoolExecutor(8) as threads:
        jobs = list(threads.map(pipeline.requeue, [document_id] * 8))
    finish = "UPDATE ingestion SET status = 'completed', structured_data = '[7]' WHERE status = 'in-progress'"
    assert len(stack.sql(f"{finish} RETURNING id")) == 1
    assert [result_of(job).data for job in jobs] == [[7]] * 8


def test_an_unknown_document_cannot_be_requeued(pipeline):
    with pytest.raises(PipelineError, match=f"has no document {ANNA}"):
        pipeline.requeue(ANNA)


def test_invoices_are_found_by_their_latest_number(stack, pipeline):
    one, two = stack.add_tenant(), stack.add_tenant()
    twins = {(invoice(stack, tenant_id, number=" RÜ-1 "), tenant_id) for tenant_id in (one, two)}
    invoice(stack, one, number="RÜ-1", type="contract")
    stack.add_ingestion(invoice(stack, one, number="RÜ-1"), {"invoice-number": "corrected"})
    throwaway = result_of(submit_sample(pipeline)[1]).data["invoice-number"]
    found = pipeline.find_invoices(["rü-1", "%", 'a"b,{c}', throwaway])
    assert {(item.document_id, item.tenant_id) for item in found} == twins
    assert [item.data["total"] for item in found] == [1.1, 1.1]


def copy(stack, source, folder, *document_ids):
    with (
        source.open(folder, read_only=True) as there,
        stack.open(folder) as here,
        ThreadPoolExecutor() as threads,
    ):
        return list(threads.map(lambda document_id: here.copy_document(there, document_id), document_ids))


def test_copies_are_faithful_and_clean_removes_exactly_them(stack, source, tmp_path, cli):
    tenant_id = source.add_tenant(master_data=MASTER_DATA)
    source.sql("UPDATE cost_center_dataset SET data = jsonb_set(data, '{0,Employee}', '\"Anna\"')")
    ids = [invoice(source, tenant_id) for _ in range(4)]
    source.add_ingestion(ids[0], status="failed")
    invoice(stack, stack.add_tenant())
    theirs, ours = source.contents(), stack.contents()

    assert [document.id for document in copy(stack, source, tmp_path, *ids[:3])] == ids[:3]
    copy(stack, source, tmp_path, *ids[2:])
    for query in (
        "SELECT * FROM document WHERE tenant_id = %s ORDER BY id",
        "SELECT name, country FROM tenant WHERE id = %s",
        "SELECT data FROM gl_accounts_dataset WHERE tenant_id = %s",
        "SELECT data FROM cost_center_dataset WHERE tenant_id = %s",
        "SELECT data FROM business_partner_dataset WHERE tenant_id = %s",
        "SELECT i.* FROM ingestion i JOIN document d ON d.id = document_id "
        "WHERE tenant_id = %s AND status = 'completed' ORDER BY i.id",
    ):
        assert stack.sql(query, tenant_id) == source.sql(query, tenant_id) != []
    with stack.open(tmp_path) as pipeline:
        assert result_of(pipeline.requeue(ids[0])).data["document-type"] == "invoice"

    assert "fetched; pass --fetched" in cli("clean", "--kept")[1]
    assert len(stack.keys()) == 5
    cli("clean", "--fetched")
    assert (source.contents(), stack.contents()) == (theirs, ours)


def test_cleaning_copies_spares_what_a_user_has_put_beside_them(stack, source, tmp_path, cli):
    tenant_id = source.add_tenant()
    document_id = invoice(source, tenant_id)
    key = f"documents/{document_id}.pdf"
    stack.aws.upload(key, b"was here before")
    copy(stack, source, tmp_path, document_id)
    own = invoice(stack, tenant_id)
    assert "it holds other documents" in cli("clean", "--fetched")[1]
    assert stack.sql("SELECT id FROM document") == [{"id": own}]
    assert stack.aws.download(key) == b"was here before"


def test_a_refused_copy_leaves_no_claim_on_its_id(stack, source, tmp_path, cli):
    document_id = invoice(source, source.add_tenant())
    (tmp_path / "own.sql").write_text("-- name: copy_ingestion\nINSERT INTO nowhere VALUES (1);")
    with source.open(tmp_path, read_only=True) as there, stack.open(tmp_path, {"sql": "own.sql"}) as here:
        with pytest.raises(PipelineError, match="Statement copy_ingestion failed"):
            here.copy_document(there, document_id)
        with pytest.raises(PipelineError, match=f"source has no document {ANNA}"):
            here.copy_document(there, ANNA)
    assert stack.keys() == []
    copy(stack, source, tmp_path / "another checkout", document_id)
    cli("clean", "--fetched")
    assert stack.sql("SELECT id FROM document") == [{"id": document_id}]
