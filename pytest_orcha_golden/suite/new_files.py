"""Creating a set of files: all of them or none, and never over one that exists."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from pytest_orcha_golden.errors import WriteError

_LISTED = 5


class NewFiles:
    """If the `with` block raises, every file and folder that it created is removed again."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._undo = ExitStack()

    def __enter__(self) -> "NewFiles":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.undo()

    def undo(self) -> None:
        # A folder that someone else has put a file into meanwhile stays.
        with suppress(OSError):
            self._undo.close()

    def create(self, files: Mapping[Path, bytes]) -> None:
        if taken := [str(path) for path in files if os.path.lexists(path)]:
            more = f" and {len(taken) - _LISTED} more" if len(taken) > _LISTED else ""
            raise WriteError(
                f"Nothing was written, as this would overwrite {', '.join(taken[:_LISTED])}{more}. "
                "Move what is in the way, or use another folder."
            )
        for path, content in files.items():
            try:
                self._create(path, content)
            except OSError as error:
                raise WriteError(
                    f"Nothing was written, as {path} cannot be created: {error.strerror}. "
                    "Check the folder's permissions and free space."
                ) from error

    def _create(self, path: Path, content: bytes) -> None:
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                self._undo.callback(folder.rmdir)
        with path.open("xb") as file:
            self._undo.callback(path.unlink)
            file.write(content)
        self.paths.append(path)
