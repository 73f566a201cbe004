"""Golden files, regression checks and evaluation for document pipelines whose output is never twice the same."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pytest_orcha_golden.diff import Change, Diff, Reason, Rules, Verdict, assert_matches, compare
    from pytest_orcha_golden.errors import (
        InputError,
        ManifestError,
        MissingExtraError,
        OrchaGoldenError,
        PipelineError,
        PipelineUnavailableError,
        RulesError,
        WriteError,
    )
    from pytest_orcha_golden.pipeline.protocols import (
        Document,
        Edge,
        Job,
        Matching,
        Output,
        Pipeline,
        PipelineContext,
        Tenancy,
    )
    from pytest_orcha_golden.runs.store import load_run
    from pytest_orcha_golden.suite.manifest import load_manifest
    from pytest_orcha_golden.suite.master_data import MasterData
    from pytest_orcha_golden.suite.model import Case, Tenant
else:
    # pytest imports this package at every start, so each name is loaded on first use.
    def __getattr__(name):
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"{__name__}.{home}"), name):
                    globals()[name] = getattr(module, name)
                    return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_HOMES = ("errors", "diff", "pipeline.protocols", "suite.manifest", "runs.store")

__all__ = [
    "Case",
    "Change",
    "Diff",
    "Document",
    "Edge",
    "InputError",
    "Job",
    "ManifestError",
    "MasterData",
    "Matching",
    "MissingExtraError",
    "OrchaGoldenError",
    "Output",
    "Pipeline",
    "PipelineContext",
    "PipelineError",
    "PipelineUnavailableError",
    "Reason",
    "Rules",
    "RulesError",
    "Tenancy",
    "Tenant",
    "Verdict",
    "WriteError",
    "assert_matches",
    "compare",
    "load_manifest",
    "load_run",
]
