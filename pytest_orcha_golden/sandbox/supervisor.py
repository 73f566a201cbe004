"""The process that owns the sandbox's folder and services, and ends them when its parent's pipe closes.

It prints nothing but an account of a failure, which it also leaves in the folder for the run's other
processes. The worker shares its output, to say when all is ready.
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
from typing import Any, NamedTuple

from pytest_orcha_golden.sandbox.postgres import Postgres, open_to_postgres

ACCOUNT = "account"

_LOG_LINES = 12
_LONGEST_FOLDER = 55  # a socket's whole path has room for about 100 bytes
_BACKLOG = 256
_WATCH_SECONDS = 0.02
_PR_SET_PDEATHSIG = 1


def module_command(module: str, *arguments: object) -> list[str]:
    # -P keeps a user's own queue.py or select.py in the current folder from being imported.
    return [sys.executable, "-P", "-m", f"pytest_orcha_golden.sandbox.{module}", *map(str, arguments)]


class _Service(NamedTuple):
    name: str
    process: "subprocess.Popen[bytes]"
    ending: signal.Signals
    log: Path


class Supervisor:
    def __init__(self, signals: Sequence[int]) -> None:
        parent = Path(tempfile.gettempdir())
        suits = len(bytes(parent)) <= _LONGEST_FOLDER and "," not in str(parent) and open_to_postgres(parent)
        self._folder = Path(tempfile.mkdtemp(prefix="orcha-sandbox-", dir=parent if suits else "/tmp"))
        self._services: list[_Service] = []
        self._signals = signals

    def serve(self) -> None:
        with socket.create_server(("127.0.0.1", 0), backlog=_BACKLOG) as listener:
            endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
            storage = module_command("storage", listener.fileno())
            self._start("S3 and SQS server", storage, signal.SIGKILL, pass_fds=[listener.fileno()])
        worker = module_command("worker", self._folder, endpoint)
        self._start("worker", worker, signal.SIGKILL, stdout=sys.stdout)
        postgres = Postgres(self._folder)
        # SIGQUIT is PostgreSQL's immediate shutdown, which still frees its shared memory.
        initdb = self._start("initdb", postgres.init_command(), signal.SIGQUIT, **postgres.process_options)
        ended = self._first_to_end()
        if ended is initdb and initdb.process.returncode == 0:
            self._services.remove(initdb)
            self._start("PostgreSQL", postgres.serve_command(), signal.SIGQUIT, **postgres.process_options)
            ended = self._first_to_end()
        if ended:
            self._give_up(_account_of(ended))

    def clean_up(self) -> None:
        self._stop_services()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _give_up(self, account: str) -> None:
        """End the other services, so that no job waits for its timeout, and keep the folder for the run."""
        with suppress(OSError):
            os.write(sys.stdout.fileno(), account.encode())
            (self._folder / ACCOUNT).write_text(account, "utf-8")
        self._stop_services()
        with Path(os.devnull).open("wb") as nowhere:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(nowhere.fileno(), stream.fileno())  # a parent that is still reading sees the end
        self._first_to_end()

    def _stop_services(self) -> None:
        services, self._services = self._services, []
        for service in services:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(service.process.pid, service.ending)
        for service in services:
            try:
                service.process.wait(timeout=3)
            except subprocess.TimeoutExpired:
                os.killpg(service.process.pid, signal.SIGKILL)
                service.process.wait()

    def _start(self, name: str, command: Sequence[str], ending: signal.Signals, **options: Any) -> _Service:
        def end_with_supervisor() -> None:
            if sys.platform == "linux":
                ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ending)

        path = self._folder / f"{name}.log"
        with path.open("ab") as log:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stderr=log,
                env={**os.environ, "TMPDIR": str(self._folder), "OMP_THREAD_LIMIT": "1"},
                process_group=0,
                preexec_fn=end_with_supervisor,
                **{"stdout": subprocess.DEVNULL, **options},
            )
        self._services.append(_Service(name, child, ending, path))
        return self._services[-1]

    def _first_to_end(self) -> _Service | None:
        """None if it is the parent, or if a signal asks to stop."""
        while not self._signals and not select([sys.stdin], [], [], _WATCH_SECONDS)[0]:
            for service in self._services:
                if service.process.poll() is not None:
                    return service
        return None


def _account_of(service: _Service) -> str:
    status = service.process.returncode
    how = (
        f"was ended by signal {-status} ({signal.strsignal(-status)})"
        if status < 0
        else f"exited with status {status}"
    )
    last = service.log.read_text("utf-8", "replace")[-4000:].splitlines()[-_LOG_LINES:]
    return "\n".join([f"Its {service.name} {how}.{' The log ends:' if last else ''}", *last, ""])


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
