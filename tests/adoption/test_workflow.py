"""The matrix, and this repository's workflow played on a small suite."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.samples import ROOT

WORKFLOW = ROOT / ".github/workflows/ci.yml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]
UV = 'uv() { shift; local tool=${1/orcha-golden/pytest_orcha_golden.cli}; shift; "$PYTHON" -m "$tool" "$@"; }\n'
SUITE = {
    "manifest.yaml": """
pipelines: {mine: {kind: function, call: "app:extract"}}
cases: [{id: a, pdf: a.txt, tags: ["x'; $(touch run)"]}, {id: b, pdf: b.txt}, {id: c, pdf: c.txt}]""",
    "app.py": "def extract(path): return {'total': int(path.read_text())}",
    **{f"{name}.txt": "1" for name in "abc"},
    **{f"golden/{name}.json": '{"total": 1}' for name in "abc"},
}


def play(job, folder, context):
    """Runs a job on a fresh copy of `folder/repo`. Gives the status of its first failed step, and its outputs."""
    work, artifacts, status = folder / "work", folder / "artifacts", 0
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(folder / "repo", work)
    (outputs := folder / "outputs").write_text("")

    def fill(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(context[match[1]]), text)

    for step in JOBS[job]["steps"]:
        uses, given = step.get("uses", ""), step.get("with")
        if status and step.get("if") != "${{ !cancelled() }}":
            continue
        if "upload-artifact" in uses:
            shutil.copytree(work / given["path"], artifacts / fill(given["name"]), dirs_exist_ok=True)
        elif "download-artifact" in uses:
            for artifact in artifacts.glob(given["pattern"]):
                shutil.copytree(artifact, work / given["path"], dirs_exist_ok=given["merge-multiple"])
        elif "run" in step:
            env = os.environ | {"PYTHON": sys.executable, "GITHUB_OUTPUT": str(outputs)}
            env |= {name: fill(value) for name, value in step.get("env", {}).items()}
            shell = ["bash", "-eo", "pipefail", "-c", UV + fill(step["run"])]
            status = subprocess.run(shell, cwd=work, env=env).returncode
    return status, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def play_parts(folder, matrix):
    parts = [{f"matrix.{key}": value for key, value in job.items()} for job in json.loads(matrix)["include"]]
    return [play("golden", folder, part)[0] for part in parts]


def test_the_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    assert subprocess.run(["actionlint", WORKFLOW]).returncode == 0


def test_a_failure_is_merged_and_accepted_and_a_missing_shard_is_not_passed(tmp_path, write, command):
    write({f"repo/{name}": text for name, text in (SUITE | {"b.txt": "2"}).items()})
    assert play_parts(tmp_path, play("plan", tmp_path, {})[1]["matrix"]) == [0, 1, 0]
    assert play("report", tmp_path, {"needs.golden.result": "failure"})[0] == 1
    report = "artifacts/golden-report/report.json"
    assert command("accept", "--all", "--from", report, "--manifest", "repo/manifest.yaml")[0] == 0
    assert json.loads(Path("repo/golden/b.json").read_text()) == {"total": 2}
    shutil.rmtree("artifacts/golden-part-2")
    assert play("report", tmp_path, {"needs.golden.result": "success"})[0] == 2


def test_the_jobs_by_tag_cover_the_suite(tmp_path, write, command):
    write({f"repo/{name}": text for name, text in SUITE.items()})
    assert play_parts(tmp_path, command("matrix", "--by", "tag", "--manifest", "repo/manifest.yaml")[1]) == [
        0,
        0,
    ]
    assert play("report", tmp_path, {"needs.golden.result": "success"})[0] == 0
    assert play("report", tmp_path, {"needs.golden.result": "failure"})[0] == 1


@pytest.mark.parametrize(("cases", "jobs"), [(2, 2), (300, 256)])
def test_no_shard_is_empty_and_github_takes_them_all(write, command, cases, jobs):
    entries = [{"id": f"c{n}", "pdf": "a.txt", "tags": [f"t{n}"]} for n in range(cases)]
    write({"a.txt": "1", "manifest.yaml": json.dumps({"cases": entries})})
    assert len(json.loads(command("matrix", "--shards", "999")[1].splitlines()[0])["include"]) == jobs
    assert command("matrix", "--by", "tag")[0] == (2 if cases > jobs else 0)
