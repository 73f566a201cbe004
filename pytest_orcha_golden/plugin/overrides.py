"""Which fixtures of a test are the user's own."""

from typing import Any

import pytest

from pytest_orcha_golden.plugin import fixtures

OURS = frozenset(fixtures.__all__)
_BY_PARENT = pytest.StashKey[frozenset[str]]()


def overridden_fixtures(item: pytest.Function) -> frozenset[str]:
    """Those of our fixtures that a conftest, a module, a class or a parameter replaces for this item."""
    parent = item.parent
    assert parent is not None
    if _BY_PARENT not in parent.stash:
        manager = item.session._fixturemanager
        definitions = {name: manager.getfixturedefs(name, item) for name in OURS}
        parent.stash[_BY_PARENT] = frozenset(
            name
            for name, found in definitions.items()
            if found and found[-1].func.__module__ != fixtures.__name__
        )
    parameters = getattr(item, "callspec", None)
    return parent.stash[_BY_PARENT] | (OURS & set(parameters.params) if parameters else set()) - {
        "_orcha_trial"
    }


def foreign_fixtures(item: pytest.Function) -> list[Any]:
    """The definitions of the other fixtures that the item uses, less those that installed plugins bring unasked."""
    info = item._fixtureinfo
    return [
        definitions[-1]
        for name, definitions in info.name2fixturedefs.items()
        # pytest wraps the user's `setup_method` and the like in fixtures of its own.
        if name not in OURS
        and (name in info.argnames or name.startswith("_xunit") or not is_installed(definitions[-1].func))
    ]


def is_installed(function: Any) -> bool:
    """Whether it belongs to a package, this one included, and not to the project under test."""
    if getattr(function, "__module__", "").startswith(("pytest_orcha_golden.", "_pytest.")):
        return True
    filename = getattr(getattr(function, "__code__", None), "co_filename", "")
    return "site-packages" in filename or "dist-packages" in filename
