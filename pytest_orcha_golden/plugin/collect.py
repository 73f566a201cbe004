"""One test item for each case and match group, and hand-written tests that run once for each case."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from pytest_orcha_golden.errors import OrchaGoldenError
from pytest_orcha_golden.markup.terminal import printable
from pytest_orcha_golden.plugin.fixtures import without_traceback
from pytest_orcha_golden.plugin.item import CaseItem
from pytest_orcha_golden.plugin.session import golden_session
from pytest_orcha_golden.suite.model import Case, MatchGroup
from pytest_orcha_golden.suite.names import marker_name


class ManifestFile(pytest.File):
    def collect(self) -> Iterator[CaseItem]:
        try:
            suite = golden_session(self.config).suite(self.path)
        except OrchaGoldenError as error:
            raise self.CollectError(printable(str(error))) from None
        subjects = suite.manifest.subjects
        markers = _register_markers(self.config, subjects)
        shared: dict[str, Any] = {}
        for subject in subjects:
            item = CaseItem.from_parent(self, name=subject.id, suite=suite, subject=subject, **shared)
            # All items have the same fixtures, and working them out is most of the cost of one.
            shared["fixtureinfo"] = item._fixtureinfo
            for word in _marker_words(subject):
                item.add_marker(markers[word])
            yield item


def parametrize_by_case(metafunc: pytest.Metafunc) -> None:
    session = golden_session(metafunc.config)
    marker = metafunc.definition.get_closest_marker("orcha_case")
    if marker is None or len(marker.args) == 1:
        return
    with without_traceback():
        manifest = session.suite_of(metafunc.definition).manifest
        cases = [manifest.case(str(case_id)) for case_id in marker.args] or list(manifest.cases.values())
    markers = _register_markers(metafunc.config, cases)
    parameters = [
        pytest.param(case.id, id=case.id, marks=[markers[word] for word in _marker_words(case)])
        for case in cases
    ]
    metafunc.parametrize("_orcha_trial", parameters, indirect=True)


def register_markers_near(config: pytest.Config) -> None:
    """For `pytest --markers`, which collects nothing."""
    from pytest_orcha_golden.suite.discovery import find_manifest
    from pytest_orcha_golden.suite.manifest import load_manifest

    with suppress(OrchaGoldenError):
        manifest = load_manifest(find_manifest(Path.cwd()))
        _register_markers(config, manifest.subjects)


def _marker_words(subject: Case | MatchGroup) -> tuple[str, ...]:
    kind = subject.type if isinstance(subject, Case) else "match_group"
    return (*subject.tags, kind) if kind else subject.tags


def _register_markers(
    config: pytest.Config, subjects: Iterable[Case | MatchGroup]
) -> dict[str, pytest.MarkDecorator]:
    words = dict.fromkeys(word for subject in subjects for word in _marker_words(subject))
    known = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
    for name in dict.fromkeys(map(marker_name, words)):
        if name not in known:
            config.addinivalue_line("markers", f"{name}: a tag or document type in the manifest")
    return {word: getattr(pytest.mark, marker_name(word)) for word in words}
