"""The sandbox's processes, as the run that starts them sees them."""

import os
import select
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_orcha_golden.errors import PipelineUnavailableError
from pytest_orcha_golden.sandbox.postgres import PORT, USER, socket_folder
from pytest_orcha_golden.sandbox.supervisor import ACCOUNT, module_command
from pytest_orcha_golden.suite.spec import OrchaSettings

BUCKET = "orcha-sandbox"
_STARTING_SECONDS = 120
_STOPPING_SECONDS = 10
_OUTPUT_LINES = 20


class Address(Struct, frozen=True):
    folder: str
    endpoint: str

    def settings(self) -> OrchaSettings:
        host = str(socket_folder(Path(self.folder))).replace("\\", "\\\\").replace("'", "\\'")
        # What is left open here, libpq would take from PG* variables that are meant for another database.
        database = (
            f"host='{host}' hostaddr='' port={PORT} user={USER} dbname=postgres options='' "
            "sslmode=disable sslrootcert='' gssencmode=disable channel_binding=disable target_session_attrs=any"
        )
        return OrchaSettings(
            kind="orcha",
            database=database,
            bucket=BUCKET,
            endpoint=self.endpoint,
            region="us-east-1",
            writable=True,
        )

    def why_down(self) -> str:
        try:
            account = Path(self.folder, ACCOUNT).read_text("utf-8")
        except OSError:
            account = "Its services were ended from outside, or no longer answer.\n"
        return (
            f"The sandbox has stopped. {account}Run again. If it recurs, check the free memory and the room "
            "in the temporary folder, and look for one document that causes it."
        )


class Services:
    """Starts at once. The supervisor ends everything when this process does, however it does."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise PipelineUnavailableError("The sandbox needs Linux or macOS. On Windows, use WSL.")
        self._folder: Path | None = None
        self._supervisor = subprocess.Popen(
            module_command("supervisor"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env={
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("AWS_", "PG", "MOTO_"))
            },
            # Ctrl-C must not reach the services before the run has cleaned up through them.
            start_new_session=True,
        )

    def wait_until_ready(self) -> Address:
        """The worker prints the address once all is set up. Anything else is an account of a failure."""
        output = self._supervisor.stdout
        assert output
        lines = []
        while select.select([output], [], [], _STARTING_SECONDS)[0] and (line := output.readline()):
            with suppress(msgspec.DecodeError):
                address = msgspec.json.decode(line, type=Address)
                self._folder = Path(address.folder)
                return address
            lines.append(line.decode(errors="replace"))
        account = "".join(lines[-_OUTPUT_LINES:]) or f"It gave no sign for {_STARTING_SECONDS} s.\n"
        raise PipelineUnavailableError(
            f"The sandbox did not start.\n{account}Check that the temporary folder (TMPDIR) has room "
            "and may hold programs, and that the 'sandbox' extra is installed."
        )

    def stop(self) -> None:
        self._supervisor.terminate()
        try:
            self._supervisor.communicate(timeout=_STOPPING_SECONDS)
        except subprocess.TimeoutExpired:
            self._supervisor.kill()
            self._supervisor.wait()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)  # in case the supervisor itself was killed
