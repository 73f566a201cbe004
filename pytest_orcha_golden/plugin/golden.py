"""The value of `orcha_golden`, and how a failed comparison with it is explained."""

from collections.abc import Generator

import pytest
from msgspec.structs import replace

from pytest_orcha_golden.correctness.case_text import describe_case
from pytest_orcha_golden.correctness.judge import Judgement, judge
from pytest_orcha_golden.diff import Json, to_json
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.plugin.fixtures import without_traceback
from pytest_orcha_golden.runs.record import CaseRecord
from pytest_orcha_golden.suite.golden import read_golden
from pytest_orcha_golden.suite.model import Case, MatchGroup

# pytest cuts a longer explanation short.
_UNCUT_LINES, _UNCUT_CHARACTERS = 8, 600


class Golden:
    """Equal to any data with no material change. Comparing never writes a file."""

    def __init__(self, case: Case | MatchGroup, value: Json) -> None:
        self.case = case
        self.value = value

    @classmethod
    def of(cls, case: Case | MatchGroup) -> "Golden":
        return cls(case, read_golden(case.golden))

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        return self._judge(other).status != "failed"

    def __getitem__(self, key: str | int) -> Json:
        return self.value[key]

    def __repr__(self) -> str:
        return f"<golden {self.case.id}>"

    def explain(self, other: object) -> str:
        found = self._judge(other)
        record = CaseRecord(id=self.case.id, verdict=found.verdict, status=found.status)
        details = replace(record, material=found.material, trivial=found.trivial, protected=found.protected)
        return describe_case(details, None)

    def _judge(self, other: object) -> Judgement:
        with without_traceback():
            # An answer of False would let `!=` pass with nothing to compare.
            if self.value is None:
                raise InputError(
                    f"{self.case.id}: no-golden. There is no {self.case.golden}. "
                    "Create it by running the manifest's own case: pytest --create-golden"
                )
            return judge(self.case, self.value, [to_json(other)])


class Explainer:
    """The assertion hook. A diff that pytest would cut is added to the error as a note, which it leaves whole."""

    def __init__(self) -> None:
        self._notes: dict[str, str] = {}

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> list[str] | None:
        golden, data = (right, left) if isinstance(right, Golden) else (left, right)
        if op != "==" or not isinstance(golden, Golden):
            return None
        heading, *lines = (text := golden.explain(data)).splitlines()
        if len(lines) < _UNCUT_LINES and len(text) < _UNCUT_CHARACTERS:
            return [heading, *lines]
        self._notes[heading] = "\n".join(lines)
        return [heading]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, object, object]:
        for heading, note in self._notes.items():
            if call.excinfo and heading in str(call.excinfo.value):
                call.excinfo.value.add_note(note)
        self._notes.clear()
        return (yield)
