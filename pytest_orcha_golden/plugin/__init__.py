"""The pytest plugin. Until a manifest or a fixture is used, it imports next to nothing and does nothing."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_orcha_golden.plugin.fixtures import *  # noqa: F403
from pytest_orcha_golden.plugin.options import add_options, is_manifest, wants_a_session


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "match_group: a match group of the manifest")
    config.addinivalue_line(
        "markers", "orcha_case(*ids, manifest=None): run the test for these cases; with no id, for every case"
    )
    if config.option.markers:
        from pytest_orcha_golden.plugin.collect import register_markers_near

        register_markers_near(config)


def pytest_sessionstart(session: pytest.Session) -> None:
    if wants_a_session(session.config):
        from pytest_orcha_golden.plugin.session import golden_session

        golden_session(session.config)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_manifest(file_path, parent.session):
        return None
    from pytest_orcha_golden.plugin.collect import ManifestFile

    return ManifestFile.from_parent(parent, path=file_path)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_orcha_trial" in metafunc.fixturenames:
        from pytest_orcha_golden.plugin.collect import parametrize_by_case

        parametrize_by_case(metafunc)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
    yield
    if config.option.golden_shard:
        from pytest_orcha_golden.plugin.session import golden_session

        golden_session(config).keep_shard(items)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    from pytest_orcha_golden.plugin.controller import Controller

    Controller.of(node.config).connect(node)
