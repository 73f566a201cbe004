"""Reading text within a size limit, and writing files whole or not at all."""

import errno
import hashlib
import os
import re
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from pytest_orcha_golden.errors import InputError, WriteError

MAX_FILE_BYTES = 100_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size, so the read is capped too.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise _unreadable(path, error) from error
    if max(size, len(data)) > limit:
        raise InputError(f"{path} is over the limit of {limit // 1_000_000} MB. Split it into smaller files.")
    return data


def decode_text(data: bytes, source: object) -> str:
    """Text as people save it: UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark."""
    from charset_normalizer import from_bytes

    # The library's own ranking goes by looks, and takes a short "Café" in UTF-8 for "CafÃ©". So no reading
    # is dropped for its looks, and the strictest encoding that fits wins. Looks are therefore hardly sampled.
    readings = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=float("inf"),
        preemptive_behaviour=False,
        steps=1,
        chunk_size=16,
    )
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(best)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 16):
                digest.update(block)
    except OSError as error:
        raise _unreadable(path, error) from error
    return digest.hexdigest()


def write_atomically(path: Path, data: bytes | str) -> None:
    """Replace the file in one step, keeping its permissions and any link that points to it."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:100]}.{os.getpid()}-{os.urandom(4).hex()}.draft")
    content = data.encode() if isinstance(data, str) else data
    try:
        if target.exists() and not target.is_file():
            path.write_bytes(content)  # /dev/stdout and the like cannot be replaced
            return
        # Replacing a file needs only its folder's permission, but read-only means to leave it alone.
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target.parent)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise WriteError(
            f"Cannot write {path}: {error.strerror}. The file is as it was. "
            "Check permissions and free space, then try again."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def self_ignoring_folder(path: Path) -> Path:
    """Create a folder that git leaves out."""
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


@cache
def _remove_dead_drafts(folder: Path) -> None:
    """Once a folder: the drafts of processes that were killed in the middle of a write."""
    for draft in folder.glob(".*.draft"):
        if writer := re.search(r"\.(\d+)-[0-9a-f]{8}\.draft$", draft.name):
            import psutil

            if not psutil.pid_exists(int(writer[1])):
                draft.unlink(missing_ok=True)


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")
