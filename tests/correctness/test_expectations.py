"""Pins, known failures, alternatives and repeats."""

import copy
import random
from pathlib import Path

import pytest
from support.project import edited, invoice, line

from pytest_orcha_golden import Case, Rules, Tenant
from pytest_orcha_golden.correctness.judge import judge
from pytest_orcha_golden.correctness.policy import Request, decide, every_change
from pytest_orcha_golden.diff import Pattern, value_at
from pytest_orcha_golden.suite.model import Expectations

LINES = invoice()["line-items"]
ACCOUNT = ["line-items", 1, "debit-account"]
REBOOKED = edited(invoice(), ACCOUNT, {"number": "6300", "name": "Sonstiges", "confidence": 0.4})
EVERY_ACCOUNT = "line-items[*].debit-account.number"


@pytest.mark.parametrize(
    "update",
    [
        lambda project: project.pytest("--update-golden", "--golden-force"),
        lambda project: project.pytest("--update-golden", "--golden-reuse"),
        lambda project: project.pytest("--update-golden", "--golden-repeat", "2"),
        lambda project: project.cli("accept", "a", "--force"),
        lambda project: project.cli("accept", "--all", "--from", "run.json"),
        lambda project: project.cli("accept", "--field", "$"),
    ],
)
def test_a_pinned_value_survives_every_way_of_updating(project, update):
    project.add("a", output=REBOOKED | {"total": 1}, pinned=[EVERY_ACCOUNT])
    project.pytest("--golden-json", "run.json")
    update(project)
    assert project.golden("a") == invoice(total=1)
    result = project.pytest()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*debit-account.number*pinned*", "No update changes a pinned field*"])
    result.stdout.no_fnmatch_line("*orcha-golden accept*")


@pytest.mark.parametrize(
    "lines",
    [
        [LINES[0], LINES[2]],
        [line("Anfahrt und Montage Regal", 425.0), LINES[2]],
        [LINES[0], line("Montage", 300.0), line("Regal", 80.0), LINES[2]],
        [LINES[0], LINES[1] | {"debit-account": None}, LINES[2]],
        [LINES[0], LINES[1] | {"debit-account": "6300"}, LINES[2]],
    ],
    ids=["dropped", "merged", "split", "missing", "another type"],
)
def test_a_line_that_holds_a_pin_is_kept(project, lines):
    project.add("a", output=invoice(line_items=lines), pinned=["line-items[1].debit-account.number"])
    project.pytest("--update-golden", "--golden-force").assert_outcomes(failed=1)
    assert project.golden("a") == invoice()


def test_a_pin_on_an_index_does_not_slide(project):
    project.add("a", output=invoice(line_items=[LINES[2], LINES[1]]), pinned=["line-items[1].amount"])
    project.add(
        "b", output=invoice(line_items=[line("Neu", 7.0, "1"), *LINES]), pinned=["line-items[0].amount"]
    )
    project.add("c", output=invoice(line_items=LINES[1:]), pinned=["line-items[2].amount"])
    result = project.pytest("--update-golden")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*would move a line that the manifest names by index*"])
    assert [project.golden(name)["line-items"][i] for name, i in zip("abc", (1, 0, 2), strict=True)] == [
        LINES[1],
        LINES[0],
        LINES[2],
    ]


@pytest.mark.parametrize(
    "keys",
    [
        {"pinned": ["totl"]},
        {"known_failures": {"issuer.ibn": "x"}},
        {"alternatives": {"line-items[9].amount": [1]}},
    ],
)
def test_a_pattern_that_selects_nothing_is_an_error_and_stops_an_update(project, keys):
    project.add("a", output=invoice(total=1), **keys)
    project.pytest("--update-golden").stdout.fnmatch_lines(["*selects nothing*", "*1 failed*"])
    assert project.golden("a") == invoice()


def test_a_known_failure_is_xfail_while_other_fields_count_and_is_announced_once_fixed(project):
    misread = edited(invoice(), ["issuer", "iban"], "DE00")
    project.add("a", output=misread, known_failures={"issuer.iban": "the footer is misread"})
    project.pytest("--golden-markdown", "run.md").assert_outcomes(xfailed=1)
    assert project.records()["a"].status == "xfailed"
    assert "the footer is misread" in (project.root / "run.md").read_text()
    project.answer("a", misread | {"total": 1})
    project.pytest().assert_outcomes(failed=1)
    project.pytest("--update-golden").assert_outcomes(xfailed=1)
    assert project.golden("a") == invoice(total=1)
    project.answer("a", invoice(total=1))
    project.pytest().stdout.fnmatch_lines(
        ["Fixed, so remove from known-failures", "  a  issuer.iban", "*1 passed*"]
    )


def test_a_known_failure_excuses_nothing_above_it(project):
    known = {"issuer.iban": "misread"}
    project.add("lost", output=invoice(issuer=None), known_failures=known)
    project.add("gained", invoice(issuer=None), invoice(), known_failures=known)
    before = project.golden_bytes()
    result = project.pytest("--update-golden")
    result.assert_outcomes(failed=2)
    assert "FIXED" not in result.stdout.str()
    assert project.golden_bytes() == before


@pytest.mark.parametrize(
    ("allowed", "passes"), [(["4800", "6300"], True), (["4800", "6310"], False), ([4800, 6300], False)]
)
def test_an_alternative_passes_and_is_never_written(project, allowed, passes):
    shuffled = REBOOKED | {"line-items": REBOOKED["line-items"][::-1]}
    project.add("a", output=shuffled, alternatives={"line-items[1].debit-account.number": allowed})
    project.pytest("--update-golden").assert_outcomes(passed=int(passes), failed=int(not passes))
    assert project.golden("a") == invoice()


def test_alternatives_may_be_absent_or_whole_lists(project):
    choices = {"due-date": [None], "approvers": [["b", "a"], ["c"]]}
    for name, approvers in (("order", ["b", "a"]), ("other", ["c"]), ("wrong", ["a", "c"])):
        project.add(
            name,
            invoice(approvers=["a", "b"]),
            invoice(approvers=approvers, due_date=None),
            alternatives=choices,
        )
    project.pytest().assert_outcomes(passed=2, failed=1)
    assert project.records()["wrong"].status == "failed"


def test_repeats_tell_always_wrong_from_sometimes_wrong(project):
    project.add("a")
    rebooked = edited(invoice(total=1), [*ACCOUNT, "number"], "6300")
    project.answer("a", invoice(total=1), rebooked, invoice(total=1.001), rebooked, invoice(total=1))
    project.pytest()
    result = project.pytest("--golden-repeat", "5", "--golden-reuse")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [
            "SOMETIMES WRONG in 5 attempts",
            '  line-items?1?.debit-account.number: "4800" ×3, "6300" ×2',
            "ALWAYS WRONG in 5 attempts",
            "  total: 1 ×5",
        ]
    )
    assert project.calls() == ["a"] * 5
    assert project.cli("accept", "a").status == 1
    assert project.golden("a") == invoice(total=1)


def test_an_update_takes_only_what_all_attempts_agree_on(project):
    new, other = line("Entsorgung", 30.0, "4969"), line("Porto", 4.9, "4910")
    project.add("a")
    project.answer(
        "a", invoice(total=1, line_items=[new, *LINES, other]), invoice(total=2, line_items=[*LINES, new])
    )
    project.add("errs")
    project.answer("errs", invoice(total=1), "raise")
    project.add("new", golden=None)
    project.answer("new", invoice(total=1), invoice(total=2))
    project.pytest("--golden-repeat", "2", "--update-golden").assert_outcomes(failed=3)
    assert project.golden("a")["total"] == project.golden("errs")["total"] == 437.5
    assert sorted(item["description"] for item in project.golden("a")["line-items"]) == [
        "Anfahrt",
        "Entsorgung",
        "Montage Regal",
        "Schrauben",
    ]
    assert "new.json" not in project.golden_bytes()


def _disturbed(golden, rng):
    output = copy.deepcopy(golden)
    lines = output["line-items"]
    for _ in range(rng.randint(1, 4)):
        index, action = rng.randrange(len(lines)), rng.randrange(5)
        if action == 0:
            lines[index]["debit-account"] = {"number": str(rng.randrange(9000)), "confidence": rng.random()}
        elif action == 1:
            lines[index]["amount"] += 1
        elif action == 2:
            lines.insert(index, line(f"Zusatz {rng.random()}", rng.randrange(10**6) / 100))
        elif action == 3:
            del lines[index]
        elif index:
            joined = lines.pop(index)
            lines[index - 1]["amount"] += joined["amount"]
            lines[index - 1]["description"] += f" und {joined['description']}"
    rng.shuffle(lines)
    return output


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_accepted_pinned_values_stay_at_their_paths(seed):
    rng = random.Random(seed)
    words = ["Toner", "Miete", "Wartung", "Hotel", "Porto", "Kabel", "Lizenz", "Diesel"]
    written = 0
    for _ in range(150):
        golden = {
            "line-items": [line(word, rng.randrange(10**5) / 100, str(rng.randrange(9000))) for word in words]
        }
        field = rng.choice(
            ["amount", "debit-account.number", "debit-account.confidence", "debit-account.name"]
        )
        pin = Pattern.parse(f"line-items[{rng.randrange(len(words))}].{field}")
        case = Case(
            id="a",
            pdf=Path(),
            golden=Path(),
            rules=Rules(),
            tenant=Tenant(),
            expectations=Expectations((pin,)),
        )
        output = _disturbed(golden, rng)
        updated = decide(
            case, golden, judge(case, golden, [output]), Request(wanted=every_change, force=True)
        ).golden
        if updated is not None:
            written += 1
            (path,) = pin.find(golden)
            assert value_at(updated, path) == value_at(golden, path)
    assert written > 100


def test_a_misread_pinned_line_is_not_added_beside_itself(project):
    project.add(
        "a",
        output=invoice(line_items=[LINES[0], line("Diverses", 7.0, "6300"), LINES[2]]),
        pinned=[EVERY_ACCOUNT],
    )
    project.add("b", output=invoice(line_items=[*LINES, line("Porto", 4.9, "4910")]), pinned=[EVERY_ACCOUNT])
    project.pytest("--update-golden").assert_outcomes(passed=1, failed=1)
    assert project.golden("a") == invoice()


def test_an_absent_assignment_is_an_absent_number(project):
    unassigned = edited(invoice(), ACCOUNT, None)
    number = "line-items[1].debit-account.number"
    project.add(
        "allowed", output=unassigned, alternatives={number: ["6300", None], "po-number": [None, "PO"]}
    )
    project.add("gained", unassigned, REBOOKED, alternatives={number: ["6300"]})
    project.add("known", output=unassigned, known_failures={number: "not assigned"})
    project.add("wrong", output=unassigned, alternatives={number: ["6300"]})
    project.pytest()
    assert [record.status for record in project.records().values()] == [
        "passed",
        "passed",
        "xfailed",
        "failed",
    ]


def test_a_null_in_the_golden_names_a_field_that_should_be_absent(project):
    project.add("a", invoice(po_number=None), invoice(), known_failures={"po-number": "invented"})
    project.pytest().stdout.fnmatch_lines(["Fixed, so remove*", "*1 passed*"])


def test_runxfail_fails_a_known_failure(project):
    project.add("a", output=invoice(total=1), known_failures={"total": "why"})
    project.pytest("--runxfail").assert_outcomes(failed=1)
