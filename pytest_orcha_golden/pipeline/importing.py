"""Importing the user's code by name."""

import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from pytest_orcha_golden.errors import InputError

_folders: set[Path] = set()


def import_object(reference: str, folder: Path) -> Any:
    """The object that `module:name` names, with `folder` on the path."""
    module, _, name = reference.partition(":")
    _refuse_namesakes(module.partition(".")[0], folder)
    _folders.add(folder)
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))
    try:
        return reduce(getattr, name.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {reference!r}: {type(error).__name__}: {error}. It must be `module:name`, "
            f"with the module installed or in {folder}."
        ) from error


def _refuse_namesakes(wanted: str, folder: Path) -> None:
    """Python keeps one module of each name, so a second manifest would silently run the first one's code."""
    for own in [*folder.glob("*.py"), *folder.glob("*/__init__.py")]:
        name = own.parent.name if own.parent != folder else own.stem
        loaded = getattr(sys.modules.get(name), "__file__", None)
        if not loaded or name in ("conftest", "__init__") or Path(loaded).resolve() == own.resolve():
            continue
        if name == wanted or any(Path(loaded) == other / own.relative_to(folder) for other in _folders):
            raise InputError(
                f"Cannot import {own}: a module {name!r} is loaded already, from {loaded}. "
                "Rename one of them, or run the manifests one at a time."
            )
