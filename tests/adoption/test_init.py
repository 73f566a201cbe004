from pathlib import Path

import pytest
from support.samples import ROOT

from pytest_orcha_golden import load_manifest


@pytest.mark.parametrize("kind", ["function", "command", "orcha"])
def test_the_globs_find_each_document_and_nothing_else(command, write, kind):
    documents = ["a.pdf", "a.png", "in [1]/x/a.PDF", "in [1]/y/a.pdf", "app/one/a.pdf", "app/two/a.pdf"]
    others = ["logo/a.png", "app/env/pyvenv.cfg", "app/env/icon.pdf", ".git/a.pdf", "notes.txt"]
    write(dict.fromkeys(documents + others, "x"))
    status, printed = command("init", "--kind", kind)
    manifest = load_manifest()
    assert (status, manifest.pipeline().kind) == (0, kind)
    assert sorted(manifest.relative(case.pdf) for case in manifest.cases.values()) == sorted(documents)
    assert "--create-golden" in printed


def test_an_empty_folder_is_told_where_documents_go(command):
    assert "Put some into pdfs/" in command("init")[1]


def test_nothing_is_written_if_one_file_is_in_the_way(command, write):
    write({"golden_pipeline.py": "mine"})
    status, printed = command("init", "--kind", "function", "--skill")
    assert status == 2 and "would overwrite golden_pipeline.py" in printed
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"golden_pipeline.py": "mine"}


def test_a_failed_write_takes_back_the_others(command, write):
    write({"pdfs": "a file where a folder belongs"})
    assert command("init", "--demo")[0] == 2
    assert list(Path().iterdir()) == [Path("pdfs")]


def test_the_demo_is_a_copy_from_the_sample_suite(command):
    command("init", "--demo")
    copies = list(Path().glob("*/*"))
    assert len(copies) == 11
    assert [path for path in copies if path.read_bytes() != (ROOT / path).read_bytes()] == []
    assert load_manifest().tenant == load_manifest(ROOT / "manifest.yaml").tenant


def test_the_skill_comes_alone(command):
    assert command("init", "--skill")[0] == 0
    assert list(Path().rglob("*.md")) == [Path(".claude/skills/regression-test/SKILL.md")]
    assert not Path("manifest.yaml").exists()
