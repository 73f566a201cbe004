"""One manifest's code, pipeline and output never reach another's goldens."""

import json

import pytest


@pytest.fixture
def two(pytester):
    def write(module_of):
        for name in ("one", "two"):
            folder = pytester.mkdir(name)
            (folder / "doc.pdf").write_text("the same document")
            (folder / f"{module_of(name)}.py").write_text(f"def extract(path): return {{'by': {name!r}}}")
            pipeline = {"kind": "function", "call": f"{module_of(name)}:extract"}
            (folder / "manifest.yaml").write_text(
                json.dumps({"pipelines": {"p": pipeline}, "cases": [{"glob": "*.pdf"}]})
            )

    return write


def goldens(pytester):
    return {
        path.parts[-3]: json.loads(path.read_text())["by"] for path in pytester.path.glob("*/golden/doc.json")
    }


def test_modules_of_one_name_are_refused(pytester, two):
    two(lambda name: "app")
    pytester.runpytest("--create-golden").stdout.fnmatch_lines(["*'app' is loaded already*"])
    assert goldens(pytester) == {"one": "one"}


def test_the_one_pipeline_fixture_is_refused(pytester, two):
    two(lambda name: f"app_{name}")
    pytester.makeconftest(
        "import pytest\n@pytest.fixture(scope='session')\ndef orcha_pipeline(orcha_pipeline): return orcha_pipeline"
    )
    pytester.runpytest("--create-golden").stdout.fnmatch_lines(["*this run has several*"])
    assert goldens(pytester) == {}


def test_each_takes_its_own_cases_from_a_shared_report(project, pytester, two):
    two(lambda name: f"app_{name}")
    pytester.runpytest("--golden-json=run.json")
    for name in ("one", "two"):
        assert (
            project.cli("accept", "--all", "--from", "run.json", "--manifest", f"{name}/manifest.yaml").status
            == 0
        )
    assert goldens(pytester) == {"one": "one", "two": "two"}
