"""A manifest as this pytest run uses it: the manifest's settings with the command line's on top."""

from functools import cached_property
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_orcha_golden.correctness.causes import Commands
from pytest_orcha_golden.correctness.policy import Request, every_change, sandbox_refusal
from pytest_orcha_golden.errors import InputError, OrchaGoldenError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.kinds import open_pipeline
from pytest_orcha_golden.pipeline.protocols import Pipeline, PipelineContext
from pytest_orcha_golden.plugin.options import REPORT_OPTIONS
from pytest_orcha_golden.plugin.worker import Link, RemoteDispatcher
from pytest_orcha_golden.runs.checkout import code_fingerprint, head_commit
from pytest_orcha_golden.runs.dispatch import Dispatcher, Tickets
from pytest_orcha_golden.runs.inputs import InputHasher
from pytest_orcha_golden.runs.record import CaseRecord, Inputs, Run
from pytest_orcha_golden.runs.store import RunStore
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup
from pytest_orcha_golden.suite.spec import PipelineSettings

IN_PROCESS_KINDS = ("function", "command")


class Suite:
    def __init__(self, manifest: Manifest, config: pytest.Config, run_id: str, link: Link | None) -> None:
        self.manifest = manifest
        self.entry = manifest.pipeline_or_fixture(config.option.golden_pipeline)
        self.store = RunStore(manifest.path)
        self._config = config
        self._run_id = run_id
        self._remote = RemoteDispatcher(link, str(manifest.path)) if link else None
        self._inputs: dict[str, Inputs] = {}
        self.dispatcher = Dispatcher(
            manifest, run_id, self.settings, self._open, self._remote.gate if self._remote else None
        )
        self.tickets: Tickets = self._remote or self.dispatcher
        self.request = self._write_request()

    def settings(self) -> PipelineSettings:
        try:
            settings = self.entry.settings()
        except OrchaGoldenError as error:
            raise PipelineUnavailableError(str(error)) from error
        option = self._config.option
        return replace(
            settings,
            concurrency=option.golden_concurrency or settings.concurrency,
            timeout=option.golden_timeout or settings.timeout,
        )

    @cached_property
    def commit(self) -> str | None:
        return head_commit(self.manifest.root)

    @cached_property
    def commands(self) -> Commands:
        return Commands.for_suite(self.manifest, self.entry.name, self._config.invocation_params.dir)

    def commands_for(self, run: Run) -> Commands:
        is_partial = len(run.cases) < len(self.manifest.subjects)
        return replace(self.commands, scope=("--from", run.id) if is_partial else ())

    def inputs(self, subject: Case | MatchGroup) -> Inputs:
        if subject.id not in self._inputs:
            self._inputs[subject.id] = self._hasher.inputs(subject)
        return self._inputs[subject.id]

    def reusable(self, subjects: list[Case | MatchGroup]) -> dict[str, CaseRecord]:
        hashes = [everything for subject in subjects if (everything := self.inputs(subject).everything)]
        if not self._config.option.golden_reuse or self._config.option.golden_repeat > 1:
            return {}
        return self.store.reusable(self.entry.name, hashes)

    @cached_property
    def _hasher(self) -> InputHasher:
        written = [self._config.getoption(name, None) for name in (*REPORT_OPTIONS, "xmlpath")]
        outputs = [Path(self._config.invocation_params.dir, name).resolve() for name in written if name]
        return InputHasher(
            self.manifest, self.settings(), code_fingerprint(self.manifest, self.commit, outputs)
        )

    def _open(self) -> Pipeline:
        self.manifest.pipeline(self.entry.name)
        # Under xdist the controller starts the services, once, and clears up after a worker that crashed.
        remote = None if self.entry.kind in IN_PROCESS_KINDS else self._remote
        run_id, shared = remote.share() if remote else (self._run_id, None)
        context = PipelineContext(name=self.entry.name, manifest=self.manifest, run_id=run_id, shared=shared)
        return open_pipeline(self.settings(), context)

    def _write_request(self) -> Request | None:
        option = self._config.option
        if not (option.update_golden or option.create_golden):
            return None
        # A default from addopts or a variable is not the command line.
        named = any(
            str(argument).startswith("--golden-pipeline") for argument in self._config.invocation_params.args
        )
        entry = self.entry
        if refusal := sandbox_refusal(
            self.manifest, entry.name, entry.kind, named=named, option="--golden-pipeline"
        ):
            raise InputError(refusal)
        return Request(wanted=every_change if option.update_golden else None, force=option.golden_force)
