"""Gathers the records of a run, in the one process that stores them, writes the reports and prints the summary."""

import os
import time
from collections.abc import Generator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from pytest_orcha_golden.correctness.check import as_error, blank_record
from pytest_orcha_golden.correctness.reports import write_reports
from pytest_orcha_golden.errors import OrchaGoldenError
from pytest_orcha_golden.plugin.plan import Plan
from pytest_orcha_golden.plugin.progress import Progress
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.plugin.summary import write_summary
from pytest_orcha_golden.runs.record import CaseRecord, Failure, Run, decode_record

_SAVE_SECONDS = 1.0


class Recorder:
    def __init__(self, config: pytest.Config, run_id: str, suites: Mapping[str, Suite]) -> None:
        self.problems: list[str] = []
        self._config = config
        self._suites = suites
        self._header = Run(id=run_id, pipeline="", started=datetime.now(UTC).isoformat(timespec="seconds"))
        self._plan: Plan | None = None
        self._records: dict[str, CaseRecord] = {}
        self._unsaved: list[str] = []
        self._skipped: set[str] = set()
        self._kept: list[str] = []
        self._progress: Progress | None = None
        self._began = self._saved_at = time.monotonic()
        self._cpu_began = time.process_time()

    def begin(self, plan: Plan) -> None:
        self._plan = plan
        self._began, self._cpu_began = time.monotonic(), time.process_time()
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if plan.tests and reporter:
            self._progress = Progress(
                plan.tests, lambda: sum(s.dispatcher.in_flight for s in self._suites.values())
            )
            self._config.pluginmanager.register(self._progress)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            gap = f"pytest could not collect {report.nodeid or 'the tests'}. Put that right, and run again."
            self._header = replace(self._header, gaps=tuple(dict.fromkeys([*self._header.gaps, gap])))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._kept += [
            f"Kept tenant {kept} of {report.nodeid}" for kept in getattr(report, "orcha_golden_kept", ())
        ]
        if self._plan is None or report.nodeid not in self._plan.cases:
            return
        if encoded := report.__dict__.pop("orcha_golden", None):
            self._add(report.nodeid, decode_record(encoded))
        elif report.skipped:
            self._skipped.add(report.nodeid)
        elif report.failed:
            earlier = self._records.get(report.nodeid) if report.when == "teardown" else None
            if earlier is None or earlier.status != "failed":
                self._add(
                    report.nodeid, self._crash_record(report, earlier, *self._plan.cases[report.nodeid])
                )

    def finish(self, session: pytest.Session) -> None:
        if self._progress:
            self._progress.stop()
        if self._plan is None:
            if session.exitstatus == pytest.ExitCode.OK:
                return
            # An earlier run's report must not stay in place and pass for this one's.
            self._plan = Plan()
            self._header = replace(
                self._header, gaps=self._header.gaps or ("The run ended before any case started.",)
            )
        self._save()
        suites = [suite for suite in self._suites.values() if self._run(suite).cases]
        for suite in suites:
            self._try(suite.store.prune, {*suite.manifest.cases, *suite.manifest.match_groups})
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._plan.shard:
            session.exitstatus = pytest.ExitCode.OK
        if not self._write_reports() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """Ours comes last, to be the screen that the user sees. A pipeline that is down is reported once."""
        failed = terminalreporter.stats.get("failed", [])
        everything, seen = list(failed), set[str]()
        for position, report in enumerate(everything):
            error = self._records[report.nodeid].error if report.nodeid in self._records else None
            if error and error.whole_pipeline:
                failed[position] = None if error.message in seen else report
                seen.add(error.message)
        failed[:] = filter(None, failed)
        try:
            yield
        finally:
            failed[:] = everything
        if self._plan:
            runs = [(suite, self._run(suite)) for suite in self._suites.values()]
            notes = [*self._kept, *dict.fromkeys(self.problems)]
            write_summary(terminalreporter, runs, self._plan, notes, time.process_time() - self._cpu_began)

    def _add(self, nodeid: str, record: CaseRecord) -> None:
        if self._plan and len(self._suites) > 1:
            home = os.path.relpath(self._plan.cases[nodeid][0], self._config.rootpath)
            record = replace(record, manifest=Path(home).as_posix())
        self._records[nodeid] = record
        self._unsaved.append(nodeid)
        # A slow pipeline's output is saved at once; a quick one's in batches, as it is cheap to lose.
        if (
            len(self._records) == 1
            or record.seconds > _SAVE_SECONDS
            or time.monotonic() - self._saved_at > _SAVE_SECONDS
        ):
            self._save()

    def _save(self) -> None:
        assert self._plan is not None
        for path, suite in self._suites.items():
            if records := [
                self._records[nodeid] for nodeid in self._unsaved if self._plan.cases[nodeid][0] == path
            ]:
                self._try(suite.store.save, self._run(suite), records)
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _run(self, suite: Suite | None) -> Run:
        """The run of one suite, or of all."""
        assert self._plan is not None
        path = suite and str(suite.manifest.path)
        tests = {
            nodeid: case_id for nodeid, (home, case_id) in self._plan.cases.items() if path in (None, home)
        }
        unrecorded = [nodeid for nodeid in tests if nodeid not in self._records]
        first = suite or next(iter(self._suites.values()), None)
        return replace(
            self._header,
            pipeline=first.entry.name if first else "",
            commit=first.commit if first else None,
            seconds=round(time.monotonic() - self._began, 3),
            shard=self._plan.shard,
            skipped=tuple(tests[nodeid] for nodeid in unrecorded if nodeid in self._skipped),
            unfinished=tuple(tests[nodeid] for nodeid in unrecorded if nodeid not in self._skipped),
            cases=tuple(self._records[nodeid] for nodeid in tests if nodeid in self._records),
        )

    def _write_reports(self) -> bool:
        folder, option = self._config.invocation_params.dir, self._config.option
        paths = {
            kind: folder / name
            for kind in ("json", "html", "markdown")
            if (name := getattr(option, f"golden_{kind}"))
        }
        main = next(iter(self._suites.values()), None)
        if os.environ.get("GITHUB_ACTIONS") == "true":
            from pytest_orcha_golden.correctness.github import write_step_summary

            for suite in self._suites.values():
                run = self._run(suite)
                self._try(write_step_summary, run, suite.commands_for(run))
        root = main.manifest.root if main else Path(folder)
        return not paths or self._try(
            write_reports, self._run(None), paths, root, main and main.commands_for(self._run(main))
        )

    def _crash_record(
        self, report: pytest.TestReport, earlier: CaseRecord | None, path: str, case_id: str
    ) -> CaseRecord:
        """For a case that failed outside its verdict: a fixture raised, or its xdist worker died."""
        suite = self._suites[path]
        subject = suite.manifest.subject(case_id)
        assert subject is not None
        crash = getattr(report.longrepr, "reprcrash", None)
        failure = Failure.of(OrchaGoldenError(crash.message if crash else str(report.longrepr)))
        record = earlier or replace(
            blank_record(suite.manifest, subject, suite.entry), produced_at=time.time()
        )
        return as_error(replace(record, outputs=()), failure)

    def _try(self, step: Any, *arguments: object) -> bool:
        """A full disk must not cost the user the results on the screen."""
        try:
            step(*arguments)
        except OrchaGoldenError as error:
            self.problems.append(str(error))
            return False
        return True
