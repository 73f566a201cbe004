"""`kind: command`: a program that prints JSON."""

import re
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from weakref import WeakSet

from pytest_orcha_golden.diff import parse_json
from pytest_orcha_golden.errors import InputError, PipelineError
from pytest_orcha_golden.pipeline.background import FutureJob
from pytest_orcha_golden.pipeline.processes import Process
from pytest_orcha_golden.pipeline.protocols import Document, Output, PipelineContext
from pytest_orcha_golden.suite.model import Tenant
from pytest_orcha_golden.suite.spec import CommandSettings
from pytest_orcha_golden.threads import Threads

_PLACEHOLDER = re.compile(r"\{(pdf|id)\}")


def open_pipeline(settings: CommandSettings, context: PipelineContext) -> "CommandPipeline":
    if not any(map(_PLACEHOLDER.search, settings.run)):
        raise InputError(
            f'Pipeline {context.name!r} never names the document. Add "{{pdf}}" to its `run` list.'
        )
    return CommandPipeline(settings.run, context.manifest.root)


class CommandPipeline:
    def __init__(self, argv: Sequence[str], folder: Path) -> None:
        self._argv = argv
        self._folder = folder
        self._threads = Threads()
        self._starting = threading.Lock()
        self._started: WeakSet[Process] | None = WeakSet()

    def submit(self, document: Document, tenant: Tenant) -> FutureJob:
        values = {"pdf": str(document.path), "id": document.case.id if document.case else document.path.stem}
        argv = [_PLACEHOLDER.sub(lambda match: values[match[1]], part) for part in self._argv]
        # A command that started while the run was ending would outlive it.
        with self._starting:
            if self._started is None:
                raise PipelineError("The run has ended.")
            self._started.add(process := Process(argv, self._folder))
        return FutureJob(
            self._threads.start(partial(_output, process)),
            lambda: f"{process.name} was still running on {document.path.name}{process.last_words()}",
            process.kill,
        )

    def close(self) -> None:
        with self._starting:
            started, self._started = list(self._started or ()), None
        for process in started:
            process.kill()
        self._threads.close()


def _output(process: Process) -> Output:
    printed = process.output()
    try:
        return Output(parse_json(printed, f"The output of {process.name}"))
    except InputError as error:
        raise PipelineError(
            f"{error}\nHave it print one JSON value, and its log to standard error{process.last_words()}"
        ) from error
