import pytest

from pytest_orcha_golden.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `orcha-golden` in an empty folder, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(arguments), "".join(capsys.readouterr()))


@pytest.fixture
def write(tmp_path):
    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")

    return write_files
