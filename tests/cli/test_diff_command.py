"""`orcha-golden diff`, and what all commands share."""

import pytest

from pytest_orcha_golden import __version__
from pytest_orcha_golden.cli import COMMANDS, main


@pytest.fixture
def diff(project):
    project.write("a.json", '{"name": "Müller", "total": 1.0, "reasoning": "x"}')
    project.write("b.json", '{"name": "MÜLLER", "total": 1.4, "reasoning": "y"}')
    return lambda *arguments: project.cli("diff", *arguments)


def test_the_exit_status_follows_the_verdict(project, diff):
    assert diff("a.json", "a.json")[:2] == (0, "identical\n")
    result = diff("a.json", "b.json", "--json")
    assert (result.status, [change["path"] for change in result.json()["material"]]) == (1, [["total"]])
    for text in ("number-tolerance: 5e-1", '{"rules": {"fields": {"total": "ignore"}}, "cases": []}'):
        project.write("rules.yaml", text)
        assert diff("a.json", "b.json", "--rules", "rules.yaml").status == 0


def test_raw_lists_every_literal_difference(diff):
    result = diff("a.json", "b.json", "--raw")
    assert (result.status, sorted(row.split()[0] for row in result.out.splitlines())) == (
        1,
        ["name", "reasoning", "total"],
    )


@pytest.mark.parametrize(
    "arguments", [("a.json", "absent.json"), ("a.json", "app.py"), ("a.json", "b.json", "--rules", "a.json")]
)
def test_bad_input_is_a_message_and_status_2(diff, arguments):
    result = diff(*arguments)
    assert (result.status, result.out) == (2, "") and result.err.startswith("orcha-golden: ")


@pytest.mark.parametrize("arguments", [["--version"], *([name, "--help"] for name in COMMANDS)], ids=" ".join)
def test_every_command_explains_itself(arguments, capsys):
    with pytest.raises(SystemExit) as leaving:
        main(arguments)
    assert leaving.value.code == 0
    assert (
        __version__ if len(arguments) == 1 else f"usage: orcha-golden {arguments[0]}"
    ) in capsys.readouterr().out
