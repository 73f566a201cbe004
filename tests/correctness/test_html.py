"""The HTML report, in a real browser."""

import json
import os
import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace
from support import samples
from support.browser import open_page
from support.project import edited, invoice, line

from pytest_orcha_golden import load_run
from pytest_orcha_golden.correctness.causes import Commands
from pytest_orcha_golden.correctness.html import documents, render_html
from pytest_orcha_golden.correctness.html.details import details_of
from pytest_orcha_golden.diff import Change, Reason, compare
from pytest_orcha_golden.files import file_hash
from pytest_orcha_golden.runs.record import (
    REPORT_MARK,
    CaseRecord,
    CaseVerdict,
    Inputs,
    Protected,
    Run,
    Update,
    encode,
)

MARKUP = '</script><!--<script><img src=x onerror="alert(1)">{{ 7*7 }}'
ODD_KEY = "it's $(true) a.key"


def report(project, *arguments):
    project.pytest("--golden-html", "report.html", *arguments)
    return project.root / "report.html"


def opened(page, case_id):
    case = page.locator(".case", has=page.locator(f".id:text-is('{case_id}')"))
    case.locator("details").evaluate("fold => fold.open = true")
    case.locator(".case-body").wait_for()
    return case


def listed(page):
    return page.locator(".case .id").all_inner_texts()


def run_in_shell(project, page):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = page.text_content("#command")
    subprocess.run(["sh", "-ec", script], cwd=project.root, env=os.environ | {"PATH": path}, check=True)
    return script.splitlines()


def record_of(name, golden, output, **values):
    material = compare(golden, output).material
    verdict, status = ("material-diff", "failed") if material else ("identical", "passed")
    values |= {"material": material, "golden": golden, "outputs": (output,)}
    return CaseRecord(id=name, verdict=CaseVerdict(verdict), status=status, **values)


def written(folder, records, **values):
    run = Run(id="1", pipeline="mine", cases=tuple(records), **values)
    (folder / "report.html").write_text(render_html(run, samples.ROOT, Commands()), encoding="utf-8")
    return folder / "report.html"


def test_the_commands_accept_exactly_what_was_ticked(project):
    lines = [line("Anfahrt", 45.0), line("Montage", 380.0), line("Schrauben", 12.5), line("Kabel", 7.0)]
    changed = [line("Montage", 381.0), line("Schrauben", 13.5), line("Kabel", 7.0)]
    golden = invoice(line_items=lines) | {ODD_KEY: 1}
    project.add("part", golden, invoice(line_items=changed, po_number="PO") | {ODD_KEY: 2})
    project.add("cause", output=invoice(po_number="PO", total=1.0))
    project.add("unseen", output=invoice(po_number="PO"))
    project.add("whole", output=invoice(total=2.0, due_date="2027-01-01"))
    project.add("new", None)
    project.pytest()
    with open_page(report(project, "-k", "not unseen")) as page:
        page.get_by_label("Accept po-number extra-value in every case").check()
        assert page.text_content("#command") == (
            f"orcha-golden accept part cause --field po-number --reason extra-value --from {load_run().id}"
        )
        case = opened(page, "part")
        for name in ("line-items[0] missing-item", "line-items[2].amount", ODD_KEY):
            case.get_by_label(name).check()
        assert case.locator("> input").evaluate("box => box.indeterminate")
        page.get_by_label("Accept every change of whole").check()
        page.get_by_label("Create the golden of new").check()
        assert page.inner_text("#ticked") == "7 changes in 3 cases, 1 new golden"
        assert len(run_in_shell(project, page)) == 3
    kept = [line("Montage", 380.0), line("Schrauben", 13.5), line("Kabel", 7.0)]
    assert project.golden("part") == invoice(line_items=kept, po_number="PO") | {ODD_KEY: 2}
    assert project.golden("cause") == invoice(po_number="PO")
    assert project.golden("whole") == invoice(total=2.0, due_date="2027-01-01")
    assert project.golden("unseen") == project.golden("new") == invoice()


def test_every_state_is_told_apart_and_found_by_keyboard(project):
    project.add("pin", output=invoice(total=1.0, due_date="2027-01-01"), pinned=["total"])
    project.add("flaky")
    project.answer("flaky", invoice(total=1.0, due_date="x"), invoice(total=2.0, due_date="x"), invoice())
    project.add("broken", output="raise")
    project.add("known", output=invoice(total=1.0), known_failures={"total": "misread"})
    project.add("mended", known_failures={"total": "misread"})
    project.add("fine")
    with open_page(report(project, "--golden-repeat", "3")) as page:
        pin = opened(page, "pin")
        assert pin.locator("tr.material", has_text="pinned").locator("input").count() == 0
        flaky = opened(page, "flaky")
        assert "Sometimes wrong in 3 attempts" in flaky.inner_text()
        assert flaky.locator("tr.material .output").all_inner_texts() == ['"x"', "1.0", "2.0"]
        assert flaky.locator("input").count() == 0
        broken = opened(page, "broken")
        assert "Error in stage pipeline" in broken.inner_text()
        assert broken.locator("table").count() == 0
        assert "misread" in opened(page, "known").locator("tr.known").inner_text()
        assert "Fixed, so remove" in opened(page, "mended").inner_text()

        for verdict, case_id in {"xfail": "known", "fixed": "mended", "error": "broken"}.items():
            page.select_option("#verdict", verdict)
            assert listed(page) == [case_id]
        page.click("#reset")
        page.keyboard.press("/")
        page.keyboard.type("2027-01")
        assert listed(page) == ["pin"]
        for key in ("Enter", "x", "c"):
            page.keyboard.press(key)
        page.locator("#copy", has_text="Copied").wait_for()
        run_in_shell(project, page)
    assert project.golden("pin") == invoice(due_date="2027-01-01")


def test_markup_stays_text_on_a_narrow_dark_page(project):
    golden = invoice(line_items=[line(MARKUP, 1.0)]) | {MARKUP: 2**70}
    output = edited(golden, ("line-items", 0, "amount"), MARKUP) | {MARKUP: 2**70 + 1}
    project.add("odd", golden, output, description=MARKUP, pdf="odd.txt")
    project.write("odd.txt", MARKUP)
    project.answer("odd", output)
    path = report(project)
    assert REPORT_MARK.encode() in path.read_bytes()[:2000]
    with open_page(path, dark=True, width=380) as page:
        case = opened(page, "odd")
        for place in (".about", ".line .golden", ".sheet"):
            assert MARKUP in case.locator(place).inner_text()
        assert case.locator(".output mark").last.inner_text() == str(2**70 + 1)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_merged_split_missing_and_extra_lines_stand_side_by_side(tmp_path):
    whole, parts = [line("Regal und Montage", 30.0)], [line("Regal", 10.0), line("Montage", 20.0)]
    rest = [line("Porto", 4.5, "4910")]
    sides = {"merge": (parts, whole), "split": (whole, parts), "lost": (whole, []), "added": ([], whole)}
    records = [
        record_of(name, invoice(line_items=a + rest), invoice(line_items=rest + b))
        for name, (a, b) in sides.items()
    ]
    with open_page(written(tmp_path, records, unfinished=("late",), gaps=("Shard 2 is missing.",))) as page:
        for name, (a, b) in sides.items():
            row = opened(page, name).locator("tr.line.material")
            assert [row.locator(f"{it} .item").count() for it in (".golden", ".output")] == [len(a), len(b)]
        assert "1 case did not finish" in page.inner_text("#summary")
        assert "Shard 2 is missing." in page.inner_text("#summary")


def test_many_cases_and_lines_are_rendered_only_on_demand(tmp_path):
    golden = invoice(line_items=[line(f"Teil {number}", number + 0.5) for number in range(10_000)])
    long = record_of("long", golden, edited(golden, ("line-items", 7777, "amount"), 1.25))
    others = [record_of(f"case-{number}", invoice(), invoice(total=1.0)) for number in range(999)]
    with open_page(written(tmp_path, [long, *others])) as page:
        case = opened(page, "long")
        assert case.locator("tr.material .output").all_inner_texts() == ["1.25"]
        case.get_by_text("7,777 unchanged lines").click()
        assert case.locator("tr.line").count() == 101
        assert (page.inner_text("#shown"), len(listed(page))) == ("1,000 of 1,000", 100)
        page.fill("#search", "case-998")
        assert opened(page, "case-998").locator("tr.material .output").inner_text() == "1.0"


def test_pages_go_to_failing_cases_first_and_only_if_the_document_is_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MOST_PAGES", 3)

    def with_document(name, output):
        path = f"pdfs/{name}.pdf"
        inputs = Inputs(document=file_hash(samples.ROOT / path))
        return record_of(name, invoice(), output, document=path, inputs=inputs)

    failing = with_document("inv-008-multi-page", invoice(total=1.0))
    records = [
        with_document("inv-001-standard", invoice()),
        replace(failing, id="edited", inputs=Inputs(document="another")),
        replace(failing, id="gone", document="pdfs/gone.pdf"),
        failing,
    ]
    with open_page(written(tmp_path, records)) as page:
        case = opened(page, failing.id)
        assert case.locator("img").count() == 3
        assert case.locator("img").first.evaluate("it => it.decode().then(() => it.naturalWidth)") == 1000
        assert "Only 3 of its" in case.inner_text()
        for name, why in {"edited": "has changed", "gone": "not there", records[0].id: "left out"}.items():
            assert why in opened(page, name).locator(".document").inner_text()
        assert "1 case" in page.inner_text("#left-out")


def test_match_groups_updates_and_refusals_are_shown(tmp_path):
    missing = Change(("edges", "a", "b"), {"min-score": 0.7}, None, Reason.MISSING_ITEM)
    extra = Change(("edges", "a", "c"), None, {"score": 0.8}, Reason.EXTRA_ITEM)
    edges = {"edges": [{"a": "c", "b": "a", "score": 0.8}, {"a": "b", "b": "c", "score": 0.9}]}
    wrong = record_of("wrong", invoice(), invoice(total=1.0))
    records = [
        replace(
            wrong,
            id="group",
            group=True,
            material=(missing, extra),
            protected=(Protected(path=missing.path, reason=missing.reason, by="expected-edges"),),
            golden=None,
            outputs=(edges,),
        ),
        replace(wrong, update=Update(refused=("the output is empty",))),
        record_of("updated", invoice(), invoice(), update=Update(accepted=wrong.material), reused=True),
    ]
    with open_page(written(tmp_path, records, skipped=("later",))) as page:
        group = opened(page, "group")
        group.get_by_text("Everything").click()
        assert group.locator(".name").all_inner_texts() == ["a ↔ b", "a ↔ c", "b ↔ c"]
        group.locator("tr input").check()
        assert page.text_content("#command").startswith(
            "orcha-golden accept group --change edges.a.c=extra-item@"
        )
        refused = opened(page, "wrong")
        assert "the output is empty" in refused.inner_text()
        assert refused.locator("input").count() == 0
        assert "total  437.5 → 1.0" in opened(page, "updated").inner_text()
        page.get_by_text("1 case with reused output").click()
        assert listed(page) == ["updated"]
        assert "1 case skipped" in page.inner_text("#summary")


def test_every_change_of_the_worked_cases_finds_its_row():
    for text in (samples.ROOT / "tests/diff/diff-cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(text)
        diff = compare(case["expected"], case["actual"], case.get("rules"))
        record = record_of("case", diff.expected, diff.actual, rules=case.get("rules"))
        details = details_of(replace(record, material=diff.material, trivial=diff.trivial))
        assert details.other_rows == [], text
        assert encode(details.rows).count(b'"kind":"material"') == len(diff.material), text
