"""Finding the globs that fit the documents in a folder."""

import glob
import os
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_SCANS = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".heic"}
# Most projects hold images and text that are no documents, so the first tier that is present wins.
_TIERS = ({".pdf"}, _SCANS, {".docx", ".xlsx", ".eml", ".msg"}, {".xml", ".txt"})
_TOOL_FOLDERS = {"node_modules", "site-packages", "__pycache__", "build", "dist", "target", "htmlcov"}
_TOOL_FILES = ("requirements", "constraints", "license", "readme", "cmakelists", "pom.xml")


class Glob(NamedTuple):
    pattern: str
    prefix: str = ""


def fitting_globs(root: Path) -> list[Glob]:
    """One for each top-level folder and extension. Where there are several, prefixes keep the ids apart."""
    extensions_in, passed_over = _survey(root)
    tier = next((tier for tier in _TIERS if any(tier & found for found in extensions_in.values())), set())
    groups: dict[tuple[tuple[str, ...], str], list[PurePosixPath]] = defaultdict(list)
    for folder, found in extensions_in.items():
        # An image that lies among PDFs is a scan.
        wanted = tier | _SCANS if ".pdf" in found else tier
        for extension in found & wanted:
            groups[folder.parts[:1], extension].append(folder)

    places: list[tuple[PurePosixPath, str, str]] = []
    for (_, extension), folders in sorted(groups.items()):
        base = PurePosixPath(os.path.commonpath(folders).replace(os.sep, "/"))
        unwanted = [f for f, found in extensions_in.items() if extension in found] + passed_over
        if len(folders) > 1 and not any(f.is_relative_to(base) for f in set(unwanted).difference(folders)):
            places.append((base, "**/*", extension))
        else:
            places += [(folder, "*", extension) for folder in sorted(folders)]

    several_folders = len({folder for folder, _, _ in places}) > 1
    globs = []
    for folder, wildcard, extension in places:
        prefix = [*(folder.parts if several_folders else ())]
        if extension != ".pdf" and any(other != extension for _, _, other in places):
            prefix.append(extension[1:])
        pattern = PurePosixPath(glob.escape(str(folder)), wildcard + extension)
        globs.append(Glob(str(pattern), "/".join(prefix)))
    return globs


def _survey(root: Path) -> tuple[dict[PurePosixPath, set[str]], list[PurePosixPath]]:
    """The extensions in each folder, and the folders of tools, which `**` would enter but should not."""
    extensions_in, passed_over = {}, []
    for path, folders, names in os.walk(root):
        folder = PurePosixPath(Path(path).relative_to(root).as_posix())
        is_environment = "pyvenv.cfg" in names or "conda-meta" in folders
        if folder.parts and (is_environment or folder.name in _TOOL_FOLDERS or folder.suffix == ".egg-info"):
            passed_over.append(folder)
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = [PurePosixPath(name.lower()) for name in names if not name.startswith(".")]
        extensions_in[folder] = {
            file.suffix
            for file in files
            if file.suffix not in _TIERS[-1] or not file.name.startswith(_TOOL_FILES)
        }
    return extensions_in, passed_over
