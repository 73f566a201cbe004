"""Finding the goldens that were made from the same file as a stored document."""

import hashlib
from collections import defaultdict
from functools import cache, cached_property

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.files import file_hash
from pytest_orcha_golden.suite.golden import read_golden
from pytest_orcha_golden.suite.model import Case, Manifest


class Goldens:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._hash = cache(file_hash)

    def of(self, content: bytes) -> list[tuple[Case, Json]]:
        digest = hashlib.sha256(content).hexdigest()
        cases = [case for case in self._by_size.get(len(content), ()) if self._hash(case.pdf) == digest]
        return [(case, golden) for case in cases if (golden := read_golden(case.golden)) is not None]

    @cached_property
    def _by_size(self) -> dict[int, list[Case]]:
        """So that a large suite's files need not all be read."""
        cases = defaultdict(list)
        for case in self._manifest.cases.values():
            cases[case.pdf.stat().st_size].append(case)
        return cases
