"""The folder of reports. They hold customers' data, so git is kept from seeing them."""

import os
import re
from pathlib import Path

from pytest_orcha_golden.errors import WriteError
from pytest_orcha_golden.files import self_ignoring_folder, write_atomically
from pytest_orcha_golden.pipeline.history import StoredDocument
from pytest_orcha_golden.regression.baseline import short
from pytest_orcha_golden.regression.markdown import render
from pytest_orcha_golden.regression.verdicts import DocumentResult

DEFAULT_FOLDER = Path("docs", "regression-reports")

_OWN_FILES = "/.gitignore\n/????????-????-????-????-????????????*\n"


class ReportFolder:
    def __init__(self, path: Path) -> None:
        """Fails now if the folder cannot be written, before any ingestion is paid for."""
        self.path = path
        if not path.is_dir() or not any(path.iterdir()):
            self_ignoring_folder(path)
        elif not (path / ".gitignore").exists():
            # The files that are there already are the user's, and git should go on seeing them.
            write_atomically(path / ".gitignore", _OWN_FILES)
        if not os.access(path, os.W_OK):
            raise WriteError(f"Cannot write to {path}. Check its permissions, or pass --reports FOLDER.")

    def report_path(self, result: DocumentResult) -> Path:
        return self.path / f"{_safe(result.id)}-{_safe(short(result.new_commit))}.md"

    def write(self, result: DocumentResult) -> None:
        write_atomically(self.report_path(result), render(result).encode(errors="backslashreplace"))

    def save_file(self, document: StoredDocument, content: bytes) -> Path:
        path = self.path / f"{_safe(document.id)}.{_safe(document.suffix[1:10].lower()) or 'bin'}"
        write_atomically(path, content)
        return path


def _safe(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", "_", text)[:100]
