import json
import os
import signal
import sys
from contextlib import contextmanager

import psutil
import pytest
from support.relay import closed_port
from support.samples import ROOT, golden, pdf
from support.services import eventually, open_manifest, result_of, running_stack, submit_sample

from pytest_orcha_golden.diff import compare
from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.history import Selection
from pytest_orcha_golden.sandbox.behaviour import Behaviour, behaviour_of
from pytest_orcha_golden.suite.spec import SandboxSettings

STANDARD = "inv-001-standard"


@pytest.fixture(scope="module")
def running():
    with running_stack() as stack:
        yield stack


@pytest.fixture
def stack(running):
    running.reset()
    return running


@pytest.fixture
def pipeline(stack, tmp_path):
    with stack.open(tmp_path) as opened:
        yield opened


@contextmanager
def small_sandbox(folder, **context):
    folder.mkdir(exist_ok=True)
    (folder / "Rechnung März.pdf").write_bytes(pdf(STANDARD))
    (folder / "broken.pdf").write_bytes(b"%PDF-")
    files = {"one": "Rechnung März.pdf", "again": "Rechnung März.pdf", "broken": "broken.pdf"}
    cases = [{"id": name, "pdf": file} for name, file in files.items()]
    (folder / "manifest.yaml").write_text(
        json.dumps({"pipelines": {"s": {"kind": "sandbox"}}, "cases": cases})
    )
    with open_manifest(folder / "manifest.yaml", **context) as pipeline:
        yield pipeline


@pytest.mark.parametrize(
    ("behaviour", "verdict"),
    [({}, "identical"), ({"noise": True}, "trivial-only"), ({"faults": ["wrong-account"]}, "material-diff")],
)
def test_noise_and_faults_reach_the_output(stack, pipeline, behaviour, verdict):
    stack.behave(**behaviour)
    output = result_of(submit_sample(pipeline, "inv-008-multi-page")[1])
    assert compare(golden("inv-008-multi-page"), output.data).verdict == verdict


def test_the_fault_fail(stack, pipeline):
    stack.behave(faults=["fail"])
    with pytest.raises(PipelineError, match="fault 'fail' is switched on"):
        result_of(submit_sample(pipeline)[1])


def test_the_fault_no_match(stack, pipeline):
    stack.behave(faults=["no-match"])
    tenant, first = submit_sample(pipeline, "inv-004-with-po")
    ids = [
        result_of(job).document_id
        for job in (first, submit_sample(pipeline, "po-001-purchase-order", tenant)[1])
    ]
    assert result_of(pipeline.match(ids, tenant)) == []


@pytest.mark.parametrize("behaviour", [{"latency": 3600}, {"faults": ["hang"]}])
def test_slow_documents_hold_up_no_other(stack, pipeline, behaviour):
    stack.behave(**behaviour)
    slow = [submit_sample(pipeline)[1] for _ in range(8)]
    eventually(lambda: len(stack.sql("SELECT id FROM ingestion WHERE claimed")) == 8)
    stack.behave()
    assert result_of(submit_sample(pipeline)[1]).data == golden(STANDARD)
    assert [job.poll() for job in slow] == [None] * 8


def test_a_repeated_or_senseless_message_changes_nothing(stack, pipeline):
    _, job = submit_sample(pipeline)
    result_of(job)
    before = stack.sql("SELECT * FROM ingestion")
    stack.behave(faults=["fail"])
    for body in (job.ids[0], "not an id"):
        stack.aws.send("ingestion", body)
    with pytest.raises(PipelineError):
        result_of(submit_sample(pipeline)[1])
    assert stack.sql("SELECT * FROM ingestion WHERE id = %s", job.ids[0]) == before


def test_variables_win_over_the_manifest(monkeypatch):
    settings = SandboxSettings(kind="sandbox", latency=2, noise=True, faults=["hang"])
    assert behaviour_of(settings) == Behaviour(latency=2, noise=True, faults=("hang",))
    for name, value in {"LATENCY": "0.5", "NOISE": "0", "FAULTS": "drop-line, fail,"}.items():
        monkeypatch.setenv(f"ORCHA_SANDBOX_{name}", value)
    assert behaviour_of(settings) == Behaviour(latency=0.5, faults=("drop-line", "fail"))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("LATENCY", "5s", "Give seconds"),
        ("LATENCY", "nan", "Give seconds"),
        ("LATENCY", "-1", "Give seconds"),
        ("NOISE", "loud", "1 or 0"),
        ("FAULTS", "wrong-acount", "Did you mean 'wrong-account'"),
    ],
)
def test_a_wrong_variable_is_refused(tmp_path, monkeypatch, name, value, message):
    monkeypatch.setenv(f"ORCHA_SANDBOX_{name}", value)
    with pytest.raises(PipelineUnavailableError, match=message), small_sandbox(tmp_path):
        pass


def test_a_missing_library_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "moto", None)
    with (
        pytest.raises(PipelineUnavailableError, match=r"pytest-orcha-golden\[sandbox\]"),
        small_sandbox(tmp_path),
    ):
        pass


@pytest.fixture
def settings_for_other_services(monkeypatch):
    """A developer's variables, none of which the sandbox may follow."""
    with closed_port() as unused:
        port = str(unused.getsockname()[1])
        for name in ("AWS_ENDPOINT_URL", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}")
        others = {
            "PGHOSTADDR": "127.0.0.1",
            "PGPORT": port,
            "PGSSLMODE": "require",
            "PGSSLROOTCERT": "system",
            "AWS_PROFILE": "not-there",
        }
        for name, value in (
            others | {"PGOPTIONS": "-c search_path=other", "AWS_REGION": "eu-west-1"}
        ).items():
            monkeypatch.setenv(name, value)
        yield


def test_another_process_joins_and_stops_nothing(settings_for_other_services):
    with open_manifest(ROOT / "manifest.yaml", run_id="run") as controller:
        shared = json.loads(json.dumps(controller.share()))
        with open_manifest(ROOT / "manifest.yaml", run_id="run", shared=shared) as worker:
            assert worker.share() == shared
            assert result_of(submit_sample(worker)[1]).data == golden(STANDARD)
        assert result_of(submit_sample(controller)[1]).data == golden(STANDARD)
    assert not os.path.lexists(shared["folder"])


def test_the_history_is_faultless_and_has_the_same_ids_every_time(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHA_SANDBOX_FAULTS", "wrong-total")
    with small_sandbox(tmp_path / "a", needs_history=True) as pipeline:
        (document,) = pipeline.select_documents(Selection(type="invoice"))
        (baseline,) = pipeline.ingestions(document.id)
        assert (document.filename, baseline.ours, len(baseline.commit_sha)) == (
            "Rechnung März.pdf",
            False,
            40,
        )
        assert baseline.data["total"] == golden(STANDARD)["total"]
        assert result_of(pipeline.requeue(document.id)).data["total"] != baseline.data["total"]
    monkeypatch.setenv("ORCHA_SANDBOX_LATENCY", "3600")
    with small_sandbox(tmp_path / "b", needs_history=True, read_only=True) as pipeline:
        assert pipeline.select_documents(Selection()) == [document]
        with pytest.raises(PipelineUnavailableError, match="read-only"):
            pipeline.requeue(document.id)


@pytest.mark.parametrize(("program", "name"), [("sandbox.worker", "worker"), ("bin/postgres", "PostgreSQL")])
def test_every_process_of_the_run_learns_which_service_died(monkeypatch, program, name):
    monkeypatch.setenv("ORCHA_SANDBOX_FAULTS", "hang")
    before = set(psutil.Process().children(recursive=True))
    with open_manifest(ROOT / "manifest.yaml", run_id="run") as controller:
        shared = controller.share()
        with open_manifest(ROOT / "manifest.yaml", run_id="run", shared=shared) as worker:
            _, job = submit_sample(worker)
            (supervisor,) = set(psutil.Process().children()) - before
            (service,) = (it for it in supervisor.children() if program in " ".join(it.cmdline()))
            service.send_signal(signal.SIGKILL if name == "worker" else signal.SIGQUIT)
            for step in (lambda: result_of(job), lambda: submit_sample(controller)):
                with pytest.raises(PipelineUnavailableError, match=f"The sandbox has stopped. Its {name} "):
                    step()
    assert not os.path.lexists(shared["folder"])
