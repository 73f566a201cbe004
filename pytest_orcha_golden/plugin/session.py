"""The plugin's state for one run. It is registered only once there is work for it."""

import hashlib
import os
import threading
from collections.abc import Generator
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_orcha_golden.errors import InputError, OrchaGoldenError
from pytest_orcha_golden.pipeline.kinds import new_run_id
from pytest_orcha_golden.plugin.controller import INPUT_KEY
from pytest_orcha_golden.plugin.golden import Explainer
from pytest_orcha_golden.plugin.item import CaseItem
from pytest_orcha_golden.plugin.options import named_manifests
from pytest_orcha_golden.plugin.plan import Plan, plan_items
from pytest_orcha_golden.plugin.recorder import Recorder
from pytest_orcha_golden.plugin.shutdown import Shutdown
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.plugin.trial import TRIAL, Trial
from pytest_orcha_golden.plugin.worker import Link
from pytest_orcha_golden.runs.dispatch import Dispatcher
from pytest_orcha_golden.runs.record import Shard, Status, encode
from pytest_orcha_golden.suite.discovery import find_manifest
from pytest_orcha_golden.suite.manifest import load_manifest
from pytest_orcha_golden.suite.model import Case, MatchGroup

_SESSION = pytest.StashKey["GoldenSession"]()


def golden_session(config: pytest.Config) -> "GoldenSession":
    if _SESSION not in config.stash:
        config.stash[_SESSION] = GoldenSession(config)
    return config.stash[_SESSION]


class GoldenSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._run_id = new_run_id()
        self._suites: dict[str, Suite] = {}
        self._refused: dict[str, OrchaGoldenError] = {}
        self._nearest: dict[Path, Path] = {}
        self._plan = Plan()
        self._starting = threading.Lock()
        worker = getattr(config, "workerinput", None)
        self._link = Link(worker[INPUT_KEY]["channel"]) if worker else None
        self._recorder = None if worker else Recorder(config, self._run_id, self._suites)
        self._shutdown = Shutdown(self._suites, self._link, self._recorder)
        for plugin in (self, Explainer(), self._recorder, self._shutdown):
            if plugin:
                config.pluginmanager.register(plugin)

    def suite(self, path: Path) -> Suite:
        name = os.path.normpath(path)
        if name not in self._suites and name not in self._refused:
            try:
                self._suites[name] = Suite(load_manifest(name), self._config, self._run_id, self._link)
            except OrchaGoldenError as error:
                self._refused[name] = error
        if name in self._refused:
            raise InputError(str(self._refused[name]))
        return self._suites[name]

    def suite_of(self, test: pytest.Item) -> Suite:
        """The manifest that a hand-written test's marker names, else the settings', else the nearest."""
        marker = test.get_closest_marker("orcha_case")
        if marker and "manifest" in marker.kwargs:
            return self.suite(self._config.rootpath / marker.kwargs["manifest"])
        return self._suite_near(test.path.parent)

    def main_suite(self) -> Suite:
        if len(self._suites) > 1:
            raise InputError(
                "`orcha_pipeline` is one manifest's pipeline, and this run has several. Run them one at a time."
            )
        return next(iter(self._suites.values()), None) or self._suite_near(self._config.invocation_params.dir)

    def trial(self, item: pytest.Function) -> Trial:
        return Trial.of(item, *self._locate(item))

    def keep_shard(self, items: list[pytest.Item]) -> None:
        """Deal the tests out in the order of their ids, which is the same on every machine."""
        index, count = self._config.option.golden_shard
        everyone = sorted({item.nodeid for item in items})
        ours = set(everyone[index - 1 :: count])
        self._config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in ours])
        items[:] = [item for item in items if item.nodeid in ours]
        if everyone:
            selection = hashlib.sha256(encode(everyone)).hexdigest()[:16]
            self._plan.shard = Shard(index=index, count=count, selection=selection)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = self._config.option
        if any(getattr(option, name, False) for name in ("collectonly", "setuponly", "setupplan")):
            return
        plan_items(session.items, self._locate, self._plan, in_worker=self._link is not None)
        self._plan.manifests = list(self._suites)
        if self._link:
            self._link.tell(self._plan)
        if self._link or not session.testsfailed or option.continue_on_collection_errors:
            self.adopt(self._plan)

    def adopt(self, plan: Plan) -> None:
        self._plan = plan
        for path in plan.manifests:
            self.suite(Path(path))
        self._shutdown.arm()
        if self._recorder:
            self._recorder.begin(plan)

    def dispatcher_for_worker(self, manifest: str, *, claiming: bool) -> Dispatcher:
        """In the xdist controller. A worker's first claim sets off all the work that is done ahead."""
        with self._starting:
            dispatcher = self.suite(Path(manifest)).dispatcher
            if claiming and manifest in self._plan.orders:
                pipeline = dispatcher.pipeline()
                dispatcher.start(self._plan.orders.pop(manifest), pipeline)
        return dispatcher

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """The record travels on the report, which is how it reaches the xdist controller."""
        report = yield
        kept: list[str] = []
        if (
            report.failed
            and report.when != "teardown"
            and self._config.option.golden_keep
            and TRIAL in item.stash
        ):
            kept = item.stash[TRIAL].keep()
        if isinstance(item, CaseItem) and item.record:
            status: Status = "failed" if report.failed else "xfailed" if report.skipped else "passed"
            record, item.record = replace(item.record, status=status, kept_tenants=tuple(kept)), None
            report.orcha_golden = encode(record).decode()  # type: ignore[attr-defined]
        elif kept:
            report.orcha_golden_kept = kept  # type: ignore[attr-defined]
        return report

    def _suite_near(self, folder: Path) -> Suite:
        if folder not in self._nearest:
            named = named_manifests(self._config)
            above = [path for path in named if folder.is_relative_to(path.parent)]
            self._nearest[folder] = (
                max(above, key=lambda path: len(path.parts))
                if above
                else named[0]
                if named
                else find_manifest(folder)
            )
        return self.suite(self._nearest[folder])

    def _locate(self, item: pytest.Function) -> tuple[Suite, Case | MatchGroup | None]:
        if isinstance(item, CaseItem):
            return item.suite, item.subject
        suite, marker = self.suite_of(item), item.get_closest_marker("orcha_case")
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        case_id = parameters.get("_orcha_trial") or (marker.args[0] if marker and marker.args else None)
        return suite, None if case_id is None else suite.manifest.case(str(case_id))
