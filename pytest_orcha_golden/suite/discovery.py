"""Finding the manifest, and telling ours from another tool's."""

import re
from pathlib import Path

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import read_text

DEFAULT_NAME = "manifest.yaml"
_KEY = r"""["']?(?:cases|match-groups)["']?[ \t]*:"""


def is_ours(path: Path) -> bool:
    """Whether the file has a top-level `cases` or `match-groups`, even if it does not parse."""
    try:
        text = read_text(path)
    except InputError:
        return False
    if not re.search(_KEY, text):
        return False
    if re.search(f"(?m)^{_KEY}", text):
        return True
    from pytest_orcha_golden.suite.yaml_nodes import parse_yaml

    try:
        root = parse_yaml(text, path, []).value
    except InputError:
        # Broken, so go by its looks: a flow map, a block that is indented as a whole, or our other keys.
        first = re.search(r"(?m)^([ \t]*)(?!---)([^#\s].?)", text)
        if first is None or first[2] == "{{":
            return False
        return first[2].startswith("{") or bool(re.search(f"(?m)^(?:{first[1]}{_KEY}|pipelines:)", text))
    return isinstance(root, dict) and not root.keys().isdisjoint(("cases", "match-groups"))


def find_manifest(start: Path) -> Path:
    """The nearest manifest at or above `start`: the one that pytest's settings name, else manifest.yaml."""
    for folder in (start, *start.parents):
        named = _named_in_pytest_settings(folder)
        if len(named) > 1:
            raise InputError(f"There are several manifests: {', '.join(named)}. Pick one with --manifest.")
        if named:
            return folder / named[0]
        path = folder / DEFAULT_NAME
        if path.is_file() and (folder == start or is_ours(path)):
            return path
    raise InputError(
        f"No {DEFAULT_NAME} in {start} or above it. Name one with --manifest, or start one with: orcha-golden init"
    )


def _named_in_pytest_settings(folder: Path) -> list[str]:
    for name in ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"):
        path = folder / name
        if not path.is_file() or "orcha_manifest" not in (text := read_text(path)):
            continue
        import configparser
        import shlex
        import tomllib

        try:
            if path.suffix == ".toml":
                data = tomllib.loads(text)
                section = data.get("pytest") or data.get("tool", {}).get("pytest", {})
                value = section.get("ini_options", section).get("orcha_manifest", [])
            else:
                parser = configparser.ConfigParser(interpolation=None)
                parser.read_string(text)
                value = parser.get(
                    "tool:pytest" if name == "setup.cfg" else "pytest", "orcha_manifest", fallback=""
                )
            return shlex.split(value) if isinstance(value, str) else list(value)
        except (ValueError, configparser.Error) as error:
            raise InputError(f"Cannot read {path}: {error}. Fix it, or pass --manifest.") from error
    return []
