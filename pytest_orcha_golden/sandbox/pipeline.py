"""The Orcha adapter, pointed at the sandbox's services."""

from contextlib import suppress
from pathlib import Path

import msgspec

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.errors import PipelineError
from pytest_orcha_golden.orcha.backend import Backend
from pytest_orcha_golden.orcha.pipeline import OrchaPipeline
from pytest_orcha_golden.pipeline.protocols import PipelineContext
from pytest_orcha_golden.sandbox.services import Address, Services

# A service of the sandbox that has ended does not come back.
_OUTAGE_SECONDS = 2.0


class SandboxPipeline(OrchaPipeline):
    """`services` is None in a process that has only joined them."""

    def __init__(self, address: Address, context: PipelineContext, services: Services | None) -> None:
        # The journal goes with the services: it would outlive the things that it names.
        state = Path(address.folder) / "state"
        super().__init__(
            Backend(
                address.settings(),
                context,
                state_folder=state,
                outage_seconds=_OUTAGE_SECONDS,
                why_down=address.why_down,
            )
        )
        self._address = address
        self._services = services

    def share(self) -> Json:
        shared: Json = msgspec.to_builtins(self._address)
        return shared

    def close(self) -> None:
        try:
            with suppress(PipelineError):  # what could not be removed ends with the services
                super().close()
        finally:
            if services := self._services:
                self._services = None
                services.stop()
