"""One case for each file that a `glob` finds."""

import glob
import os
import re
import unicodedata
from pathlib import Path, PurePosixPath


def expand_glob(pattern: str, root: Path) -> list[tuple[str, Path]]:
    """Each file with its id: its path below the pattern's fixed folders, less the extension."""
    parts = PurePosixPath(pattern).parts
    fixed = next((index for index, part in enumerate(parts) if re.search(r"[*?[]", part)), len(parts) - 1)
    base = Path(os.path.normpath(root.joinpath(*parts[:fixed])))
    # Scanners write .PDF as often as .pdf.
    rest = re.sub(r"\.\w+$", _in_any_case, "/".join(parts[fixed:]))
    names = sorted({name.replace(os.sep, "/") for name in glob.iglob(rest, root_dir=base, recursive=True)})  # noqa: PTH207
    return [
        (unicodedata.normalize("NFC", re.sub(r"\.[^./]+$", "", name)), path)
        for name in names
        if (path := base / name).is_file()
    ]


def _in_any_case(extension: re.Match[str]) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in extension[0])
