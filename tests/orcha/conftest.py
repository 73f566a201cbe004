import pytest
from support.relay import closed_port, relayed
from support.services import running_stacks

from pytest_orcha_golden.cli import main


@pytest.fixture(scope="package")
def stacks():
    with running_stacks(2) as both:
        yield both


@pytest.fixture
def stack(stacks):
    stacks[0].reset()
    return stacks[0]


@pytest.fixture
def source(stacks):
    """A second Orcha, with a database and a bucket of its own."""
    stacks[1].reset()
    return stacks[1]


@pytest.fixture
def pipeline(stack, tmp_path):
    with stack.open(tmp_path) as opened:
        yield opened


@pytest.fixture
def relays(stack):
    with relayed(stack) as found:
        yield found


@pytest.fixture
def dead_port():
    with closed_port() as unused:
        yield unused.getsockname()[1]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run orcha-golden in tmp_path; gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(arguments)
        return status, "".join(capsys.readouterr())

    return run
