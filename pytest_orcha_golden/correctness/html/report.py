"""Putting the page together.

The overview is rendered here. Cases are embedded as data, which the page's scripts render on demand:
a short entry for each, and the rest packed in blocks that are read only when one of their cases is opened.
"""

import base64
import gzip
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pytest_orcha_golden.correctness.accuracy import Tally, field_accuracy
from pytest_orcha_golden.correctness.causes import Commands, causes_of, example_of
from pytest_orcha_golden.correctness.html.details import details_of
from pytest_orcha_golden.correctness.html.documents import documents_of
from pytest_orcha_golden.correctness.html.entries import TONES, TRAITS, Catalogue
from pytest_orcha_golden.markup.page import render_page
from pytest_orcha_golden.markup.terminal import plural
from pytest_orcha_golden.runs.record import REPORT_MARK, CaseRecord, Run, count_labels, encode

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("base.js", "accept.js", "rows.js", "case.js", "list.js")
_CASES_A_BLOCK = 25
_PASSED_IN_FULL = 200
_URGENCY = {"failed": 0, "xfailed": 1, "passed": 2}


def render_html(run: Run, root: Path, commands: Commands) -> str:
    """`root` is the manifest's folder, where the documents are looked for."""
    records = sorted(run.cases, key=lambda record: (_URGENCY[record.status], not record.needs_attention))
    causes = causes_of(records)
    documents = documents_of(records, root)
    catalogue = Catalogue(causes, commands)
    entries = [catalogue.entry(record) for record in records]
    tallies = field_accuracy(records)
    blocks = [records[start : start + _CASES_A_BLOCK] for start in range(0, len(records), _CASES_A_BLOCK)]
    unabridged = {r.id for r in records if r.needs_attention} | {
        r.id for r in [r for r in records if not r.needs_attention][:_PASSED_IN_FULL]
    }
    data = {
        "cases": entries,
        "causes": catalogue.causes,
        "command": catalogue.command,
        "traits": TRAITS,
        "documents": documents.of_case,
        "casesPerBlock": _CASES_A_BLOCK,
    }
    page = render_page(
        _TEMPLATES / "run.html",
        title="Run report",
        styles=[_TEMPLATES / "run.css"],
        scripts=[_TEMPLATES / name for name in _SCRIPTS],
        run=run,
        statuses=Counter(record.status for record in records),
        labels=count_labels(records),
        tones=TONES,
        traits=TRAITS,
        trait_counts=Counter(trait for entry in entries for trait in entry.traits),
        types=sorted({record.type for record in records if record.type}),
        errors=_errors(records),
        causes=causes,
        example_of=example_of,
        fields=sorted(tallies.items(), key=lambda entry: (entry[1].accuracy or 0, -entry[1].right)),
        total=Tally.total(tallies.values()),
        documents_left_out=documents.left_out,
        plural=plural,
        data=_script_json(data),
        blocks=[
            _packed([details_of(record, record.id in unabridged) for record in block]) for block in blocks
        ],
        documents=[_script_json(document) for document in documents.shown],
    )
    return page.replace("<head>", f"<head><!-- {REPORT_MARK} -->", 1)


def _errors(records: Sequence[CaseRecord]) -> list[tuple[tuple[str, str], int]]:
    failures = (record.error for record in records if record.error)
    return Counter((str(it.stage), it.message.partition("\n")[0]) for it in failures).most_common()


def _script_json(value: object) -> str:
    """JSON that cannot end its script element."""
    return encode(value).decode().replace("<", "\\u003c")


def _packed(value: object) -> str:
    return base64.b64encode(gzip.compress(encode(value), compresslevel=5, mtime=0)).decode()
