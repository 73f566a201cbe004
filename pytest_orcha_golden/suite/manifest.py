"""Loading a manifest, with every mistake in it reported at once."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_orcha_golden.diff import Rules
from pytest_orcha_golden.errors import InputError, ManifestError
from pytest_orcha_golden.suite.expectations import read_expectations
from pytest_orcha_golden.suite.globs import expand_glob
from pytest_orcha_golden.suite.golden import GOLDEN_FOLDER
from pytest_orcha_golden.suite.groups import check_members
from pytest_orcha_golden.suite.master_data import Account, BusinessPartner, CostCenter, read_entries
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup, Tenant
from pytest_orcha_golden.suite.names import id_problem, tag_problem
from pytest_orcha_golden.suite.pipelines import llm_settings, read_pipeline
from pytest_orcha_golden.suite.reader import Problems, Reader
from pytest_orcha_golden.suite.spec import (
    CaseSpec,
    DefaultsSpec,
    EvaluationSettings,
    LlmSettings,
    ManifestSpec,
    MatchGroupSpec,
)
from pytest_orcha_golden.suite.validation import Schemas
from pytest_orcha_golden.suite.wording import did_you_mean
from pytest_orcha_golden.suite.yaml_nodes import Node, read_yaml

_MASTER_DATA_KINDS: dict[str, Any] = {
    "chart-of-accounts": Account,
    "cost-centers": CostCenter,
    "business-partners": BusinessPartner,
}


def load_manifest(path: str | os.PathLike[str] = "manifest.yaml") -> Manifest:
    """Read and check a manifest. Raises `ManifestError` with each mistake's file, line and remedy."""
    return _Loader(Path(os.path.abspath(path))).load()  # noqa: PTH100


class _Loader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._root = path.parent
        self._problems = Problems(path)
        self._tables: dict[tuple[Path, type], Any] = {}
        self._id_lines: dict[str, tuple[str, int]] = {}
        self._golden_owners: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}

    def load(self) -> Manifest:
        try:
            root = read_yaml(self._path, self._problems)
        except InputError as error:
            raise ManifestError(str(error)) from error
        if not isinstance(root.value, dict):
            raise ManifestError(
                f"{self._path}:1: this must be a map with `pipelines` and `cases`. See: orcha-golden init"
            )
        sections = {key: node for key, node in root.value.items() if key != "llm"}
        llm = root.value["llm"] if "llm" in root.value and not root.at("llm").is_null else None
        if llm:
            Reader(self._problems, skip_variables=True).read(llm, LlmSettings, "llm")
        spec = Reader(self._problems).read(Node(sections, 1), ManifestSpec, "the manifest") or ManifestSpec()
        entries = [read_pipeline(name, root.at("pipelines", name), self._problems) for name in spec.pipelines]
        self._rules = self._extend_rules(Rules(), spec.rules, root)
        self._tenant = self._override(Tenant(), spec.defaults or DefaultsSpec(), root.at("defaults"))
        self._schemas = self._read_schemas(spec, root.at("schemas"))
        self._named_files = {self._resolve(case.pdf) for case in spec.cases if case and case.pdf}
        cases = {
            case.id: case
            for index, entry in enumerate(spec.cases)
            if entry
            for case in self._cases(entry, root.at("cases", index))
        }
        groups = [
            self._group(entry, root.at("match-groups", index), cases)
            for index, entry in enumerate(spec.match_groups)
            if entry
        ]
        self._problems.raise_any()
        return Manifest(
            path=self._path,
            root=self._root,
            pipelines={entry.name: entry for entry in entries if entry},
            cases=cases,
            match_groups={group.id: group for group in groups},
            rules=self._rules,
            tenant=self._tenant,
            schemas=self._schemas,
            llm=partial(llm_settings, self._path, llm),
            evaluation=spec.evaluation or EvaluationSettings(),
        )

    def _cases(self, spec: CaseSpec, node: Node) -> Iterator[Case]:
        self._check_tags(spec.tags, node)
        if spec.type and spec.type not in self._schemas.paths:
            remedy = did_you_mean(spec.type, self._schemas.paths)
            self._problems.add(
                node.at("type"), f"no schema for the type {spec.type!r}. {remedy} Or add it to `schemas`."
            )
        rules = self._extend_rules(self._rules, spec.rules, node)
        tenant = self._override(self._tenant, spec, node)
        expectations = read_expectations(spec, node, self._problems)
        for case_id, document, golden in self._documents(spec, node):
            yield Case(
                id=case_id,
                pdf=document,
                golden=self._claim(case_id, golden, node),
                rules=rules,
                tenant=tenant,
                description=spec.description,
                type=spec.type,
                tags=tuple(spec.tags),
                expectations=expectations,
                line=node.line,
            )

    def _documents(self, spec: CaseSpec, node: Node) -> Iterator[tuple[str, Path, str | None]]:
        if spec.glob and not spec.pdf:
            yield from self._globbed(spec.glob, spec, node)
        elif spec.id and spec.pdf and not spec.glob:
            yield spec.id, self._existing(spec.pdf, node.at("pdf")), spec.golden
        else:
            self._problems.add(node, "a case needs both `id` and `pdf`, or else `glob` in place of them.")

    def _globbed(self, pattern: str, spec: CaseSpec, node: Node) -> Iterator[tuple[str, Path, str | None]]:
        folder = spec.golden or GOLDEN_FOLDER
        goldens = f"{self._resolve(folder)}{os.sep}"
        found = [
            (name, path)
            for name, path in expand_glob(pattern.replace("\\", "/"), self._root)
            if not (path.suffix == ".json" and str(path).startswith(goldens))
        ]
        if not found:
            self._problems.add(
                node.at("glob"), f"{pattern!r} finds no file. Paths are relative to the manifest."
            )
        if folder.endswith(".json"):
            self._problems.add(
                node.at("golden"), "beside `glob`, `golden` names a folder. Remove the file name."
            )
        for name, path in found:
            # A case that names the file itself takes its place, so that one file can have its own pins.
            if path not in self._named_files:
                case_id = f"{spec.id}/{name}" if spec.id else name
                yield case_id, path, spec.golden and f"{folder}/{case_id}.json"

    def _group(self, spec: MatchGroupSpec, node: Node, cases: dict[str, Case]) -> MatchGroup:
        self._check_tags(spec.tags, node)
        check_members(spec, node, cases, self._problems)
        members = tuple(cases[case_id] for case_id in spec.cases if case_id in cases)
        tenants = {case.tenant for case in members if case.tenant is not self._tenant} - {self._tenant}
        if len(tenants) > 1:
            self._problems.add(
                node, "a group shares one tenant, but its cases set different ones. Make them agree."
            )
        return MatchGroup(
            id=spec.id,
            cases=members,
            golden=self._claim(spec.id, spec.golden, node),
            tenant=next(iter(tenants), self._tenant),
            expected_edges=tuple(spec.expected_edges),
            forbidden_edges=tuple(spec.forbidden_edges),
            description=spec.description,
            tags=tuple(spec.tags),
            line=node.line,
        )

    def _claim(self, subject_id: str, golden: str | None, node: Node) -> Path:
        """Reserve an id and its golden's path. Some file systems ignore letter case, so it is ignored here."""
        if problem := id_problem(subject_id):
            self._problems.add(node.at("id"), problem)
            return self._root
        path = self._resolve(golden or f"{GOLDEN_FOLDER}/{subject_id}.json")
        folder, _, name = str(path).rpartition(os.sep)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        owner = self._golden_owners.setdefault(f"{self._real_folders[folder]}/{name}".casefold(), subject_id)
        if subject_id.casefold() in self._id_lines:
            other, line = self._id_lines[subject_id.casefold()]
            clash = "also stands" if other == subject_id else f"differs only in letter case from {other!r}"
            self._problems.add(
                node.at("id"),
                f"the id {subject_id!r} {clash} in line {line}. Rename one; beside `glob`, `id` is a prefix.",
            )
        elif owner != subject_id:
            self._problems.add(
                node.at("golden"), f"{subject_id!r} and {owner!r} have one golden. Give each its own."
            )
        elif path in self._named_files or path == self._path:
            self._problems.add(
                node.at("golden"), "an update would overwrite this input. Give the golden its own file."
            )
        self._id_lines.setdefault(subject_id.casefold(), (subject_id, node.line))
        return path

    def _override(self, tenant: Tenant, spec: CaseSpec | DefaultsSpec, node: Node) -> Tenant:
        """Key by key; an explicit null removes what the defaults gave."""
        if spec.tenant:
            changes = {
                field: getattr(spec.tenant, field) for _, field in _given(spec.tenant, node.at("tenant"))
            }
            tenant = replace(tenant, **changes | {"name": spec.tenant.name or tenant.name})
        if spec.master_data:
            tables = {
                field: self._table(getattr(spec.master_data, field), key, node.at("master-data", key))
                for key, field in _given(spec.master_data, node.at("master-data"))
            }
            tenant = replace(tenant, master_data=replace(tenant.master_data, **tables))
        return tenant

    def _table(self, file: str | None, key: str, node: Node) -> Any:
        if file is None or not (path := self._existing(file, node)).is_file():
            return ()
        source = (path, _MASTER_DATA_KINDS[key])
        if source not in self._tables:
            self._tables[source] = ()
            try:
                self._tables[source] = read_entries(*source)
            except InputError as error:
                self._problems.add(node, str(error))
        return self._tables[source]

    def _extend_rules(self, base: Rules, mapping: dict[str, Any] | None, node: Node) -> Rules:
        if not mapping:
            return base
        try:
            return base.extended(mapping)
        except InputError as whole:
            # Each rule is tried alone, to find every mistake and its line.
            before = len(self._problems)
            for key, value in mapping.items():
                for entry in value if isinstance(value, dict) and value else [None]:
                    try:
                        base.extended({key: value if entry is None else {entry: value[entry]}})
                    except InputError as error:
                        self._problems.add(node.at("rules", key, entry or ""), str(error))
            if len(self._problems) == before:
                self._problems.add(node.at("rules"), str(whole))
            return base

    def _read_schemas(self, spec: ManifestSpec, node: Node) -> Schemas:
        schemas = Schemas({name: self._resolve(file) for name, file in spec.schemas.items()})
        for name in spec.schemas:
            if problem := tag_problem(name):
                self._problems.add(node.at(name), problem)
            try:
                schemas.validator(name)
            except InputError as error:
                self._problems.add(node.at(name), str(error))
        return schemas

    def _check_tags(self, tags: list[str], node: Node) -> None:
        for index, tag in enumerate(tags):
            if problem := tag_problem(tag):
                self._problems.add(node.at("tags", index), problem)

    def _existing(self, file: str, node: Node) -> Path:
        path = self._resolve(file)
        if not os.path.isfile(path):  # noqa: PTH113
            self._problems.add(node, f"no file {file!r}. Paths are relative to the manifest's folder.")
        return path

    def _resolve(self, file: str) -> Path:
        return Path(os.path.normpath(os.path.join(self._root, file.replace("\\", "/"))))  # noqa: PTH118


def _given(spec: Any, node: Node) -> list[tuple[str, str]]:
    """The keys that the node sets, each with its field's name."""
    fields = zip(spec.__struct_encode_fields__, spec.__struct_fields__, strict=True)
    return [(key, field) for key, field in fields if isinstance(node.value, dict) and key in node.value]
