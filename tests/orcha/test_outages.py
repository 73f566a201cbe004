import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.relay import closed_port
from support.samples import golden
from support.services import eventually, result_of, submit_sample

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError
from pytest_orcha_golden.orcha import backend
from pytest_orcha_golden.sandbox.postgres import USER, socket_folder
from pytest_orcha_golden.suite.model import Tenant


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("database", "postgresql://127.0.0.1:{port}/orcha", "Check that PostgreSQL is running"),
        ("endpoint", "http://127.0.0.1:{port}", r"Check that http://127.0.0.1:\d+ is running"),
        ("bucket", "other", "There is no bucket other"),
        ("bucket", "not a name", "Invalid bucket name"),
        ("ingestion-queue", "other", "There is no queue other in region us-east-1"),
        ("profile", "not-there", r"profile \(not-there\) could not be found"),
    ],
)
def test_opening_gives_one_clear_message(stack, tmp_path, dead_port, key, value, message):
    with (
        pytest.raises(PipelineUnavailableError, match=message),
        stack.open(tmp_path, {key: value.format(port=dead_port)}),
    ):
        pass
    assert not (tmp_path / ".orcha-golden").exists()


def test_opening_gives_up_on_a_service_that_never_answers(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(backend, "_OPENING_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"endpoint": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        with pytest.raises(PipelineUnavailableError, match="gave no answer"), stack.open(tmp_path, settings):
            pass


def test_polling_rides_out_an_outage_of_both_services(stack, relays, tmp_path):
    database, aws, settings = relays
    stack.behave(faults=["hang"])
    with stack.open(tmp_path, settings) as pipeline:
        _, job = submit_sample(pipeline)
        database.go_down(), aws.go_down()
        stack.sql("UPDATE ingestion SET status = 'completed', structured_data = '[1]'")
        eventually(lambda: database.refused >= 3)
        assert job.poll() is None
        database.come_back(), aws.come_back()
        assert result_of(job).data == [1]
    assert stack.contents() == {}


@pytest.mark.parametrize("service", [0, 1], ids=["database", "aws"])
def test_submitting_rides_out_an_outage(stack, relays, tmp_path, service):
    relay = relays[service]
    with stack.open(tmp_path, relays[2]) as pipeline, ThreadPoolExecutor() as threads:
        relay.go_down()
        submitted = threads.submit(submit_sample, pipeline)
        eventually(lambda: relay.refused >= 3)
        relay.come_back()
        assert result_of(submitted.result()[1]).data == golden("inv-001-standard")
        assert len(stack.contents()["ingestion"]) == 1


def test_connections_that_the_server_ends_are_replaced(stack, pipeline):
    result_of(submit_sample(pipeline)[1])
    ours = "application_name = 'orcha-golden'"
    assert stack.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {ours}")
    assert result_of(submit_sample(pipeline)[1]).data == golden("inv-001-standard")


@pytest.mark.parametrize("name", ["create_tenant", "insert_ingestion"])
def test_a_statement_that_does_not_fit_stops_the_run_and_leaves_nothing(stack, tmp_path, name):
    (tmp_path / "own.sql").write_text(f"-- name: {name}\nDELETE FROM nowhere;")
    refusal = pytest.raises(PipelineUnavailableError, match=f"Statement {name} failed")
    with stack.open(tmp_path, {"sql": "own.sql"}) as pipeline, refusal:
        submit_sample(pipeline)
    assert (stack.contents(), list(tmp_path.glob(".orcha-golden/journal/*"))) == ({}, [])


def test_a_commit_whose_answer_is_lost_counts_once(stack, relays, tmp_path):
    database, _, settings = relays
    with stack.open(tmp_path, settings) as pipeline:
        losses = [True]
        database.loses_answer = lambda data: b"COMMIT" in data and losses and losses.pop()
        tenant = pipeline.create_tenant(Tenant(), "case")
        assert (losses, stack.sql("SELECT id FROM tenant")) == ([], [{"id": tenant.id}])


def test_a_lasting_outage_fails_the_jobs_and_leaves_the_rest_to_clean(
    stack, relays, tmp_path, monkeypatch, cli
):
    database, _, settings = relays
    monkeypatch.setitem(backend.Backend.__init__.__kwdefaults__, "outage_seconds", 0.2)
    stack.behave(faults=["hang"])
    advice = pytest.raises(PipelineError, match="Then run: orcha-golden clean --pipeline dev")
    with advice, stack.open(tmp_path, settings) as pipeline:
        _, job = submit_sample(pipeline)
        database.go_down()
        with pytest.raises(
            PipelineUnavailableError, match=f"Cannot use the database.*ingestion {job.ids[0]}"
        ):
            result_of(job)
    database.come_back()
    assert stack.contents()
    assert (cli("clean")[0], stack.contents()) == (0, {})


def test_a_requeue_whose_message_is_refused_blocks_no_later_one(stack, tmp_path):
    document_id = stack.add_document(stack.add_tenant(), b"theirs")
    before = stack.contents()
    url = stack.aws.sqs.create_queue(QueueName="brief")["QueueUrl"]
    with stack.open(tmp_path, {"ingestion-queue": "brief"}) as pipeline:
        stack.aws.sqs.delete_queue(QueueUrl=url)
        with pytest.raises(PipelineError, match="no queue brief"):
            pipeline.requeue(document_id)
    assert stack.contents() == before


@pytest.fixture
def pgbouncer(stack):
    """In transaction mode, with one server connection for all clients."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    folder = socket_folder(Path(stack.address.folder))
    with closed_port() as unused:
        port = unused.getsockname()[1]
    (config := folder / "pgbouncer.ini").write_text(
        f"[databases]\npooled = host={folder} dbname=postgres user={USER}\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {port}\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    config.chmod(0o644)
    with subprocess.Popen([program, "-q", config], user=folder.stat().st_uid) as process:
        try:
            eventually((folder / f".s.PGSQL.{port}").exists)
            yield {"database": f"host={folder} port={port} user={USER} dbname=pooled"}
        finally:
            process.kill()


def test_a_reader_and_a_writer_share_one_connection_behind_pgbouncer(stack, pgbouncer, tmp_path):
    with stack.open(tmp_path, pgbouncer, read_only=True) as reader, stack.open(tmp_path, pgbouncer) as writer:
        for _ in range(8):  # psycopg would prepare a statement on its sixth use
            assert reader.tenants() == writer.tenants() == []
        with ThreadPoolExecutor(12) as threads:
            outputs = list(threads.map(lambda _: result_of(submit_sample(writer)[1]).data, range(12)))
    assert outputs == [golden("inv-001-standard")] * 12
    assert stack.contents() == {}
