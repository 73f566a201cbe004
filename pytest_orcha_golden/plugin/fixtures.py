"""The fixtures. Each can be overridden in a conftest.py, and the manifest's own cases then use the override."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_orcha_golden.pipeline.protocols import Pipeline
    from pytest_orcha_golden.plugin.golden import Golden
    from pytest_orcha_golden.plugin.trial import Trial
    from pytest_orcha_golden.suite.master_data import MasterData
    from pytest_orcha_golden.suite.model import Case, MatchGroup, Tenant

__all__ = [
    "_orcha_trial",
    "orcha_case",
    "orcha_golden",
    "orcha_ingest",
    "orcha_master_data",
    "orcha_pipeline",
    "orcha_tenant",
]


@pytest.fixture(scope="session")
def orcha_pipeline(pytestconfig: pytest.Config) -> Pipeline:
    """The manifest's pipeline, opened once a run."""
    from pytest_orcha_golden.plugin.session import golden_session

    with without_traceback():
        return golden_session(pytestconfig).main_suite().dispatcher.pipeline()


@pytest.fixture
def _orcha_trial(request: pytest.FixtureRequest) -> Trial:
    from pytest_orcha_golden.plugin.session import golden_session

    with without_traceback():
        return golden_session(request.config).trial(request.node)


@pytest.fixture
def orcha_case(request: pytest.FixtureRequest, _orcha_trial: Trial) -> Case | MatchGroup:
    """The case that the `orcha_case` marker names."""
    with without_traceback():
        return _orcha_trial.marked_subject(getattr(request, "param", None))


@pytest.fixture
def orcha_tenant(_orcha_trial: Trial) -> Tenant:
    """A tenant for this test alone, removed afterwards."""
    with without_traceback():
        return _orcha_trial.tenant()


@pytest.fixture
def orcha_master_data(_orcha_trial: Trial, orcha_tenant: Tenant) -> MasterData:
    """The case's master data, seeded into the tenant."""
    with without_traceback():
        return _orcha_trial.seed(orcha_tenant, orcha_tenant.master_data).master_data


@pytest.fixture
def orcha_ingest(
    _orcha_trial: Trial, orcha_tenant: Tenant, orcha_master_data: MasterData
) -> Callable[..., Any]:
    """Call it to submit the case's document, or another case's by id, or a `Path`, and get the structured data."""
    with without_traceback():
        return _orcha_trial.ingester(orcha_tenant, orcha_master_data)


@pytest.fixture
def orcha_golden(orcha_case: Case) -> Golden:
    """The case's golden: `assert data == orcha_golden` is the semantic diff."""
    from pytest_orcha_golden.plugin.golden import Golden

    with without_traceback():
        return Golden.of(orcha_case)


@contextmanager
def without_traceback() -> Iterator[None]:
    """Our errors say all there is to say."""
    from pytest_orcha_golden.errors import OrchaGoldenError

    try:
        yield
    except OrchaGoldenError as error:
        raise Refused(error) from None


class Refused(pytest.fail.Exception):  # type: ignore[name-defined,misc]
    def __init__(self, error: Exception) -> None:
        from pytest_orcha_golden.markup.terminal import printable

        super().__init__(printable(str(error)), pytrace=False)
        self.error = error
