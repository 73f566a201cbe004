"""`kind: function`: the user's Python function, plain or async."""

import inspect
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from pytest_orcha_golden.diff import to_json
from pytest_orcha_golden.errors import InputError, PipelineError
from pytest_orcha_golden.pipeline.background import EventLoop, FutureJob
from pytest_orcha_golden.pipeline.importing import import_object
from pytest_orcha_golden.pipeline.kinds import DEFAULT_CONCURRENCY
from pytest_orcha_golden.pipeline.protocols import Document, Output, PipelineContext
from pytest_orcha_golden.suite.model import Tenant
from pytest_orcha_golden.suite.spec import FunctionSettings
from pytest_orcha_golden.threads import Threads, result_of

_FRAMES_SHOWN = 8


def open_pipeline(settings: FunctionSettings, context: PipelineContext) -> "FunctionPipeline":
    return FunctionPipeline(settings.call, context.manifest.root)


class FunctionPipeline:
    def __init__(self, reference: str, folder: Path) -> None:
        self._name = reference
        self._threads = Threads()
        self._loop = EventLoop()
        self._function = self._import(folder)
        if not callable(self._function):
            raise InputError(f"{reference!r} is not a function. Name one that takes a document's path.")
        self._extra_arguments = {"case", "tenant"} & set(
            list(inspect.signature(self._function).parameters)[1:]
        )
        callables = (self._function, type(self._function).__call__)
        self._is_async = any(map(inspect.iscoroutinefunction, callables))
        self.default_concurrency = DEFAULT_CONCURRENCY if self._is_async else 1

    def submit(self, document: Document, tenant: Tenant) -> FutureJob:
        offered = {"case": document.case, "tenant": tenant}
        call = partial(
            self._function, document.path, **{name: offered[name] for name in self._extra_arguments}
        )
        status = f"{self._name} has not returned for {document.path.name}"
        if self._is_async:
            return self._loop.start(partial(self._await, call), status)
        future = self._threads.start(partial(self._call, call))
        return FutureJob(future, lambda: status, future.cancel)

    def close(self) -> None:
        self._threads.close()
        self._loop.close()

    def _import(self, folder: Path) -> Any:
        """In the thread that will call it, for what it binds to a thread; else in this one, for signal handlers."""
        load = partial(import_object, self._name, folder)
        try:
            return result_of(self._threads.start(load))
        except InputError as error:
            if "main thread" not in str(error).lower():
                raise
            return load()

    def _call(self, call: Callable[[], Any]) -> Output:
        try:
            result = call()
        except PipelineError:
            raise
        except BaseException as error:
            raise self._failure(error) from error
        # A plain decorator can hide that a function is async.
        if inspect.isawaitable(result):
            return self._loop.start(partial(self._await, lambda: result), "").future.result()
        return self._output(result)

    async def _await(self, call: Callable[[], Awaitable[Any]]) -> Output:
        try:
            result = await call()
        except PipelineError:
            raise
        except (Exception, SystemExit) as error:
            raise self._failure(error) from error
        return self._output(result)

    def _output(self, result: object) -> Output:
        # Copied at once: the function may fill the same object again for the next document.
        if isinstance(result, Output):
            return Output(to_json(result.data), result.commit_sha, result.document_id)
        return Output(to_json(result))

    def _failure(self, error: BaseException) -> PipelineError:
        frames = "".join(traceback.format_tb(error.__traceback__)[1:][-_FRAMES_SHOWN:])
        return PipelineError(f"{self._name} raised {type(error).__name__}: {error}\n{frames}".rstrip())
