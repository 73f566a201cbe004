"""The errors that users see, and keeping secrets out of them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum


class OrchaGoldenError(Exception):
    """Base of every error raised here. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class InputError(OrchaGoldenError):
    """A file or value cannot be read, or is past a limit."""


class RulesError(InputError):
    """A rule or a path pattern is not valid."""


class ManifestError(InputError):
    """Every mistake found in a manifest, one to a line."""

    def __init__(self, problems: str | Sequence[str]) -> None:
        self.problems = (problems,) if isinstance(problems, str) else tuple(problems)
        super().__init__("\n".join(self.problems))


class WriteError(OrchaGoldenError):
    """A file could not be written. What was there before is whole."""


class MissingExtraError(OrchaGoldenError):
    """An optional part of the package is not installed."""


class ModelError(OrchaGoldenError):
    """A language model gave no answer."""


class Stage(StrEnum):
    """How far a document got before something other than its content went wrong."""

    SETUP = "setup"
    SUBMIT = "submit"
    PIPELINE = "pipeline"
    TIMEOUT = "timeout"
    SCHEMA = "schema"


class PipelineError(OrchaGoldenError):
    """A pipeline gave no usable output for one document."""

    def __init__(self, message: str, stage: Stage = Stage.PIPELINE) -> None:
        super().__init__(message)
        self.stage = stage


class PipelineUnavailableError(PipelineError):
    """The pipeline as a whole cannot be used, so every document would fail alike."""

    def __init__(self, message: str, stage: Stage = Stage.SETUP) -> None:
        super().__init__(message, stage)


def as_pipeline_error(error: BaseException, stage: Stage) -> PipelineError:
    if isinstance(error, PipelineError):
        return error
    known = isinstance(error, OrchaGoldenError)
    wrapped = PipelineError(str(error) if known else f"{type(error).__name__}: {error}", stage)
    wrapped.__cause__ = error
    return wrapped


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). Install "
            f"pytest-orcha-golden[{extra}] from where you got the package; in a clone: "
            f'pip install ".[{extra}]"'
        ) from error


_SECRET_NAME = re.compile(r"PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIALS?$|(?:^|_|API)KEY(?:$|_ID$)", re.I)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)(?:[^\s/]*|(?!\d+/)\S*)(?=@)")
_NAMED_SECRET = re.compile(
    r"""((?:password|passwd|api[-_]?key|secret|[-_?&]token|signature)["']?(?:=|:[ ]?)|\bBearer )"""
    r"""('[^']*'|"[^"]*"|[^\s&'"]+)""",
    re.I,
)
# Masking a shorter value, such as "test" or "1", would garble ordinary words.
_SHORTEST_SECRET = 6
_registered_secrets: set[str] = set()


def register_secret(value: str) -> None:
    """Have `redact` mask this value wherever it appears."""
    _registered_secrets.add(value)


def redact(text: str) -> str:
    """Mask passwords in URLs, registered secrets, and the values of variables named like secrets."""
    # Half a surrogate pair, as in a file name of another encoding, could be neither printed nor stored.
    text = text.encode(errors="backslashreplace").decode()
    secrets = _registered_secrets | {os.environ[name] for name in os.environ if _SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return _NAMED_SECRET.sub(r"\1***", _URL_PASSWORD.sub(r"\1***", text))
