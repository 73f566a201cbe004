"""The manual's examples are run, and its links, commands and manifests are checked."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from pytest_orcha_golden.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r'(?ms)^```(\w+)(?: title="([^"]+)")?\n(.*?)^```')


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in text(page) and ' title="' in text(page)]
)
def test_the_examples_do_what_the_page_says(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, title, body in BLOCK.findall(text(page)):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(body, encoding="utf-8")
        for step in re.split(r"(?m)^\$ ", body)[1:] if language == "console" else ():
            command, *promised = step.splitlines()
            done = subprocess.run(
                shlex.split(command), cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode in (0, 1) and not done.stderr, done.stdout + done.stderr
            pytest.LineMatcher(done.stdout.splitlines()).re_match_lines(
                [re.escape(line) for line in promised]
            )


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", BLOCK.sub("", text(page))):
        path = PAGES[page].parent / target if target else PAGES[page]
        headings = (
            re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8")) if anchor and path.exists() else []
        )
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        broken += [f"{target}#{anchor}"] if not path.exists() or (anchor and anchor not in anchors) else []
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"(docs/{page})" not in text("README.md")] == []


def test_commands_and_options_exist(capsys, pytestconfig):
    manual = "\n".join(map(text, PAGES))
    used = re.findall(r"(?<![\w.-])orcha-golden ([a-z-]+)([^`\n#|]*)", manual)
    assert {command for command, _ in used} == set(COMMANDS)
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
        options = {
            option for name, rest in used if name == command for option in re.findall(r"--[a-z-]+", rest)
        }
        assert options <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out)), command
    ours = {f"--{name.replace('_', '-')}" for name in vars(pytestconfig.option) if "golden" in name}
    assert set(re.findall(r"--[a-z-]*golden[a-z-]*", manual)) == ours


def test_the_manifests_fit_the_schema():
    schema = json.loads((ROOT / "manifest.schema.json").read_text(encoding="utf-8"))
    examples = [
        yaml.safe_load(body)
        for page in PAGES
        for language, _, body in BLOCK.findall(text(page))
        if language == "yaml"
    ]
    manifests = [
        example for example in examples if isinstance(example, dict) and example.keys() & schema["properties"]
    ]
    assert len(manifests) > 5
    for manifest in manifests:
        jsonschema_rs.validate(schema, manifest)
