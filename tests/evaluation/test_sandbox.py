import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_runs_on_the_sandbox_and_the_baseline_gets_some_wrong(tmp_path):
    shutil.copy(ROOT / "manifest.yaml", tmp_path)
    for folder in ("pdfs", "master-data", "evaluation"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    command = [sys.executable, "-m", "pytest_orcha_golden.cli", "evaluate", "--json", "--html", "report.html"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    result = json.loads(ran.stdout)
    assert (len(result["invoices"]), result["errors"], result["notes"]) == (7, [], [])
    for field in ("account", "cost_center"):
        for score in result["scores"][field]["overall"].values():
            assert 0.5 < score["lines"]["accuracy"] < 1
    assert "Federkiel Bürobedarf GmbH" in (tmp_path / "report.html").read_text("utf-8")
