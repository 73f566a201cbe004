"""Which tests may have their documents submitted before they start. That must never change a result."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from pytest_orcha_golden.plugin.controller import INPUT_KEY, loaded_conftests
from pytest_orcha_golden.plugin.item import CaseItem
from pytest_orcha_golden.plugin.overrides import foreign_fixtures, is_installed, overridden_fixtures
from pytest_orcha_golden.plugin.suite import IN_PROCESS_KINDS, Suite

_PER_TEST_HOOKS = ("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call")


def is_skipped(item: pytest.Item) -> bool:
    try:
        xfail = evaluate_xfail_marks(item)
        return evaluate_skip_marks(item) is not None or bool(
            xfail and not xfail.run and not item.config.option.runxfail
        )
    except pytest.fail.Exception:
        return True


def batch_of(item: pytest.Function) -> Hashable:
    """Neighbours that agree in this are submitted together: their wider fixtures are then all set up."""
    shared = foreign_fixtures(item)
    pipeline_is_theirs = "orcha_pipeline" in overridden_fixtures(item)
    narrow = pipeline_is_theirs or any(fixture.scope != "session" for fixture in shared)
    parameters = item.callspec.indices if hasattr(item, "callspec") else {}
    return item.parent if narrow else None, tuple((id(f), parameters.get(f.argname)) for f in shared)


def why_inline(item: pytest.Function, suite: Suite) -> str | None:
    """Why this item's document must wait for the item, if it must."""
    option = item.config.option
    if any(getattr(option, name, False) for name in ("maxfail", "usepdb", "trace", "stepwise")):
        return "the run may stop at the first failure (-x, --maxfail, --pdb or --stepwise)"
    overridden = overridden_fixtures(item)
    if replaced := sorted(overridden - {"orcha_pipeline", "orcha_golden"}):
        return f"{replaced[0]} is overridden"
    shared = foreign_fixtures(item)
    if per_test := [fixture.argname for fixture in shared if fixture.scope == "function"]:
        return f"the function-scoped fixture {per_test[0]} must be set up first"
    for hook in _PER_TEST_HOOKS:
        if not all(is_installed(found.function) for found in getattr(item.ihook, hook).get_hookimpls()):
            return f"the hook {hook} of this project may skip or prepare a test"
    if not isinstance(item, CaseItem) and not _starts_by_ingesting(item.function):
        return "the test does something before it calls orcha_ingest()"
    if worker := getattr(item.config, "workerinput", None):
        if worker[INPUT_KEY]["dist"] == "each":
            return "--dist each runs every test in every worker"
        if needed := [*sorted(overridden & {"orcha_pipeline"}), *(fixture.argname for fixture in shared)]:
            return f"under xdist only a worker has the fixture {needed[0]}; a run without -n is quicker"
        if suite.entry.kind in IN_PROCESS_KINDS and not isinstance(item, CaseItem):
            return "under xdist only a worker imports their test module; a run without -n is quicker"
        if suite.entry.kind in IN_PROCESS_KINDS and _conftests(item.config, item.path) - set(
            worker[INPUT_KEY]["conftests"]
        ):
            return "under xdist only a worker loads their conftest.py; a run without -n is quicker"
    return None


def _conftests(config: pytest.Config, path: Path) -> set[str]:
    return {name for name in loaded_conftests(config) if path.is_relative_to(Path(name).parent)}


@cache
def _starts_by_ingesting(function: Callable[..., object]) -> bool:
    """Whether the test's first act is `orcha_ingest()`. Anything earlier might patch, prepare or skip."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError, TypeError):
        return False
    if hasattr(function, "__wrapped__") or not isinstance(definition, ast.FunctionDef):
        return False
    body = definition.body[1:] if ast.get_docstring(definition) else definition.body
    if not body or not isinstance(body[0], ast.Assign | ast.AnnAssign | ast.Assert | ast.Expr):
        return False
    nodes = list(ast.walk(body[0]))
    if any(isinstance(node, ast.BoolOp | ast.IfExp | ast.Lambda) for node in nodes):
        return False
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    first = min(calls, key=lambda call: (call.end_lineno or 0, call.end_col_offset or 0), default=None)
    return first is not None and ast.unparse(first) == "orcha_ingest()"
