import json
import stat
import sys

import pytest

SUITE = """
import json, pathlib, pytest
from pytest_orcha_golden.snapshot import SemanticSnapshotExtension

@pytest.mark.parametrize("name", ["one", "two"])
def test_invoice(snapshot, name):
    data = json.loads(pathlib.Path(f"{name}.json").read_text(encoding="utf-8"))
    assert data == snapshot.use_extension(SemanticSnapshotExtension)

def test_plain(snapshot):
    assert [1] == snapshot
"""
HEADER = "from pytest_orcha_golden.snapshot import SemanticSnapshotExtension as Semantic\n"
LINES = [{"description": "Toner", "amount": 80.0}, {"description": "Porto", "amount": 4.9}]
INVOICE = {"issuer": {"name": "Müller GmbH"}, "total": 84.9, "line-items": LINES}
NOISY = {"issuer": {"name": "MÜLLER  GMBH"}, "total": 84.901, "line-items": LINES[::-1]}

also_under_xdist = pytest.mark.parametrize("workers", [(), ("-n", "2")], ids=["alone", "xdist"])


def run(pytester, *arguments):
    return pytester.runpytest_subprocess("-p", "no:orcha_golden", "-W", "error::UserWarning", *arguments)


def give(pytester, name, data):
    (pytester.path / f"{name}.json").write_text(json.dumps(data))


@pytest.fixture
def folder(pytester):
    """Where the suite's snapshots go. Both of its documents start as INVOICE."""
    pytester.makepyfile(test_suite=SUITE)
    give(pytester, "one", INVOICE)
    give(pytester, "two", INVOICE)
    return pytester.path / "__semantic_snapshots__" / "test_suite"


def test_a_missing_snapshot_fails_and_is_not_written(pytester, folder):
    result = run(pytester, "-k", "one")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*Create it with: pytest --snapshot-update*"])
    assert not folder.exists()


@also_under_xdist
def test_noise_passes_and_an_update_writes_material_changes_only(pytester, folder, workers):
    run(pytester, "--snapshot-update", *workers).assert_outcomes(passed=3)
    one, two = folder / "test_invoice[one].json", folder / "test_invoice[two].json"
    assert "Müller" in one.read_text(encoding="utf-8")
    assert stat.S_IMODE(one.stat().st_mode) == stat.S_IMODE((pytester.path / "one.json").stat().st_mode)

    as_saved_on_windows = b"\xef\xbb\xbf" + one.read_bytes().replace(b"\n", b"\r\n")
    one.write_bytes(as_saved_on_windows)
    give(pytester, "one", NOISY)
    give(pytester, "two", NOISY | {"total": 99})
    result = run(pytester, *workers)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*MATERIAL (1)", "*total", "*expected: 84.9", "*actual:   99"])

    assert run(pytester, "--snapshot-update", *workers).ret == 0
    assert one.read_bytes() == as_saved_on_windows
    assert json.loads(two.read_bytes()) == INVOICE | {"total": 99}


@also_under_xdist
def test_an_update_deletes_nothing(pytester, folder, workers):
    run(pytester, "--snapshot-update").assert_outcomes(passed=3)
    (folder / "notes.txt").write_text("checked")
    (folder / "draft.json").write_text("{}")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for name, passing in (("one", 2), ("two", 1)):
        (pytester.path / f"{name}.json").unlink()
        run(pytester, "--snapshot-update", *workers).assert_outcomes(passed=passing, failed=3 - passing)
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_update_spares_a_conflicted_snapshot_and_refuses_nan(pytester, folder):
    folder.mkdir(parents=True)
    conflicted = folder / "test_invoice[one].json"
    conflicted.write_text("{\n<<<<<<< HEAD\n")
    give(pytester, "two", {"total": float("nan")})
    result = run(pytester, "--snapshot-update", "-vv")
    result.stdout.fnmatch_lines(["*line 2: a merge-conflict marker*", "*JSON has no NaN*"])
    result.assert_outcomes(passed=1, failed=2)
    assert {path: path.read_text() for path in folder.iterdir()} == {conflicted: "{\n<<<<<<< HEAD\n"}


@pytest.mark.parametrize(
    ("broken", "why", "workers"),
    [({}, "is empty", ()), ({"total": 84.9}, "has lost 5 of *6 values", ("-n", "2"))],
)
def test_an_update_refuses_collapsed_output(pytester, folder, workers, broken, why):
    folder.mkdir(parents=True)
    one, two = folder / "test_invoice[one].json", folder / "test_invoice[two].json"
    one.write_text(json.dumps(INVOICE))
    give(pytester, "one", broken)
    result = run(pytester, "--snapshot-update", *workers)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines([f"*Not updated: the output {why}. If that is right, delete *.json*"])
    assert json.loads(one.read_bytes()) == json.loads(two.read_bytes()) == INVOICE

    run(pytester, "-k", "one").stdout.fnmatch_lines(["*MATERIAL*"])
    one.unlink()
    run(pytester, "--snapshot-update").assert_outcomes(passed=3)
    assert json.loads(one.read_bytes()) == broken


def test_a_long_diff_is_shown_whole(pytester, folder):
    run(pytester, "--snapshot-update")
    give(pytester, "one", INVOICE | {f"field-{number}": number for number in range(30)})
    run(pytester).stdout.fnmatch_lines(["*field-29*", "*actual:   29"])


def test_rules_filters_matchers_and_python_values(pytester):
    source = """
import datetime, decimal, uuid
from syrupy.filters import props
from syrupy.matchers import path_type

def test_it(snapshot):
    data = {{"id": uuid.uuid4(), "took": str(uuid.uuid4()), "day": datetime.date(2026, 3, 4)}}
    data |= {{"weight": decimal.Decimal("{weight}"), "tags": {tags}}}
    lenient = Semantic.with_rules({{"number-tolerance": 0.5}}).with_rules({{"fields": {{"tags": "unordered"}}}})
    assert data == snapshot(extension_class=lenient, exclude=props("took"), matcher=path_type(types=(uuid.UUID,)))
"""
    pytester.makepyfile(test_it=HEADER + source.format(weight="1.5", tags=("a", "b")))
    run(pytester, "--snapshot-update").assert_outcomes(passed=1)
    stored = json.loads(next(pytester.path.rglob("test_it.json")).read_bytes())
    assert stored == {"id": "UUID", "day": "2026-03-04", "weight": 1.5, "tags": ["a", "b"]}
    pytester.makepyfile(test_it=HEADER + source.format(weight="1.90", tags=("b", "a")))
    run(pytester).assert_outcomes(passed=1)
    pytester.makepyfile(test_it=HEADER + source.format(weight="2.100", tags=("a", "b")))
    run(pytester).assert_outcomes(failed=1)


def test_each_assertion_has_a_file_of_its_own(pytester):
    source = """
import pytest

@pytest.mark.parametrize("name", ["a/b", "ab", "x" * 300 + "1", "x" * 300 + "2"])
def test_it(snapshot, name):
    snapshot = snapshot.use_extension(Semantic)
    assert {"id": name} == snapshot
    assert {"id": name, "n": 1} == snapshot(diff=0)
"""
    pytester.makepyfile(HEADER + source)
    run(pytester, "--snapshot-update").assert_outcomes(passed=4)
    run(pytester).assert_outcomes(passed=4)
    assert len(list(pytester.path.glob("__semantic_snapshots__/*/*.json"))) == 8


def test_without_syrupy_the_error_names_the_extra(pytester):
    code = "import sys; sys.modules['syrupy'] = None; import pytest_orcha_golden.snapshot"
    pytester.run(sys.executable, "-c", code).stderr.fnmatch_lines(["*MissingExtraError*pip install*syrupy*"])
