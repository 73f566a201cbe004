"""The plugin's section at the end of pytest's output."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_orcha_golden.correctness.summary import summary_lines
from pytest_orcha_golden.markup.terminal import plural, printable
from pytest_orcha_golden.plugin.plan import Plan
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.runs.record import Run
from pytest_orcha_golden.suite.golden import unused_goldens

_UNUSED_LISTED = 10
_WORTH_A_HINT_SECONDS = 1.0


def write_summary(
    terminal: Any, runs: Sequence[tuple[Suite, Run]], plan: Plan, notes: Sequence[str], cpu_seconds: float
) -> None:
    option = terminal.config.option
    finished = [(suite, run) for suite, run in runs if run.cases]
    lines: list[str] = []
    for suite, run in finished:
        lines += [f"{suite.manifest.path}:"] if len(finished) > 1 else []
        lines += summary_lines(run.cases, run.pipeline, suite.commands_for(run))
        lines += _remarks(suite, run, option, cpu_seconds, inline=bool(plan.inline))
    lines += [f"{plural(count, 'test')} not submitted ahead: {why}" for why, count in plan.inline.items()]
    if (own := len(plan.tests - set(plan.cases))) and (option.golden_reuse or option.golden_repeat > 1):
        lines.append(
            f"{plural(own, 'hand-written test')} ran once: only a manifest's own cases are repeated or reused."
        )
    if finished:
        lines += _unused(runs)
    if (option.update_golden or option.create_golden) and not plan.cases and "error" not in terminal.stats:
        lines.append(
            "No golden was written: only a manifest's own cases write goldens, and none was selected."
        )
    if lines or notes:
        terminal.section("orcha-golden")
        terminal.write_line(printable("\n".join([*lines, *notes])))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from pytest_orcha_golden.correctness.github import annotations

        for line in annotations([(suite.manifest, run) for suite, run in finished]):
            terminal.write_line(line)


def _remarks(suite: Suite, run: Run, option: Any, cpu_seconds: float, *, inline: bool) -> Iterator[str]:
    if run.unfinished:
        yield f"The run ended before {plural(len(run.unfinished), 'case')} had a result."
    ours = run.commit or ""
    theirs = {
        record.commit_sha for record in run.cases if record.commit_sha and record.pipeline_kind != "sandbox"
    }
    if ours and (others := sorted(sha for sha in theirs if not ours.startswith(sha.lower()))):
        yield (
            f"The pipeline ran commit {', '.join(sha[:12] for sha in others)}, but this checkout is at {ours[:12]}. "
            "If it is your change that you want to test, restart the pipeline on it."
        )
    if option.golden_reuse and not any(record.reused for record in run.cases):
        why = (
            "--golden-repeat never reuses"
            if option.golden_repeat > 1
            else "code or inputs changed, or it is over a day old"
        )
        yield f"No stored output was reused: {why}."
    if suite.entry.kind == "sandbox" and any(record.kept_tenants for record in run.cases):
        yield "The sandbox has ended with the run, and its kept tenants with it."
    waited = sum(record.seconds for record in run.cases)
    mostly_waiting = waited > max(_WORTH_A_HINT_SECONDS, run.seconds / 2) and cpu_seconds < waited / 2
    if suite.dispatcher.concurrency == 1 and len(run.cases) > 1 and mostly_waiting and not inline:
        yield (
            "This run mostly waited, on one document at a time. If the pipeline can take several at once, "
            "set `concurrency: 8` on it in the manifest, or pass --golden-concurrency 8."
        )


def _unused(runs: Sequence[tuple[Suite, Run]]) -> Iterator[str]:
    suites, unused = [suite for suite, _ in runs], unused_goldens([suite.manifest for suite, _ in runs])
    if unused:
        # An overridden `orcha_case` may name a golden that the manifest does not.
        used = {suite.manifest.root / record.golden_file for suite, run in runs for record in run.cases}
        unused = [path for path in unused if path not in used]
    if unused:
        names = ", ".join(suites[0].manifest.relative(path) for path in unused[:_UNUSED_LISTED])
        more = f" and {len(unused) - _UNUSED_LISTED:,} more" if len(unused) > _UNUSED_LISTED else ""
        yield f"Unused goldens (no case names them; none is ever deleted): {names}{more}"
