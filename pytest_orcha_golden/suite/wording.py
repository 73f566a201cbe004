"""Remedies that many error messages share."""

from collections.abc import Iterable

_LISTED = 15


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = list(choices)
    if close := get_close_matches(word[:200], known, n=1):
        return f"Did you mean {close[0]!r}?"
    if not known:
        return "There is none to choose from."
    return f"Use one of: {', '.join(known[:_LISTED])}{', …' if len(known) > _LISTED else '.'}"
