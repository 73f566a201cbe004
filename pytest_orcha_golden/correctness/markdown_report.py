"""A run as Markdown, for a pull request or a step summary."""

from collections.abc import Iterator

from pytest_orcha_golden.correctness.case_text import describe_case
from pytest_orcha_golden.correctness.causes import Commands, causes_of, example_of
from pytest_orcha_golden.correctness.summary import listed_cases, table_row, totals_line
from pytest_orcha_golden.markup import markdown
from pytest_orcha_golden.markup.terminal import plural, shorten
from pytest_orcha_golden.runs.record import REPORT_MARK, Run

_CAUSES_LISTED = 30
_ROWS_LISTED = 300
_CUT = "\n\nThe rest is left out for its size. The JSON and HTML reports have it all.\n"


def render_markdown(run: Run, commands: Commands, max_bytes: int | None = None) -> str:
    parts: list[str] = []
    size = len(_CUT)
    for part in _parts(run, commands, cut_short=max_bytes is not None):
        size += len(part.encode()) + 2
        if max_bytes is not None and size > max_bytes:
            return "\n\n".join(parts) + _CUT
        parts.append(part)
    return "\n\n".join(parts) + "\n"


def _parts(run: Run, commands: Commands, *, cut_short: bool) -> Iterator[str]:
    shard = f", shard {run.shard.index}/{run.shard.count}" if run.shard else ""
    yield f"<!-- {REPORT_MARK} -->\n## Golden results{shard}"
    yield markdown.text(
        totals_line(run.cases, run.pipeline) + (f"; commit {run.commit[:12]}" if run.commit else "")
    )
    yield from (f"**{markdown.text(gap)}**" for gap in run.gaps)
    if run.unfinished and not run.gaps:
        yield f"**The run ended before {plural(len(run.unfinished), 'case')} had a result.**"
    if causes := causes_of(run.cases):
        yield "### Causes"
        rows = [
            (
                markdown.code(cause.field),
                str(cause.reason),
                f"{len(cause.changes):,}",
                markdown.code(example_of(cause)),
                markdown.code(commands.for_cause(cause)) if cause.acceptable else "no",
            )
            for cause in causes[:_CAUSES_LISTED]
        ]
        yield markdown.table(("Field", "Reason", "Cases", "Example", "Accept"), rows)
        if len(causes) > len(rows):
            yield f"And {plural(len(causes) - len(rows), 'more cause')}."
    if listed := listed_cases(run.cases):
        yield "### Cases"
        shown = listed[:_ROWS_LISTED] if cut_short else listed
        cells = [[markdown.text(cell) for cell in table_row(record)] for record in shown]
        yield markdown.table(("Case", "Type", "Verdict", "Material", "Trivial", "Time"), cells)
        if len(listed) > len(shown):
            yield f"And {plural(len(listed) - len(shown), 'more case')}."
    for record in run.cases:
        if record.needs_attention:
            text = describe_case(record, commands)
            yield f"#### {markdown.text(record.id)}\n\n{markdown.block(shorten(text, 20_000) if cut_short else text)}"
