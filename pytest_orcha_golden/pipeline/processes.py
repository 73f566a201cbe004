"""Running a user's command: no shell, bounded output, and no process left behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError, Stage
from pytest_orcha_golden.files import MAX_FILE_BYTES

_STDERR_KEPT = 4000


class Process:
    def __init__(self, argv: Sequence[str], cwd: Path) -> None:
        self.name = Path(argv[0]).name
        self._lock = threading.Lock()
        self._stderr = b""
        try:
            self._child = subprocess.Popen(
                argv,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (FileNotFoundError, PermissionError) as error:
            raise PipelineUnavailableError(
                f"Cannot run {argv[0]!r}: {error.strerror}. Install it, or give its path from the manifest's folder."
            ) from error

    def output(self, timeout: float = float("inf")) -> bytes:
        """Standard output, once the command has ended well."""
        try:
            stdout = self._read(time.monotonic() + timeout)
        finally:
            self.kill()
            with self._lock, self._child:
                pass
        if stdout is None:
            raise PipelineError(
                f"{self.name} did not finish in {timeout:g} s{self.last_words()}", Stage.TIMEOUT
            )
        if status := self._child.returncode:
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise PipelineError(f"{self.name} {how}{self.last_words()}")
        return stdout

    def last_words(self) -> str:
        text = self._stderr.decode(errors="replace")
        # The first line may be cut in the middle of a secret, which could then not be masked.
        text = (text.partition("\n")[2] if len(self._stderr) == _STDERR_KEPT else text).strip()
        return f". Its standard error ends:\n{text}" if text else ""

    def kill(self) -> None:
        """End the process group, and the descendants that have left it."""
        with self._lock:
            if self._child.stdout is None or self._child.stdout.closed:
                return
            descendants = []
            if self._child.poll() is None:
                with suppress(psutil.Error):
                    descendants = psutil.Process(self._child.pid).children(recursive=True)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
            for descendant in descendants:
                with suppress(psutil.Error):
                    descendant.kill()

    def _read(self, deadline: float) -> bytes | None:
        stdout = bytearray()
        assert self._child.stdout and self._child.stderr
        with selectors.DefaultSelector() as pipes:
            pipes.register(self._child.stdout, selectors.EVENT_READ)
            pipes.register(self._child.stderr, selectors.EVENT_READ)
            while time.monotonic() < deadline:
                # A child that the command left running may hold the pipes open after its end.
                ended = self._child.poll() is not None
                ready = pipes.select(0 if ended else 0.05) if pipes.get_map() else []
                if ended and not ready:
                    return bytes(stdout)
                for key, _ in ready:
                    if not (block := os.read(key.fd, 1 << 16)):
                        pipes.unregister(key.fileobj)
                    elif key.fileobj is self._child.stdout:
                        stdout += block
                    else:
                        self._stderr = (self._stderr + block)[-_STDERR_KEPT:]
                if len(stdout) > MAX_FILE_BYTES:
                    raise PipelineError(
                        f"{self.name} printed over {MAX_FILE_BYTES // 1_000_000} MB and was stopped. "
                        "Have it print one JSON value, and its log to standard error."
                    )
                if not pipes.get_map():
                    with suppress(subprocess.TimeoutExpired):
                        self._child.wait(0.05)
        return None


def run_command(argv: Sequence[str], cwd: Path, timeout: float) -> bytes:
    return Process(argv, cwd).output(timeout)
