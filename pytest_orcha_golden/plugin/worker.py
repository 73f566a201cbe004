"""An xdist worker's line to the controller, which alone submits ahead and holds the concurrency limit."""

import itertools
import os
import pickle
import signal
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.plugin.controller import STOP
from pytest_orcha_golden.runs.runner import Outcome
from pytest_orcha_golden.suite.model import Tenant
from pytest_orcha_golden.threads import result_of


class Link:
    def __init__(self, channel: Any) -> None:
        self.finishing = False
        self._channel = channel
        self._numbers: Iterator[int] = itertools.count()
        self._replies: dict[int, Future[Any]] = {}
        channel.setcallback(self._receive, endmarker=STOP)

    def tell(self, selection: object) -> None:
        self._channel.send((None, pickle.dumps(selection)))

    def call(self, manifest: str, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        reply = self._replies[number] = Future[Any]()
        self._channel.send((number, pickle.dumps((manifest, method, arguments))))
        result, failure = pickle.loads(result_of(reply))
        if failure:
            raise failure.as_exception()
        return result

    def _receive(self, message: Any) -> None:
        if message != STOP:
            self._replies.pop(message[0]).set_result(message[1])
        elif not self.finishing:
            # The controller was interrupted or is gone, and a signal to it does not reach the workers.
            self.finishing = True
            os.kill(os.getpid(), signal.SIGINT)


class RemoteDispatcher:
    def __init__(self, link: Link, manifest: str) -> None:
        self._link = link
        self._manifest = manifest

    def claim(self, key: str) -> bool:
        return bool(self.call("claim", key))

    def tenant(self, key: str) -> Tenant:
        tenant: Tenant = self.call("tenant", key)
        return tenant

    def outcome(self, key: str) -> Outcome:
        outcome: Outcome = self.call("outcome", key)
        return outcome

    def release(self, key: str, keep: bool) -> str | None:
        kept: str | None = self.call("release", key, keep)
        return kept

    def share(self) -> Json:
        return self.call("share")

    def gate(self, limit: int) -> AbstractContextManager[object]:
        return _RemoteGate(self, limit)

    def call(self, method: str, *arguments: object) -> Any:
        return self._link.call(self._manifest, method, *arguments)


class _RemoteGate:
    def __init__(self, dispatcher: RemoteDispatcher, limit: int) -> None:
        self._dispatcher = dispatcher
        self._limit = limit

    def __enter__(self) -> None:
        self._dispatcher.call("enter", self._limit)

    def __exit__(self, *error: object) -> None:
        self._dispatcher.call("leave", self._limit)
