"""The checks that `doctor` makes. None of them changes anything."""

import argparse
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import InputError, MissingExtraError, OrchaGoldenError, needs_extra, redact
from pytest_orcha_golden.files import read_bytes
from pytest_orcha_golden.llm import open_model
from pytest_orcha_golden.markup.terminal import plural
from pytest_orcha_golden.pages import page_count
from pytest_orcha_golden.suite.golden import read_golden
from pytest_orcha_golden.suite.model import Case, Manifest
from pytest_orcha_golden.suite.spec import CommandSettings, FunctionSettings, OrchaSettings

OK, WARNING, FAILED = "ok", "warning", "failed"
_PROBLEMS_SHOWN = 20


class Finding(Struct, frozen=True):
    subject: str
    status: str
    detail: str


class Examination:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._findings: list[Finding] = []

    def run(self) -> list[Finding]:
        try:
            manifest = shared.manifest_of(self._args)
        except OrchaGoldenError as error:
            return [Finding("manifest", FAILED, str(error))]
        counts = f"{plural(len(manifest.cases), 'case')}, {plural(len(manifest.match_groups), 'match group')}"
        self._note("manifest", OK, f"{manifest.path}: {counts}")
        self._documents(manifest)
        self._goldens(manifest)
        try:
            self._pipeline(manifest)
        except OrchaGoldenError as error:
            self._note("pipeline", FAILED, str(error))
        self._check("model", partial(_model, manifest))
        return self._findings

    def _documents(self, manifest: Manifest) -> None:
        paths = dict.fromkeys(case.pdf for case in manifest.cases.values())
        unreadable, doubtful = [], []
        for path in paths:
            try:
                content = read_bytes(path)
            except InputError as error:
                unreadable.append(str(error))
                continue
            # Only a warning, as a case may be there to see what the pipeline makes of such a file.
            try:
                with suppress(MissingExtraError):
                    if not content or path.suffix.lower() == ".pdf":
                        page_count(content)
            except InputError as error:
                doubtful.append(f"{manifest.relative(path)}: {error}")
        self._sum_up("documents", plural(len(paths), "file"), unreadable, doubtful)

    def _goldens(self, manifest: Manifest) -> None:
        broken, missing = [], []
        for subject in manifest.subjects:
            kind = subject.type if isinstance(subject, Case) else None
            name = manifest.relative(subject.golden)
            try:
                if (golden := read_golden(subject.golden)) is not None:
                    violations = manifest.schemas.violations(kind, golden)
                    broken += [f"{name} breaks its schema. Correct {violation}" for violation in violations]
                elif isinstance(subject, Case):
                    missing.append(f"{name} is missing. Create it with: pytest --create-golden")
            except InputError as error:
                broken.append(str(error))
        self._sum_up("goldens", f"one for each of {plural(len(manifest.cases), 'case')}", broken, missing)

    def _pipeline(self, manifest: Manifest) -> None:
        entry = manifest.pipeline(self._args.pipeline)
        settings = entry.settings()
        if isinstance(settings, OrchaSettings):
            with needs_extra("orcha", "A pipeline of kind orcha"):
                from pytest_orcha_golden.orcha.checks import examine

            self._note("pipeline", OK, f"{entry.name}, of kind orcha")
            if settings.fetch:
                self._check("fetch command", partial(_program, settings.fetch[0], manifest))
            examine(settings, manifest, self._check)
            return
        with shared.connect(manifest, entry.name, read_only=True):
            done = f"imports {settings.call}" if isinstance(settings, FunctionSettings) else "opens"
        self._note("pipeline", OK, f"{entry.name}, of kind {entry.kind}, {done}")
        if isinstance(settings, CommandSettings):
            self._check("command", partial(_program, settings.run[0], manifest))

    def _check(self, subject: str, check: Callable[[], str]) -> bool:
        try:
            self._note(subject, OK, check())
        except OrchaGoldenError as error:
            self._note(subject, FAILED, str(error))
            return False
        return True

    def _sum_up(self, subject: str, if_well: str, failures: Sequence[str], warnings: Sequence[str]) -> None:
        for status, problems in ((FAILED, failures), (WARNING, warnings)):
            if lines := list(dict.fromkeys(problems)):
                more = [f"… and {len(lines) - _PROBLEMS_SHOWN} more"] if len(lines) > _PROBLEMS_SHOWN else []
                self._note(subject, status, "\n".join(lines[:_PROBLEMS_SHOWN] + more))
        if not failures and not warnings:
            self._note(subject, OK, if_well)

    def _note(self, subject: str, status: str, detail: str) -> None:
        self._findings.append(Finding(subject, status, redact(detail)))


def _program(name: str, manifest: Manifest) -> str:
    if found := shutil.which(manifest.root / name if os.sep in name else name):
        return str(found)
    raise InputError(
        f"{name!r} is no program on the PATH. Install it, or give its path from the manifest's folder."
    )


def _model(manifest: Manifest) -> str:
    model = open_model(manifest.llm(), None)
    return model.check() if model else "none is named; only `evaluate` and `regress --inspect` can use one"
