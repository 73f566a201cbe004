"""The earlier ingestion that a new one is compared with."""

from collections.abc import Sequence

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.pipeline.history import Ingestion

_SHORT = 7


def pick_baseline(ingestions: Sequence[Ingestion], commit: str | None) -> Ingestion:
    """`ingestions` are newest first. One of our own counts only where `commit` fits nothing else."""
    usable = [it for it in ingestions if it.data is not None]
    if commit:
        fitting = [it for it in usable if (it.commit_sha or "").lower().startswith(commit.lower())]
        if len(commits := _commits(fitting, None)) > 1:
            raise InputError(
                f"--baseline {commit} fits {' and '.join(commits)}. Give more of the one you mean."
            )
        if not fitting:
            raise InputError(f"No baseline: no completed ingestion is of commit {commit}. {_choices(usable)}")
        return min(fitting, key=lambda it: it.ours)
    # Against our own earlier re-ingestion, a regression would vanish on the second try.
    if baseline := next((it for it in usable if not it.ours), None):
        return baseline
    own = ", other than those that regress made or waited for" if usable else ""
    raise InputError(f"No baseline: the document has no completed ingestion{own}. {_choices(usable)}")


def short(commit: str | None) -> str:
    return commit[:_SHORT] if commit else "unknown"


def _commits(ingestions: Sequence[Ingestion], length: int | None) -> list[str]:
    return list(dict.fromkeys(it.commit_sha[:length] for it in ingestions if it.commit_sha))


def _choices(ingestions: Sequence[Ingestion]) -> str:
    if commits := _commits(ingestions, _SHORT):
        return f"Pass --baseline with one of: {', '.join(commits[:10])}."
    return "Have the pipeline ingest it first."
