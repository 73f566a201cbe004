"""The read-only rule, credentials and passwords. Remote hosts are only ever judged, never contacted."""

import hashlib
import json
import os

import pytest
from support.services import submit_sample

from pytest_orcha_golden.errors import InputError, PipelineError, PipelineUnavailableError
from pytest_orcha_golden.orcha.access import why_read_only
from pytest_orcha_golden.orcha.aws import Aws
from pytest_orcha_golden.orcha.waiting import Patience
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Tenant
from pytest_orcha_golden.suite.spec import OrchaSettings

PASSWORD = "Geheim-4711"


def settings(database="postgresql://localhost/orcha", endpoint="http://127.0.0.1:4566", **more):
    return OrchaSettings(kind="orcha", database=database, bucket="b", endpoint=endpoint, **more)


@pytest.fixture(autouse=True)
def _no_libpq_variables(monkeypatch):
    for name in ("PGHOST", "PGHOSTADDR", "PGSERVICE"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("database", "variables", "local"),
    [
        ("postgresql://me@LOCALHOST:5432/orcha", {}, True),
        ("postgresql://[::1],127.0.0.2/orcha", {}, True),
        ("postgresql:///orcha", {}, True),
        ("postgresql://%2Fvar%2Frun/orcha", {}, True),
        ("host=db.invalid hostaddr=127.0.0.1", {}, True),
        ("host=localhost", {"PGHOST": "db.invalid"}, True),
        ("postgresql://db.invalid/orcha", {}, False),
        ("postgresql://localhost.invalid/orcha", {}, False),
        ("postgresql://localhost,db.invalid/orcha", {}, False),
        ("postgresql://localhost/orcha?host=db.invalid", {}, False),
        ("postgresql://localhost/orcha?hostaddr=192.0.2.1", {}, False),
        ("host=/tmp,localhost hostaddr=,192.0.2.1", {}, False),
        ("dbname=orcha", {"PGHOST": "db.invalid"}, False),
        ("host=localhost", {"PGHOSTADDR": "192.0.2.1"}, False),
        ("service=prod", {}, False),
        ("host=localhost", {"PGSERVICE": "prod"}, False),
    ],
)
def test_every_host_that_libpq_might_use_counts(monkeypatch, database, variables, local):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (why_read_only(settings(database)) is None) == local
    assert why_read_only(settings(database, writable=True)) is None


@pytest.mark.parametrize("endpoint", [None, "https://s3.invalid", "http://localhost@s3.invalid:4566"])
def test_an_endpoint_elsewhere_makes_it_read_only(endpoint):
    assert "writable: true" in why_read_only(settings(endpoint=endpoint))


@pytest.mark.parametrize("endpoint", ["", "localhost:4566", "http://[::1", "http://localhost:port"])
def test_an_endpoint_must_be_a_url(endpoint):
    with pytest.raises(InputError, match="not a URL"):
        why_read_only(settings(endpoint=endpoint))


def test_a_read_only_pipeline_is_refused_before_it_is_contacted(stack, relays, tmp_path):
    database, aws, through = relays
    refusal = pytest.raises(PipelineUnavailableError, match="'dev' is read-only: it says `writable: false`")
    with refusal, stack.open(tmp_path, through | {"writable": False}):
        pass
    assert (database.connections, aws.connections) == (0, 0)


def test_opened_for_reading_nothing_can_change(stack, tmp_path):
    tenant = Tenant(id=stack.add_tenant())
    document_id = stack.add_document(tenant.id, b"theirs")
    before = stack.contents()
    with stack.open(tmp_path, read_only=True) as pipeline:
        assert [found.id for found in pipeline.tenants()] == [tenant.id]
        for change in (
            lambda: pipeline.create_tenant(Tenant(), "case"),
            lambda: pipeline.seed(tenant, MasterData()),
            lambda: pipeline.drop_tenant(tenant),
            lambda: submit_sample(pipeline, tenant=tenant),
            lambda: pipeline.match([document_id], tenant),
            lambda: pipeline.requeue(document_id),
            lambda: pipeline.copy_document(pipeline, document_id),
        ):
            with pytest.raises(PipelineUnavailableError, match="read-only"):
                change()
    assert stack.contents() == before
    assert not (tmp_path / ".orcha-golden").exists()


def test_the_database_itself_refuses_a_reading_statement_that_writes(stack, tmp_path):
    stack.add_tenant()
    (tmp_path / "own.sql").write_text("-- name: list_tenants\nDELETE FROM tenant RETURNING *;")
    refusal = pytest.raises(PipelineError, match="read-only transaction")
    with stack.open(tmp_path, {"sql": "own.sql"}, read_only=True) as pipeline, refusal:
        pipeline.tenants()
    assert len(stack.contents()["tenant"]) == 1


@pytest.mark.parametrize(
    "database",
    [
        "postgresql://me:{password}@127.0.0.1:{port}/orcha",
        "host=127.0.0.1 port={port} password='{password}'",
        "postgresql://me:x@{password}@127.0.0.1:{port}/orcha",
        "postgresql://localhost:x/{password}@127.0.0.1:{port}/orcha",
        "postgresql://me:%zz{password}@127.0.0.1:{port}/orcha",
        "host=127.0.0.1 port={port} password=x {password}",
    ],
)
def test_no_password_reaches_the_output(stack, tmp_path, cli, dead_port, database):
    stack.write_manifest(tmp_path, database=database.format(password=PASSWORD, port=dead_port))
    for command in ("clean", "doctor"):
        status, output = cli(command)
        assert status != 0
        assert "`database`" in output
        assert PASSWORD not in output


def test_no_password_reaches_the_journal(stack, tmp_path):
    with stack.open(tmp_path, {"database": f"{stack.settings['database']} password={PASSWORD}"}) as pipeline:
        tenant, _ = submit_sample(pipeline)
        (journal,) = tmp_path.glob(".orcha-golden/journal/*.jsonl")
        assert tenant.id in journal.read_text()
        assert PASSWORD not in journal.read_text()


@pytest.mark.parametrize(("profile", "key"), [(None, "test"), ("keyless", "test"), ("minio", "MINIOKEY")])
def test_a_local_endpoint_gets_dummy_keys_or_a_profiles_stored_ones(
    relays, tmp_path, monkeypatch, profile, key
):
    _, aws, through = relays
    (config := tmp_path / "config").write_text(
        "[profile keyless]\n[profile minio]\naws_access_key_id = MINIOKEY\naws_secret_access_key = s\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    monkeypatch.setenv("AWS_PROFILE", "not-there")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "REALKEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the real secret")
    Aws(settings(endpoint=through["endpoint"], profile=profile), Patience()).queue_url("ingestion")
    assert f"Credential={key}/".encode() in aws.sent


def test_a_local_endpoint_from_the_environment_does_not_ask_for_the_machines_keys(
    relays, tmp_path, monkeypatch
):
    _, aws, through = relays
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    # The relay also stands in for the metadata service, so it would see any request for that.
    for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
        monkeypatch.setenv(name, through["endpoint"])
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
    Aws(settings(endpoint=None, region="us-east-1"), Patience()).queue_url("ingestion")
    assert b"Credential=test/" in aws.sent and b"/latest/" not in aws.sent


def test_an_expired_sign_in_names_the_command_that_renews_it(stack, tmp_path, monkeypatch):
    start_url = "https://sso.invalid/start"
    (config := tmp_path / "config").write_text(
        f"[profile orcha-prod]\nsso_start_url = {start_url}\nsso_region = eu-central-1\n"
        "sso_account_id = 1\nsso_role_name = reader\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.address.endpoint)  # also for the SSO service
    monkeypatch.setattr("botocore.credentials.SSOProvider._SSO_TOKEN_CACHE_DIR", str(tmp_path))
    token = {"accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z"}
    (tmp_path / f"{hashlib.sha1(start_url.encode()).hexdigest()}.json").write_text(json.dumps(token))
    refusal = pytest.raises(PipelineUnavailableError, match=r"Run: aws sso login --profile orcha-prod$")
    with refusal, stack.open(tmp_path, {"endpoint": None, "profile": "orcha-prod"}, read_only=True):
        pass
