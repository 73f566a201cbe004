"""The process that owns the sandbox's folder and services, and ends them when its parent's pipe closes.

It prints nothing but an account of a failure. The worker shares its output, to say when all is ready.
"""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from select import select
from typing import Any

from pytest_orcha_golden.sandbox.postgres import Postgres, open_to_postgres

_LONGEST_FOLDER = 55  # a socket's whole path has room for about 100 bytes
_BACKLOG = 256
_WATCH_SECONDS = 0.02
_PR_SET_PDEATHSIG = 1


def module_command(module: str, *arguments: object) -> list[str]:
    # -P keeps a user's own queue.py or select.py in the current folder from being imported.
    return [sys.executable, "-P", "-m", f"pytest_orcha_golden.sandbox.{module}", *map(str, arguments)]


class Supervisor:
    def __init__(self, signals: Sequence[int]) -> None:
        parent = Path(tempfile.gettempdir())
        suits = len(bytes(parent)) <= _LONGEST_FOLDER and "," not in str(parent) and open_to_postgres(parent)
        self._folder = Path(tempfile.mkdtemp(prefix="orcha-sandbox-", dir=parent if suits else "/tmp"))
        self._log = self._folder / "log"
        self._children: dict[subprocess.Popen[bytes], signal.Signals] = {}
        self._signals = signals

    def serve(self) -> None:
        with socket.create_server(("127.0.0.1", 0), backlog=_BACKLOG) as listener:
            endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self._start(
                module_command("storage", listener.fileno()), signal.SIGKILL, pass_fds=[listener.fileno()]
            )
        self._start(module_command("worker", self._folder, endpoint), signal.SIGKILL, stdout=sys.stdout)
        postgres = Postgres(self._folder)
        # SIGQUIT is PostgreSQL's immediate shutdown, which still frees its shared memory.
        initdb = self._start(postgres.init_command(), signal.SIGQUIT, **postgres.process_options)
        ended = self._first_to_end()
        if ended is initdb and initdb.returncode == 0:
            del self._children[initdb]
            self._start(postgres.serve_command(), signal.SIGQUIT, **postgres.process_options)
            ended = self._first_to_end()
        if ended:
            with suppress(BrokenPipeError):
                print(self._log.read_text(errors="replace")[-4000:], flush=True)

    def clean_up(self) -> None:
        for child, ending in self._children.items():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, ending)
        for child in self._children:
            try:
                child.wait(timeout=3)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(
        self, command: Sequence[str], ending: signal.Signals, **options: Any
    ) -> "subprocess.Popen[bytes]":
        def end_with_supervisor() -> None:
            if sys.platform == "linux":
                ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ending)

        with self._log.open("ab") as log:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stderr=log,
                env={**os.environ, "TMPDIR": str(self._folder), "OMP_THREAD_LIMIT": "1"},
                process_group=0,
                preexec_fn=end_with_supervisor,
                **{"stdout": subprocess.DEVNULL, **options},
            )
        self._children[child] = ending
        return child

    def _first_to_end(self) -> "subprocess.Popen[bytes] | None":
        """None if it is the parent, or if a signal asks to stop."""
        while not self._signals and not select([sys.stdin], [], [], _WATCH_SECONDS)[0]:
            for child in self._children:
                if child.poll() is not None:
                    return child
        return None


def main() -> None:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    os.umask(0o022)
    supervisor = Supervisor(signals)
    try:
        supervisor.serve()
    finally:
        supervisor.clean_up()


if __name__ == "__main__":
    main()
