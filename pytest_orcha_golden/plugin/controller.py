"""The xdist controller's side of the line to each worker.

A worker learns its share of the tests too late to submit ahead, so the controller submits for all of them.
"""

from __future__ import annotations

import pickle
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from pytest_orcha_golden.threads import Threads

if TYPE_CHECKING:
    from pytest_orcha_golden.plugin.session import GoldenSession

STOP = "stop"
INPUT_KEY = "orcha_golden"


def loaded_conftests(config: pytest.Config) -> list[str]:
    return [name for name, _ in config.pluginmanager.list_name_plugin() if name.endswith("conftest.py")]


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._lines: list[_Line] = []
        self.selection: bytes | None = None
        self.session: GoldenSession | None = None

    @classmethod
    def of(cls, config: pytest.Config) -> Controller:
        controller = config.pluginmanager.get_plugin("orcha-golden-controller")
        if not isinstance(controller, Controller):
            config.pluginmanager.register(controller := cls(config), "orcha-golden-controller")
        return controller

    def connect(self, node: Any) -> None:
        channel = node.gateway.newchannel()
        self._lines.append(_Line(self, channel))
        node.workerinput[INPUT_KEY] = {
            "channel": channel,
            "conftests": loaded_conftests(self._config),
            "dist": self._config.option.dist,
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if self.selection is not None and self.session is None:
            from pytest_orcha_golden.plugin.session import golden_session

            self.session = golden_session(self._config)
            self.session.adopt(pickle.loads(self.selection))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except KeyboardInterrupt as interrupt:
            # xdist ends a run under -x with a subclass, and then lets the workers finish by themselves.
            for line in self._lines if type(interrupt) is KeyboardInterrupt else ():
                line.send(STOP)
            raise


class _Line:
    """One worker's requests, and the slots that it holds, which are freed if it crashes."""

    def __init__(self, controller: Controller, channel: Any) -> None:
        self._controller = controller
        self._channel = channel
        self._lock = threading.Lock()
        self._held: list[threading.Semaphore] = []
        self._threads = Threads()
        self._ended = False
        channel.setcallback(self._receive, endmarker=STOP)

    def send(self, message: object) -> None:
        with suppress(OSError):
            self._channel.send(message)

    def _receive(self, message: Any) -> None:
        if message == STOP:
            self._ended = True
            self._free_slots()
            self._threads.close()
        elif message[0] is None:
            self._controller.selection = message[1]
        else:
            self._threads.start(lambda: self._answer(*message))

    def _answer(self, number: int, request: bytes) -> None:
        from pytest_orcha_golden.runs.record import Failure

        try:
            reply = pickle.dumps((self._call(*pickle.loads(request)), None))
        except BaseException as error:
            reply = pickle.dumps((None, Failure.of(error)))
        self.send((number, reply))

    def _call(self, manifest: str, method: str, arguments: tuple[Any, ...]) -> object:
        assert self._controller.session is not None
        dispatcher = self._controller.session.dispatcher_for_worker(manifest, claiming=method == "claim")
        if method not in ("enter", "leave"):
            return getattr(dispatcher, method)(*arguments)
        gate = dispatcher.gate(*arguments)
        if method == "enter":
            gate.acquire()
            self._held.append(gate)
            if self._ended:
                self._free_slots()
        else:
            with self._lock, suppress(ValueError):
                self._held.remove(gate)
                gate.release()
        return None

    def _free_slots(self) -> None:
        with self._lock:
            while self._held:
                self._held.pop().release()
