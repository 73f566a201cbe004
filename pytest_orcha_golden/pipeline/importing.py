"""Importing the user's code by name."""

import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from pytest_orcha_golden.errors import InputError


def import_object(reference: str, folder: Path) -> Any:
    """The object that `module:name` names, with `folder` on the path."""
    module, _, name = reference.partition(":")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        return reduce(getattr, name.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {reference!r}: {type(error).__name__}: {error}. It must be `module:name`, "
            f"with the module installed or in {folder}."
        ) from error
