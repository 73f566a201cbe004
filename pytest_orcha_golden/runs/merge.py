"""Several runs as one, such as the shards of a CI matrix."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.record import CaseRecord, Run


def merge_runs(runs: Sequence[Run]) -> Run:
    """A case that ran twice counts at its worst, as a pass must not hide a failure."""
    if len(runs) == 1:
        return runs[0]
    pipelines = {run.pipeline for run in runs if run.cases}
    if len(pipelines) > 1:
        raise InputError(
            f"These runs used different pipelines ({', '.join(sorted(pipelines))}). "
            "Merge one pipeline's runs at a time, or use: orcha-golden compare"
        )
    cases: dict[tuple[str, str], CaseRecord] = {}
    for record in (record for run in runs for record in run.cases):
        key = (record.manifest or "", record.id)
        cases[key] = max(
            cases.get(key, record), record, key=lambda seen: (seen.status == "failed", seen.verdict.rank)
        )
    finished = {name for _, name in cases}
    return replace(
        runs[0],
        id=f"{runs[0].id}+{len(runs) - 1}",
        pipeline=next(iter(pipelines), runs[0].pipeline),
        started=min(run.started for run in runs),
        seconds=max(run.seconds for run in runs),
        shard=None,
        skipped=tuple(sorted({name for run in runs for name in run.skipped} - finished)),
        unfinished=tuple(sorted({name for run in runs for name in run.unfinished} - finished)),
        gaps=tuple(gap for run in runs for gap in run.gaps),
        cases=tuple(cases[name] for name in sorted(cases)),
    )


def missing_shards(runs: Sequence[Run]) -> Iterator[str]:
    shards = [run.shard for run in runs if run.shard]
    if len({(shard.count, shard.selection) for shard in shards}) > 1:
        yield "The shards did not divide the same tests in the same way. Run all on one commit, with the same options."
    elif shards and (
        absent := sorted(set(range(1, shards[0].count + 1)) - {shard.index for shard in shards})
    ):
        names = ", ".join(f"{index}/{shards[0].count}" for index in absent[:20])
        yield f"Missing: shard {names}. Run it, and pass its JSON report too."
