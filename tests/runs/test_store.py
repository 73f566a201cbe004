"""The run store, and reusing what it holds."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.project import invoice, wait_until

from pytest_orcha_golden import InputError, load_run
from pytest_orcha_golden.runs import store
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict, Run


def save(runs, run_id, *names, padding=0):
    records = [
        CaseRecord(
            id=n,
            verdict=CaseVerdict.IDENTICAL,
            status="passed",
            pipeline="p",
            outputs=([run_id, "x" * padding],),
        )
        for n in names
    ]
    runs.save(Run(id=run_id, pipeline="p"), records)
    runs.prune({"a", "b"})


def test_the_store_is_bounded_and_still_has_each_cases_latest_result(tmp_path):
    runs = store.RunStore(tmp_path / "manifest.yaml")
    save(runs, "full", "a", "b", "removed")
    for number in range(store.RUNS_KEPT + 5):
        save(runs, f"narrow-{number}", "a")
    assert len(runs.runs()) == store.RUNS_KEPT
    assert {record.id: record.output[0] for record in runs.latest("p")} == {"a": "narrow-54", "b": "full"}
    assert (tmp_path / ".orcha-golden/.gitignore").read_text() == "*\n"


def test_the_store_is_bounded_in_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BYTES_KEPT", 350_000)
    runs = store.RunStore(tmp_path / "manifest.yaml")
    for number in range(12):
        save(runs, f"run-{number}", "a", padding=100_000)
    assert len(runs.runs()) == 3 and runs.path.stat().st_size < 450_000


def test_runs_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: save(store.RunStore(tmp_path / "manifest.yaml"), f"run-{n}.", "a", "b"), range(24)
            )
        )
    assert all(len(load_run(f"run-{n}.", tmp_path / "manifest.yaml").cases) == 2 for n in range(24))


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    runs = store.RunStore(tmp_path / "manifest.yaml")
    save(runs, "one", "a")
    sqlite3.connect(runs.path).execute("PRAGMA user_version = 2").connection.close()
    (tmp_path / "run.json").write_text('{"version": 2, "cases": {}}')
    for attempt in (runs.runs, lambda: save(runs, "two", "a"), lambda: load_run(tmp_path / "run.json")):
        with pytest.raises(InputError, match="newer release"):
            attempt()


def test_what_format_1_stored_opens_whole(tmp_path):
    folder = Path(__file__).with_name("format-1")
    runs = store.RunStore(tmp_path / "manifest.yaml")
    runs.path.parent.mkdir()
    sqlite3.connect(runs.path).executescript(
        (folder / "store.sql").read_text(encoding="utf-8")
    ).connection.close()
    stored = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    for run in (load_run(folder / "report.json"), runs.run(stored["id"])):
        read = json.loads(store.encode(run))
        assert len(read["cases"]) == len(stored["cases"]) == 6
        assert all(
            new.items() >= old.items() for old, new in zip(stored["cases"], read["cases"], strict=True)
        )


def test_a_damaged_store_costs_no_verdict(project):
    project.add("a")
    project.write(".orcha-golden/manifest.yaml.runs.sqlite", "garbage" * 100)
    project.pytest("--golden-reuse").stdout.fnmatch_lines(["Cannot write *holds no golden.", "*1 passed*"])
    assert "Delete it" in project.cli("show").err


def test_runs_lists_what_load_run_opens(project):
    project.add("a")
    assert "No run is stored yet" in project.cli("runs").out
    project.pytest()
    (listed,) = project.cli("runs", "--json").json()["runs"]
    assert listed["verdicts"] == {"identical": 1} and listed["id"] in project.cli("runs").out
    assert load_run(listed["id"][-6:]).cases[0].output == invoice()


def test_a_killed_run_keeps_the_output_that_it_has_paid_for(project):
    project.add("a")
    project.add("b", sleep=600)
    with project.spawn() as run:
        wait_until(lambda: store.RunStore(project.root / "manifest.yaml").latest("mine"))
        run.kill()
    assert project.records()["a"].output == invoice()


@pytest.fixture(params=["in git", "without git"])
def ran_once(project, request):
    project.add("a", output=invoice(total=1))
    project.add("b")
    project.write("centers.csv", "number,name\n1,A\n")
    project.manifest["cases"][0]["master-data"] = {"cost-centers": "centers.csv"}
    project.save()
    project.write(".gitignore", "std*\nrunpytest*\n")
    if request.param == "in git":
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "start"]):
            assert project.pytester.run("git", *command).ret == 0
    project.pytest("--golden-json", "first.json", "--golden-markdown", "first.md")
    return project


def test_reuse_accepts_what_was_just_seen_with_no_pipeline_call(ran_once):
    ran_once.manifest["cases"][1]["pinned"] = ["total"]
    ran_once.answer("a", invoice(total=2))
    result = ran_once.pytest("--golden-reuse", "--update-golden", "--golden-concurrency", "3")
    result.stdout.fnmatch_lines(["a * reused", "*2 reused", "*2 passed*"])
    assert (ran_once.calls(), ran_once.golden("a")["total"]) == ([], 1)
    ran_once.pytest("--golden-reuse").assert_outcomes(passed=2)
    assert ran_once.calls() == []


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        (lambda project: project.write("pdfs/a.pdf", "new"), ["a"]),
        (lambda project: project.manifest["cases"][0].update(tenant={"name": "X"}), ["a"]),
        (lambda project: project.write("prompts/new.txt", "be brief"), ["a", "b"]),
        (
            lambda project: project.write("app.py", (project.root / "app.py").read_text() + "# edit"),
            ["a", "b"],
        ),
        (lambda project: project.write("centers.csv", "number,name\n2,B\n"), ["a", "b"]),
    ],
)
def test_reuse_runs_what_changed(ran_once, change, rerun):
    change(ran_once)
    ran_once.pytest("--golden-reuse")
    assert ran_once.calls() == rerun


def test_reuse_does_not_keep_an_output_young(ran_once, monkeypatch):
    now = time.time()
    for hours, calls in ((20, []), (25, ["a", "b"])):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        ran_once.pytest("--golden-reuse")
        assert ran_once.calls() == calls


def test_reuse_sees_settings_that_look_like_secrets_and_linked_folders(project, monkeypatch):
    project.add("a", {"n": 1})
    project.manifest["pipelines"]["mine"] = {
        "kind": "command",
        "run": ["sh", "-c", "echo '{\"n\": 1}'", "{pdf}", "${MAX_TOKENS}"],
    }
    (project.root / "prompts").symlink_to(project.desk)
    (project.desk / "loop").symlink_to(project.root)

    def is_reused(tokens):
        monkeypatch.setenv("MAX_TOKENS", tokens)
        project.pytest("--golden-reuse")
        return project.records()["a"].reused

    assert [is_reused(tokens) for tokens in ("128000", "128000", "200000")] == [False, True, False]
    (project.desk / "prompt.txt").write_text("new")
    assert not is_reused("200000")
