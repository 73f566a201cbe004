"""What ids and tags may be, and the markers that tags become."""

import re

# Tags become markers, and these markers would change how a test runs.
_RESERVED_MARKERS = frozenset(
    {"skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "tryfirst", "trylast"}
    | {"anyio", "asyncio", "flaky", "timeout", "xdist_group", "orcha_case", "match_group"}
)
_LEAVES_FOLDER = re.compile(r"^/|^\w:|\\|(?:^|/)\.{0,2}(?:/|$)")
_UNUSABLE = re.compile(r"::|[\x00-\x1f\x7f\ud800-\udfff]")
_LONGEST_NAME = 240


def marker_name(tag: str) -> str:
    return re.sub(r"\W", "_", tag)


def tag_problem(tag: str) -> str | None:
    if marker_name(tag) in _RESERVED_MARKERS:
        return f"{tag!r} is a marker that changes how a test runs. Choose another word."
    if marker_name(tag).startswith("_"):
        return f"{tag!r} cannot be a marker. Start it with a letter or a digit."
    return None


def id_problem(subject_id: str) -> str | None:
    if _LEAVES_FOLDER.search(subject_id):
        return f"the id {subject_id!r} would leave the golden folder. Use a plain name, without .. or \\."
    if _UNUSABLE.search(subject_id):
        return f"the id {subject_id!r} holds :: or a control character. Use a plain name."
    if len(subject_id.encode()) > _LONGEST_NAME:
        return f"the id {subject_id[:40]!r}… is too long for a file name. Shorten it."
    return None
