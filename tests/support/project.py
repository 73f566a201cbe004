"""A user's project in a pytester folder, with a function pipeline whose answers the test scripts."""

import copy
import json
import shlex
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

# pytester forgets the modules that a run imported, and these cannot be loaded twice.
import jsonschema_rs  # noqa: F401
import lap  # noqa: F401
import psutil  # noqa: F401
import rapidfuzz.process  # noqa: F401
import yaml

import pytest_orcha_golden.plugin.collect  # noqa: F401
from pytest_orcha_golden.cli import main
from pytest_orcha_golden.runs.store import load_run

APP = """
import json, pathlib, time

DESK = pathlib.Path({desk!r})


def calls():
    return (DESK / "calls").read_text().splitlines()


def log(line):
    with (DESK / "calls").open("a") as file:
        file.write(line + "\\n")


def extract(path):
    attempt = calls().count(f"start {{path.stem}}")
    log(f"start {{path.stem}}")
    script = json.loads((DESK / f"{{path.stem}}.json").read_text())
    deadline = time.monotonic() + 30
    while sum(line.startswith("start") for line in calls()) < script["company"]:
        assert time.monotonic() < deadline, "the other documents were not submitted meanwhile"
        time.sleep(0.01)
    time.sleep(script["sleep"])
    log(f"end {{path.stem}}")
    answer = script["answers"][attempt % len(script["answers"])]
    if answer == "raise":
        raise RuntimeError("the model is overloaded")
    return answer
"""


def line(description, amount, account="4930"):
    assignment = {"number": account, "name": f"Konto {account}", "confidence": 0.9, "reasoning": "passt"}
    return {"description": description, "amount": amount, "debit-account": assignment}


def invoice(**changes):
    data = {
        "invoice-number": "RE-1",
        "due-date": "2026-05-01",
        "issuer": {"name": "Müller GmbH", "iban": "DE02120300000000202051"},
        "total": 437.5,
        "line-items": [
            line("Anfahrt", 45.0),
            line("Montage Regal", 380.0, "4800"),
            line("Schrauben", 12.5, "4980"),
        ],
    }
    return data | {key.replace("_", "-"): value for key, value in changes.items()}


def edited(data, path, value):
    result = target = copy.deepcopy(data)
    for step in path[:-1]:
        target = target[step]
    target[path[-1]] = value
    return result


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, pytester, desk):
        self.pytester, self.root, self.desk = pytester, pytester.path, desk
        self.manifest = {"pipelines": {"mine": {"kind": "function", "call": "app:extract"}}, "cases": []}
        self.pipeline = self.manifest["pipelines"]["mine"]
        self.write("app.py", APP.format(desk=str(desk)))
        (desk / "calls").touch()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def add(self, name, golden=..., output=..., *, sleep=0, company=0, **keys):
        """A case. The golden defaults to `invoice()`, None leaves it out, and the output defaults to it."""
        golden = invoice() if golden is ... else golden
        self.write(f"pdfs/{name}.pdf", f"document {name}")
        if golden is not None:
            self.write(f"golden/{name}.json", json.dumps(golden, indent=2, ensure_ascii=False) + "\n")
        self.answer(name, (golden or invoice()) if output is ... else output, sleep=sleep, company=company)
        entry = {"id": name, "pdf": f"pdfs/{name}.pdf"} | {
            key.replace("_", "-"): v for key, v in keys.items()
        }
        self.manifest["cases"].append(entry)
        return entry

    def answer(self, name, *answers, sleep=0, company=0):
        """What the attempts return, in turn. None does until `company` documents have been submitted."""
        (self.desk / f"{name}.json").write_text(
            json.dumps({"answers": answers, "sleep": sleep, "company": company})
        )

    def save(self):
        self.write("manifest.yaml", yaml.safe_dump(self.manifest, sort_keys=False, allow_unicode=True))

    def pytest(self, *arguments, subprocess=False):
        self.save()
        (self.desk / "calls").write_text("")
        if subprocess or "-n" in arguments:
            return self.pytester.runpytest_subprocess(*arguments, timeout=120)
        return self.pytester.runpytest_inprocess(*arguments)

    @contextmanager
    def spawn(self, *arguments):
        self.save()
        command = [sys.executable, "-m", "pytest", *arguments]
        with subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            try:
                yield run
            finally:
                run.kill()

    def cli(self, *arguments):
        self.save()
        streams = [TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True) for _ in range(2)]
        with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
            status = main([str(argument) for argument in arguments])
        return Printed(status, *(stream.buffer.getvalue().decode() for stream in streams))

    def run_hint(self, command):
        return self.cli(*shlex.split(command)[1:])

    def golden(self, name):
        return json.loads((self.root / "golden" / f"{name}.json").read_text(encoding="utf-8"))

    def golden_bytes(self):
        return {path.name: path.read_bytes() for path in (self.root / "golden").glob("*")}

    def records(self):
        return {record.id: record for record in load_run("latest", self.root / "manifest.yaml").cases}

    def events(self):
        return [tuple(entry.split(" ", 1)) for entry in (self.desk / "calls").read_text().splitlines()]

    def calls(self):
        return sorted(name for event, name in self.events() if event == "start")

    def most_in_flight(self):
        running = most = 0
        for event, _ in self.events():
            running += 1 if event == "start" else -1
            most = max(most, running)
        return most
