"""The ingestions that a requeue found in progress, and took in place of one of its own.

Their ids bear no mark and their rows are not ours to change, so each is noted as an empty file.
"""

from pathlib import Path

from pytest_orcha_golden.files import write_atomically


class Awaited:
    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / "awaited-v1"

    def __contains__(self, ingestion_id: str) -> bool:
        return (self._folder / ingestion_id).exists()

    def ids(self) -> list[str]:
        return [path.name for path in self._folder.glob("*")]

    def add(self, ingestion_id: str) -> None:
        write_atomically(self._folder / ingestion_id, "")
