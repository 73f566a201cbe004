"""`review`, driven through a real terminal."""

import sys

import pexpect
import pytest
from support.project import edited, invoice


@pytest.fixture
def review(project):
    for number in range(3):
        project.add(
            f"inv-{number}", output=invoice(due_date="2026-01-05") | ({"po-number": "PO"} if number else {})
        )
    project.add("pinned", output=edited(invoice(), ["issuer", "iban"], "x"), pinned=["issuer.iban"])
    project.add("new", golden=None)
    project.pytest()

    def start(*arguments):
        command = ["-m", "pytest_orcha_golden.cli", "review", *arguments]
        return pexpect.spawn(sys.executable, command, cwd=project.root, encoding="utf-8", timeout=60)

    return start


def converse(terminal, *turns):
    for shown, typed in turns:
        terminal.expect(shown)
        terminal.expect(r"\[q\]uit\? ")
        terminal.sendintr() if typed == "^C" else terminal.sendline(typed)
    rest = terminal.read()
    terminal.close()
    return terminal.exitstatus, rest


def test_reject_step_skip_and_create(project, review):
    status, rest = converse(
        review(),
        (r"\[1/3\] due-date  value-mismatch  3 of 5 cases", "what?"),
        ("", "r"),
        (r"\[2/3\] po-number", "c"),
        ("inv-1", "accept"),
        ("inv-2", "s"),
        (r"\(pinned\)\s+\[r\]eject", "a"),
        ("", "s"),
        ("new has no golden", "a"),
    )
    assert status == 1 and "3 rejected, 2 accepted, 2 skipped" in rest
    goldens = [project.golden(name) for name in ("inv-1", "inv-2", "pinned", "new")]
    assert goldens == [invoice(po_number="PO"), invoice(), invoice(), invoice()]


@pytest.mark.parametrize("leave", ["q", "^C"])
def test_quitting_keeps_what_was_decided(project, review, leave):
    converse(review(), ("due-date", "r"), ("po-number", "a"), ("issuer.iban", leave))
    assert project.golden("inv-2") == invoice(po_number="PO")
    converse(review(), (r"\[1/1\] issuer.iban", "q"))
    project.cli("accept", "--all")
    assert "Left out 3 changes" in project.cli("accept", "--field", "due-date").out
    assert project.golden("inv-0") == invoice()
    converse(review("--again"), ("due-date", "a"), ("issuer.iban", "q"))
    assert project.golden("inv-0")["due-date"] == "2026-01-05"
