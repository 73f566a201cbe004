"""The sample suite's files, and the reference reader run on them with the suite's master data."""

import csv
import json
from pathlib import Path

import yaml

from pytest_orcha_golden.sandbox.reference import ingest

ROOT = Path(__file__).parents[2]
MANIFEST = yaml.safe_load((ROOT / "manifest.yaml").read_text("utf-8"))
CASE_IDS = [case["id"] for case in MANIFEST["cases"]]


def _table(name):
    with (ROOT / "master-data" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [{key.replace("_", "-"): value for key, value in row.items()} for row in csv.DictReader(file)]


CONTEXT = {
    "tenant": MANIFEST["defaults"]["tenant"],
    "accounts": _table("chart-of-accounts"),
    "cost_centers": _table("cost-centers"),
    "partners": _table("business-partners"),
}


def pdf(case_id):
    return (ROOT / "pdfs" / f"{case_id}.pdf").read_bytes()


def golden(case_id):
    return json.loads((ROOT / "golden" / f"{case_id}.json").read_text("utf-8"))


def read(content, **context):
    return ingest(content, **CONTEXT | context)
