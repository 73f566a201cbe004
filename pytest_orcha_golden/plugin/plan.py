"""From the final selection of tests to what is reused, what is submitted ahead, and what runs inline."""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress

import pytest
from msgspec import Struct, field

from pytest_orcha_golden.errors import OrchaGoldenError
from pytest_orcha_golden.plugin.ahead import batch_of, is_skipped, why_inline
from pytest_orcha_golden.plugin.item import CaseItem
from pytest_orcha_golden.plugin.overrides import overridden_fixtures
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.plugin.trial import AHEAD
from pytest_orcha_golden.runs.dispatch import Order
from pytest_orcha_golden.runs.record import Shard
from pytest_orcha_golden.suite.model import Case, MatchGroup


class Plan(Struct):
    """What the process that keeps the records must know. Under xdist, a worker sends it there."""

    manifests: list[str] = []
    cases: dict[str, tuple[str, str]] = {}
    """By node id: the manifest's path and the case's id."""
    tests: set[str] = set()
    """The node ids of all tests that use a pipeline."""
    orders: dict[str, list[Order]] = {}
    """For the xdist controller to submit, by manifest."""
    inline: Counter[str] = field(default_factory=Counter)
    shard: Shard | None = None


def plan_items(
    items: list[pytest.Item],
    locate: Callable[[pytest.Function], tuple[Suite, Case | MatchGroup | None]],
    plan: Plan,
    *,
    in_worker: bool,
) -> None:
    _find_reusable([item for item in items if isinstance(item, CaseItem)])
    batch: list[Order] = []
    current: Hashable = None
    # The items of one manifest differ in nothing that decides these.
    verdicts: dict[object, tuple[str | None, Hashable]] = {}
    for position, item in enumerate(items):
        if isinstance(item, CaseItem):
            plan.cases[item.nodeid] = (str(item.suite.manifest.path), item.subject.id)
        if is_skipped(item) or (isinstance(item, CaseItem) and item.reused):
            continue
        located = _ingesting(item, locate)
        reason = None
        if located:
            function, suite, subject = located
            plan.tests.add(item.nodeid)
            kin = item.parent if isinstance(item, CaseItem) else item
            if kin not in verdicts:
                verdicts[kin] = (why_inline(function, suite), (suite, batch_of(function)))
            reason, group = verdicts[kin]
        if not located or reason:
            plan.inline.update([reason] if reason else [])
            # Such a test may patch what the pipeline uses, so nothing may be in flight while it runs.
            current = None
            continue
        attempts = item.config.option.golden_repeat if isinstance(item, CaseItem) else 1
        keys = [f"{position} {attempt}" for attempt in range(attempts)]
        if group != current:
            batch, current = [], group
        orders = plan.orders.setdefault(str(suite.manifest.path), []) if in_worker else batch
        orders += [(key, subject.id) for key in keys]
        item.stash[AHEAD] = (keys, batch)


def _ingesting(
    item: pytest.Item, locate: Callable[[pytest.Function], tuple[Suite, Case | MatchGroup | None]]
) -> tuple[pytest.Function, Suite, Case | MatchGroup] | None:
    if isinstance(item, CaseItem):
        return item, item.suite, item.subject
    if isinstance(item, pytest.Function) and "orcha_ingest" in item.fixturenames:
        # A mistake here is raised by the test that it belongs to.
        with suppress(OrchaGoldenError):
            suite, subject = locate(item)
            return (item, suite, subject) if subject else None
    return None


def _find_reusable(items: list[CaseItem]) -> None:
    """This also hashes the documents, which has to come before they are submitted."""
    by_suite: dict[Suite, list[CaseItem]] = {}
    for item in items:
        if "orcha_case" not in overridden_fixtures(item):
            by_suite.setdefault(item.suite, []).append(item)
    for suite, members in by_suite.items():
        with suppress(OrchaGoldenError):
            stored = suite.reusable([item.subject for item in members])
            for item in members:
                item.reused = stored.get(item.subject.id)
