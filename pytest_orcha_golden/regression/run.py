"""Requeueing documents side by side, and judging each as it comes back."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from pytest_orcha_golden.diff import Diff, Json, compare
from pytest_orcha_golden.errors import OrchaGoldenError, PipelineUnavailableError
from pytest_orcha_golden.files import read_bytes
from pytest_orcha_golden.llm import Model
from pytest_orcha_golden.pipeline.history import History, Ingestion
from pytest_orcha_golden.pipeline.protocols import Output
from pytest_orcha_golden.regression.baseline import pick_baseline
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.fetching import Wanted
from pytest_orcha_golden.regression.folder import ReportFolder
from pytest_orcha_golden.regression.goldens import Goldens
from pytest_orcha_golden.regression.inspection import inspect
from pytest_orcha_golden.regression.judge import judge
from pytest_orcha_golden.regression.verdicts import DocumentResult, Verdict
from pytest_orcha_golden.runs.checkout import head_commit
from pytest_orcha_golden.runs.scheduler import Finished, Scheduler
from pytest_orcha_golden.suite.model import Case, Manifest
from pytest_orcha_golden.threads import as_they_finish, map_in_threads


class Regression:
    """A report is written as soon as its document is judged, so an interrupted run keeps what it paid for."""

    def __init__(
        self,
        manifest: Manifest,
        history: History,
        folder: ReportFolder,
        *,
        baseline: str | None = None,
        model: Model | None = None,
        progress: Callable[[DocumentResult], None] = lambda result: None,
    ) -> None:
        self._rules = manifest.rules
        self._goldens = Goldens(manifest)
        self._head = head_commit(manifest.root)
        self._history, self._folder, self._baseline = history, folder, baseline
        self._model, self._progress = model, progress
        self._results: dict[str, DocumentResult] = {}
        self._unclear: dict[str, Diff] = {}

    def run(self, wanted: Sequence[Wanted], scheduler: Scheduler) -> list[DocumentResult]:
        baselines = {it.id: baseline for it in wanted if (baseline := self._begin(it))}
        jobs: dict[Future[Finished[Output]], str] = {
            scheduler.run(partial(self._history.requeue, document_id)): document_id
            for document_id in baselines
        }
        for future in as_they_finish(jobs):
            self._finish(
                self._compared(self._results[jobs[future]], baselines[jobs[future]], future.result())
            )
        errors = [future.result().error for future in jobs]
        if errors and all(isinstance(error, PipelineUnavailableError) for error in errors):
            raise PipelineUnavailableError(str(errors[0]))
        if self._model:
            map_in_threads(partial(self._inspect, self._model), list(self._unclear), self._model.concurrency)
        return [self._results[it.id] for it in wanted]

    def _begin(self, wanted: Wanted) -> Ingestion | None:
        """The document's baseline. Without one it has failed, and is not paid for."""
        result = DocumentResult(
            id=wanted.id, document=wanted.document, new_commit=self._head, error=wanted.error
        )
        if not result.error:
            try:
                baseline = pick_baseline(self._history.ingestions(wanted.id), self._baseline)
            except PipelineUnavailableError:
                raise
            except OrchaGoldenError as error:
                result = replace(result, error=str(error))
            else:
                self._results[wanted.id] = replace(result, baseline_commit=baseline.commit_sha)
                return baseline
        self._finish(result)
        return None

    def _compared(
        self, result: DocumentResult, baseline: Ingestion, finished: Finished[Output]
    ) -> DocumentResult:
        if finished.result is None:
            return replace(result, error=str(finished.error))
        result = replace(result, new_commit=finished.result.commit_sha or self._head)
        if finished.result.data is None:
            return replace(
                result, error="The re-ingestion completed without structured data. See the pipeline's log."
            )
        try:
            diff = compare(baseline.data, finished.result.data, self._rules)
        except OrchaGoldenError as error:
            return replace(result, error=str(error))
        return self._judged(result, diff) if diff.material else result

    def _judged(self, result: DocumentResult, diff: Diff) -> DocumentResult:
        """A file or a golden that cannot be read costs its evidence, not the result."""
        document = result.document
        assert document
        content, printed, notes = None, Printed(), []
        goldens: list[tuple[Case, Json]] = []
        try:
            content = self._history.download(document)
            printed = Printed.of(content)
        except OrchaGoldenError as error:
            notes.append(f"The document's text gave no evidence. {error}")
        try:
            goldens = self._goldens.of(content) if content else []
        except OrchaGoldenError as error:
            notes.append(f"No golden gave evidence. {error}")
        result = replace(result, changes=judge(diff, printed, goldens), notes=tuple(notes))
        if result.verdict is Verdict.UNCLEAR and content:
            self._unclear[result.id] = diff
            result = replace(result, file=self._folder.save_file(document, content))
        return result

    def _inspect(self, model: Model, document_id: str) -> None:
        result = self._results[document_id]
        assert result.file
        self._results[document_id] = result = inspect(
            result, self._unclear[document_id], read_bytes(result.file), model
        )
        self._folder.write(result)

    def _finish(self, result: DocumentResult) -> None:
        self._results[result.id] = result
        self._folder.write(result)
        self._progress(result)
