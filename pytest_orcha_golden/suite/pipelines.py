"""The manifest's `pipelines` and `llm`: checked when it is loaded, their variables read only when used."""

import os
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_orcha_golden.suite.model import PipelineEntry
from pytest_orcha_golden.suite.reader import Problems, Reader
from pytest_orcha_golden.suite.spec import BUILT_IN_KINDS, LlmSettings, PipelineSettings, PluginSettings
from pytest_orcha_golden.suite.wording import did_you_mean
from pytest_orcha_golden.suite.yaml_nodes import Node

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_COMMON_KEYS = PipelineSettings.__struct_encode_fields__


@cache
def installed_kinds() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="orcha_golden.pipelines")}


def read_pipeline(name: str, node: Node, problems: Problems) -> PipelineEntry | None:
    kind = node.value["kind"].value if isinstance(node.value, dict) and "kind" in node.value else None
    if not isinstance(node.value, dict) or not isinstance(kind, str):
        problems.add(node, f"pipeline {name!r} needs a kind. Add one of: {', '.join(BUILT_IN_KINDS)}.")
        return None
    if kind not in BUILT_IN_KINDS:
        if kind not in installed_kinds():
            problems.add(node.at("kind"), f"unknown kind {kind!r}. {did_you_mean(kind, installed_kinds())}")
            return None
        own = {key: child for key, child in node.value.items() if key not in _COMMON_KEYS}
        common = {key: child for key, child in node.value.items() if key in _COMMON_KEYS}
        node = Node({**common, "options": Node(own, node.line)}, node.line)
    spec = BUILT_IN_KINDS.get(kind, PluginSettings)
    Reader(problems, skip_variables=True).read(node, spec, f"pipeline {name!r}")
    return PipelineEntry(name, kind, partial(_settings, problems.path, node, spec, f"pipeline {name!r}"))


def llm_settings(path: Path, node: Node | None) -> LlmSettings:
    problems = Problems(path)
    reader = Reader(problems)
    settings = reader.read(reader.expand(node), LlmSettings, "llm") if node else None
    problems.raise_any()
    settings = settings or LlmSettings()
    base_url = os.environ.get("ORCHA_LLM_BASE_URL") or settings.base_url
    return replace(
        settings,
        base_url=base_url,
        # The manifest's key is for the manifest's server alone.
        api_key_env=settings.api_key_env if settings.base_url in (None, base_url) else None,
        model=os.environ.get("ORCHA_LLM_MODEL") or settings.model,
    )


def _settings(path: Path, node: Node, spec: type[PipelineSettings], name: str) -> PipelineSettings:
    problems = Problems(path)
    reader = Reader(problems)
    expanded = reader.expand(node)
    problems.raise_any()
    settings = reader.read(expanded, spec, name)
    problems.raise_any()
    assert settings is not None
    return settings
