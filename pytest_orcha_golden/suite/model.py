"""A loaded suite: defaults merged, paths resolved, everything checked."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.diff import Json, Pattern, Rules
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.spec import (
    EdgeSpec,
    EvaluationSettings,
    ExpectedEdge,
    LlmSettings,
    PipelineSettings,
)
from pytest_orcha_golden.suite.validation import Schemas
from pytest_orcha_golden.suite.wording import did_you_mean

STATE_FOLDER = ".orcha-golden"


class Tenant(Struct, frozen=True, kw_only=True, rename="kebab"):
    """The company that receives the documents. It has an `id` once a pipeline has created it."""

    name: str = "Test GmbH"
    country: str | None = None
    vat_id: str | None = None
    tax_id: str | None = None
    address: str | None = None
    master_data: MasterData = MasterData()
    id: str | None = None


class Expectations(Struct, frozen=True):
    """What a person has said about single fields of one golden."""

    pinned: tuple[Pattern, ...] = ()
    known_failures: tuple[tuple[Pattern, str], ...] = ()
    alternatives: tuple[tuple[Pattern, tuple[Json, ...]], ...] = ()

    def patterns(self) -> list[tuple[str, Pattern]]:
        """Each pattern, with the manifest key that it stands under."""
        return [
            *(("pinned", pattern) for pattern in self.pinned),
            *(("known-failures", pattern) for pattern, _ in self.known_failures),
            *(("alternatives", pattern) for pattern, _ in self.alternatives),
        ]


class Case(Struct, frozen=True, kw_only=True):
    id: str
    pdf: Path
    golden: Path
    rules: Rules
    tenant: Tenant
    description: str = ""
    type: str | None = None
    tags: tuple[str, ...] = ()
    expectations: Expectations = Expectations()
    line: int = 1


class MatchGroup(Struct, frozen=True, kw_only=True):
    id: str
    cases: tuple[Case, ...]
    golden: Path
    tenant: Tenant
    expected_edges: tuple[ExpectedEdge, ...] = ()
    forbidden_edges: tuple[EdgeSpec, ...] = ()
    description: str = ""
    tags: tuple[str, ...] = ()
    line: int = 1


class PipelineEntry(Struct, frozen=True):
    """A named pipeline. `settings()` reads its variables, so only the one in use needs them."""

    name: str
    kind: str
    settings: Callable[[], PipelineSettings]


class Manifest(Struct, frozen=True, kw_only=True):
    path: Path
    root: Path
    pipelines: Mapping[str, PipelineEntry]
    cases: Mapping[str, Case]
    match_groups: Mapping[str, MatchGroup]
    rules: Rules
    tenant: Tenant
    schemas: Schemas
    llm: Callable[[], LlmSettings]
    evaluation: EvaluationSettings

    @property
    def state_folder(self) -> Path:
        return self.root / STATE_FOLDER

    @property
    def subjects(self) -> list[Case | MatchGroup]:
        return [*self.cases.values(), *self.match_groups.values()]

    def pipeline(self, name: str | None = None) -> PipelineEntry:
        """The pipeline named here, else by ORCHA_GOLDEN_PIPELINE, else the first."""
        if not self.pipelines:
            raise InputError(
                f"{self.path} has no pipeline. Add one, such as: "
                'pipelines: {mine: {kind: function, call: "my_app:extract"}}'
            )
        name = name or os.environ.get("ORCHA_GOLDEN_PIPELINE") or next(iter(self.pipelines))
        if name not in self.pipelines:
            raise InputError(f"{self.path} has no pipeline {name!r}. {did_you_mean(name, self.pipelines)}")
        return self.pipelines[name]

    def pipeline_or_fixture(self, name: str | None = None) -> PipelineEntry:
        """As `pipeline`, but a manifest may have none where the `orcha_pipeline` fixture is overridden."""
        if self.pipelines:
            return self.pipeline(name)
        return PipelineEntry("orcha_pipeline", "fixture", lambda: PipelineSettings(kind="fixture"))

    def case(self, case_id: str) -> Case:
        if case_id not in self.cases:
            raise InputError(f"{self.path} has no case {case_id!r}. {did_you_mean(case_id, self.cases)}")
        return self.cases[case_id]

    def subject(self, subject_id: str) -> Case | MatchGroup | None:
        return self.cases.get(subject_id) or self.match_groups.get(subject_id)

    def relative(self, path: Path) -> str:
        """A path as the manifest would write it."""
        text, prefix = str(path), f"{self.root}{os.sep}"
        short = text[len(prefix) :] if text.startswith(prefix) else os.path.relpath(text, self.root)
        return short.replace(os.sep, "/")
