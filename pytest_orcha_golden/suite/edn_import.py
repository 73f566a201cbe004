"""Converting a suite from EDN. Each new file stands beside its source, so every path stays valid."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import yaml

from pytest_orcha_golden.diff import FieldPath, generalize, parse_json
from pytest_orcha_golden.errors import InputError, ManifestError
from pytest_orcha_golden.suite.discovery import DEFAULT_NAME
from pytest_orcha_golden.suite.edn import EdnMap, EdnSet, read_edn
from pytest_orcha_golden.suite.manifest import load_manifest
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup
from pytest_orcha_golden.suite.new_files import NewFiles
from pytest_orcha_golden.suite.starter import SCHEMA_LINE, pipelines_section, schema_file
from pytest_orcha_golden.suite.yaml_nodes import Node, parse_yaml

_encode = msgspec.json.Encoder(decimal_format="number").encode


class Imported(msgspec.Struct, frozen=True):
    manifest: Manifest
    files: list[Path]
    added_pipeline: bool


def import_edn(source: Path) -> Imported:
    return _Importer(source).run()


class _Importer:
    def __init__(self, source: Path) -> None:
        self._source = source
        self._folder = source.parent
        self._target = source.with_name(DEFAULT_NAME)
        self._files: dict[Path, bytes] = {}
        self._suite = read_edn(source)
        if not isinstance(self._suite, EdnMap) or "cases" not in self._suite:
            raise InputError(f"{source} is not a manifest. Name the file that holds a map with :cases.")

    def run(self) -> Imported:
        self._translate()
        # Only the loader knows each case's golden, and it reads from disk. So a draft is tried first.
        with NewFiles() as draft:
            manifest = self._write(draft)
            draft.undo()
        self._convert_goldens(manifest)
        with NewFiles() as new:
            return Imported(self._write(new), new.paths, not self._suite.get("pipelines"))

    def _translate(self) -> None:
        cases = _maps(self._suite["cases"])
        scopes = [("", it) for it in _maps([self._suite.get("defaults")])]
        scopes += [(f"case-{number}-", case) for number, case in enumerate(cases, 1)]
        for prefix, scope in scopes:
            self._rename_tenant(scope)
            for tables in _maps([scope.get("master-data")]):
                tables.update({key: self._table(it, f"{prefix}{key}") for key, it in tables.items()})
        for subject in (*cases, *_maps(self._suite.get("match-groups"))):
            if _is_edn(subject.get("golden")):
                subject["golden"] = _json_name(subject["golden"])

    def _rename_tenant(self, scope: EdnMap) -> None:
        if "legal-entity" in scope:
            if "tenant" in scope:
                line = scope.lines["tenant"]
                raise InputError(f"{self._source}:{line}: :tenant and :legal-entity are one thing. Keep one.")
            scope["tenant"] = scope.pop("legal-entity")
            scope.lines["tenant"] = scope.lines["legal-entity"]

    def _table(self, given: Any, name: str) -> Any:
        """The file that the new manifest names for a table, be it in an EDN file or written in place."""
        if isinstance(given, list):
            file, rows = f"master-data/{re.sub('[^a-z0-9-]', '_', name)}.json", given
        elif _is_edn(given):
            file, rows = _json_name(given), read_edn(self._path(given))
        else:
            return given
        content = _json_text(rows)
        if self._files.setdefault(self._path(file), content) != content:
            raise InputError(f"Two tables of {self._source} would both become {file}. Rename one's file.")
        return file

    def _convert_goldens(self, manifest: Manifest) -> None:
        entries = _maps(self._suite["cases"])
        root = parse_yaml(self._yaml(), self._target, [])
        nodes = root.at("cases").value if entries else []
        entry_at = {node.line: entry for node, entry in zip(_nodes(nodes), entries, strict=True)}
        subjects: list[Case | MatchGroup] = [*manifest.cases.values(), *manifest.match_groups.values()]
        for subject in subjects:
            target = self._path(manifest.relative(subject.golden))
            sources = [target.with_suffix(suffix) for suffix in (".edn", ".EDN")]
            if (source := next(filter(Path.exists, sources), None)) is None:
                continue
            if (golden := read_edn(source)) is None:
                raise InputError(f"{source} holds only nil. Restore it, or delete it.")
            self._files[target] = _json_text(golden)
            if subject.id in manifest.cases and (
                sets := dict.fromkeys(_set_patterns(golden, ()), "unordered")
            ):
                # JSON has only lists, and in a list order would count.
                entry = entry_at[subject.line]
                rules = entry["rules"] = entry.get("rules") or {}
                rules["fields"] = sets | (rules.get("fields") or {})

    def _write(self, new: NewFiles) -> Manifest:
        text = self._yaml()
        new.create({self._target: text.encode(), **schema_file(self._folder), **self._files})
        try:
            return load_manifest(self._target)
        except ManifestError as error:
            lines = dict(_source_lines(parse_yaml(text, self._target, []), self._suite, 1))
            problems = [self._at_source(problem, lines) for problem in error.problems]
            raise ManifestError([*problems, "Nothing was written."]) from None

    def _at_source(self, problem: str, lines: dict[int, int]) -> str:
        for path in self._files:
            source = path.with_suffix(".edn")
            problem = problem.replace(os.path.abspath(path), str(source) if source.exists() else path.stem)  # noqa: PTH100
        place = re.escape(os.path.abspath(self._target))  # noqa: PTH100
        return re.sub(rf"^{place}:(\d+)", lambda it: f"{self._source}:{lines.get(int(it[1]), 1)}", problem)

    def _yaml(self) -> str:
        sections = parse_json(_encode(self._suite), self._source)
        parts = [] if sections.get("pipelines") else [pipelines_section("orcha")]
        parts += [
            yaml.dump({key: value}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
            for key, value in sections.items()
            if value or key != "pipelines"
        ]
        return "\n".join([SCHEMA_LINE, *parts])

    def _path(self, file: str) -> Path:
        return Path(os.path.normpath(self._folder / file.replace("\\", "/")))


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """In `alternatives`, bare text that JSON takes for a number would be one."""
        style = '"' if re.match(r"[-\d]", data) or not data.isprintable() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict | list) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)


def _source_lines(node: Node, value: Any, line: int) -> Iterator[tuple[int, int]]:
    """Each line of the YAML, with the line of the EDN that it came from."""
    if isinstance(value, EdnMap) and isinstance(node.value, dict):
        yield node.line, min(value.lines.values(), default=line)
        for key, child in value.items():
            yield from _source_lines(node.at(key), child, value.lines.get(key, line))
    elif isinstance(value, list) and isinstance(node.value, list):
        for item, child in zip(node.value, value, strict=True):
            yield from _source_lines(item, child, line)
    if not isinstance(value, EdnMap) or node.line not in {it.line for it in _nodes(node.value)}:
        yield node.line, line


def _set_patterns(value: Any, path: FieldPath) -> Iterator[str]:
    if isinstance(value, EdnSet):
        yield generalize(path)
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _set_patterns(child, (*path, step))


def _nodes(value: str | list[Node] | dict[str, Node]) -> list[Node]:
    return [] if isinstance(value, str) else list(value.values() if isinstance(value, dict) else value)


def _maps(value: Any) -> list[EdnMap]:
    """Whatever has another shape is left for the loader to report."""
    return [item for item in value if isinstance(item, EdnMap)] if isinstance(value, list) else []


def _is_edn(value: Any) -> bool:
    return isinstance(value, str) and value.lower().endswith(".edn") and "\0" not in value


def _json_name(file: str) -> str:
    return f"{file[: -len('.edn')]}.json"


def _json_text(value: Any) -> bytes:
    return msgspec.json.format(_encode(value), indent=2) + b"\n"
