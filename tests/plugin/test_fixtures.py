"""The six fixtures, in hand-written tests and overridden."""

import pytest
from support.project import invoice

TENANCY = """
import pytest
from msgspec.structs import replace
from pytest_orcha_golden import Edge, Output

events = []

class Done:
    def __init__(self, result): self.result = result
    def poll(self): return self.result
    def cancel(self): pass

class Service:
    def create_tenant(self, details, purpose):
        events.append(f"create {purpose}")
        return replace(details, id=f"{purpose}#{events.count(events[-1])}")
    def seed(self, tenant, master_data): events.append(f"seed {tenant.id} {len(master_data.cost_centers)}")
    def drop_tenant(self, tenant): events.append(f"drop {tenant.id}")
    def keep_tenant(self, tenant): events.append(f"keep {tenant.id}")
    def submit(self, document, tenant):
        events.append(f"submit {tenant.id}")
        return Done(Output({"tenant": tenant.name}, commit_sha="abc1234", document_id=document.path.stem))
    def match(self, document_ids, tenant):
        return Done([Edge("b", "a", 0.8), Edge("c", "a", 0.9)])

@pytest.fixture(scope="session")
def orcha_pipeline():
    return Service()

def pytest_unconfigure():
    print("events:", ", ".join(events))
"""


@pytest.fixture
def service(project):
    project.write("conftest.py", TENANCY)
    project.write("cost-centers.csv", "number,name\n100,Verwaltung\n")
    project.manifest["defaults"] = {
        "tenant": {"name": "T"},
        "master-data": {"cost-centers": "cost-centers.csv"},
    }
    del project.manifest["pipelines"]
    return project


def test_a_hand_written_test_ingests_and_compares(project):
    project.add("a", output=invoice(total=437.501))
    project.add("b", output=invoice(total=1), tags=["odd"])
    project.write(
        "test_own.py",
        """
        import pytest

        @pytest.mark.orcha_case("a")
        def test_one(orcha_ingest, orcha_golden, orcha_case, orcha_tenant, orcha_master_data):
            data = orcha_ingest()
            assert data == orcha_golden and orcha_golden == data
            assert data | {"total": 2} != orcha_golden
            assert orcha_ingest("b")["total"] == 1
            assert (orcha_case.id, orcha_tenant.name, orcha_master_data.cost_centers) == ("a", "Test GmbH", ())

        @pytest.mark.orcha_case
        def test_every(orcha_ingest, orcha_golden):
            assert orcha_ingest() == orcha_golden
        """,
    )
    result = project.pytest("test_own.py", "-v", "--update-golden")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*test_every?b? FAILED*", "E *assert b: material-diff", "E *actual:   1"])
    result.stdout.fnmatch_lines(["No golden was written*"])
    assert project.calls() == ["a", "a", "b", "b"]
    assert project.golden("b") == invoice()
    project.pytest("test_own.py", "-m", "odd").assert_outcomes(failed=1)


def test_the_assertion_hook_is_not_cut_short(project):
    project.add("a", {f"field-{n}": n for n in range(30)}, {f"field-{n}": -1 for n in range(30)})
    project.write(
        "test_own.py",
        """
        import pytest
        @pytest.mark.orcha_case("a")
        def test_it(orcha_ingest, orcha_golden):
            assert orcha_ingest() == orcha_golden
        """,
    )
    output = project.pytest("test_own.py").stdout.str()
    assert all(f"field-{n}\n" in output for n in range(30)) and "truncated" not in output


@pytest.mark.parametrize(
    ("marker", "body", "message"),
    [
        ("'new'", "assert {} != orcha_golden", "*new: no-golden*--create-golden"),
        ("'nwe'", "pass", "*no case 'nwe'. Did you mean 'new'?"),
        (None, "pass", "*This test names no case*"),
    ],
)
def test_misuse_is_explained(project, marker, body, message):
    project.add("new", golden=None)
    mark = f"@pytest.mark.orcha_case({marker})" if marker else ""
    project.write("test_own.py", f"import pytest\n{mark}\ndef test_it(orcha_golden):\n    {body}\n")
    result = project.pytest("test_own.py")
    assert result.ret == 1
    result.stdout.fnmatch_lines([message])


def test_overrides_reach_the_manifests_own_cases(project):
    project.add("a", {"tenant": "Andere AG", "centers": 1, "checked": True})
    project.write(
        "app.py",
        "def extract(path, tenant): return {'tenant': tenant.name, 'centers': len(tenant.master_data.cost_centers)}",
    )
    project.write(
        "conftest.py",
        """
        import pytest
        from msgspec.structs import replace
        from pytest_orcha_golden import MasterData

        @pytest.fixture
        def orcha_tenant(orcha_tenant):
            return replace(orcha_tenant, name="Andere AG")

        @pytest.fixture
        def orcha_master_data():
            return MasterData(cost_centers=("one",))

        @pytest.fixture
        def orcha_ingest(orcha_ingest):
            return lambda: orcha_ingest() | {"checked": True}
        """,
    )
    result = project.pytest()
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["1 test not submitted ahead: orcha_ingest is overridden"])


def test_an_overridden_golden_is_compared_but_never_written(project):
    project.add("a")
    project.write(
        "conftest.py",
        "import pytest\n@pytest.fixture\ndef orcha_golden(orcha_golden):\n    return orcha_golden.value | {'total': 5}",
    )
    before = project.golden_bytes()
    project.pytest("--update-golden").stdout.fnmatch_lines(["*expected: 5", "*1 failed*"])
    assert project.golden_bytes() == before


def test_a_fixture_that_raises_is_recorded_as_an_error_in_setup(project):
    project.add("a")
    project.write(
        "conftest.py",
        "import pytest\n@pytest.fixture(autouse=True)\ndef broken():\n    raise OSError('no disk')",
    )
    project.pytest().assert_outcomes(errors=1)
    assert project.records()["a"].error.message == "OSError: no disk"
    assert project.calls() == []


@pytest.mark.parametrize("inline", [(), ("-x",)])
def test_each_attempt_has_a_seeded_tenant_that_is_dropped(service, inline):
    service.add("a", {"tenant": "T"})
    result = service.pytest("--golden-repeat", "2", "--golden-concurrency", "1", *inline)
    result.assert_outcomes(passed=1)
    attempts = "create a, seed a#1 1, submit a#1, create a, seed a#2 1, submit a#2"
    result.stdout.fnmatch_lines([f"events: {attempts}, drop a#1, drop a#2"])


@pytest.mark.parametrize("inline", [(), ("--maxfail", "9")])
def test_keep_leaves_the_tenant_of_a_failed_case_only(service, inline):
    service.add("good", {"tenant": "T"})
    service.add("bad", {"tenant": "other"})
    result = service.pytest("--golden-keep", *inline)
    result.stdout.fnmatch_lines(["Kept tenants", "  bad  bad#1", "events: *drop good#1*keep bad#1"])
    result.stdout.no_fnmatch_line("*drop bad*")


@pytest.mark.parametrize("inline", [(), ("--maxfail", "9")])
def test_a_group_is_judged_by_its_edges(service, inline):
    for name in "abc":
        service.add(name)
    edge = {"a": "a", "b": "b", "min-score": 0.8}
    service.manifest["match-groups"] = [{"id": "g", "cases": ["a", "b", "c"], "expected-edges": [edge]}]
    run = lambda *more: service.pytest("-m", "match_group", *inline, *more)  # noqa: E731
    result = run("--create-golden")
    result.stdout.fnmatch_lines(
        ["*edges.a.c*", "events: create g, seed g#1 1, submit g#1, submit g#1, submit g#1, drop g#1"]
    )
    result.assert_outcomes(failed=1)
    run("--update-golden").assert_outcomes(passed=1)
    assert service.golden("g") == {"edges": [{"a": "a", "b": "c"}]}
    edge["min-score"] = 0.81
    service.manifest["match-groups"][0]["expected-edges"].append({"a": "b", "b": "c"})
    run("--update-golden", "--golden-force").assert_outcomes(failed=1)
    assert [change.reason for change in service.records()["g"].material] == ["value-mismatch", "missing-item"]
    assert service.golden("g") == {"edges": [{"a": "a", "b": "c"}]}


def test_the_summary_says_when_the_pipeline_ran_another_commit(service):
    service.add("a", {"tenant": "T"})
    service.pytester.run("git", "init", "-q")
    service.pytester.run(
        "git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "--allow-empty", "-qm", "x"
    )
    service.pytest().stdout.fnmatch_lines(["The pipeline ran commit abc1234, but this checkout is at *"])


def test_an_overridden_case_has_its_own_golden(project):
    project.add("a", golden=None, output=invoice(total=1))
    project.write("golden/other.json", '{"total": 2}')
    project.write(
        "conftest.py",
        """
        import msgspec, pytest
        @pytest.fixture
        def orcha_case(orcha_case):
            return msgspec.structs.replace(orcha_case, golden=orcha_case.golden.with_stem("other"))
        """,
    )
    project.pytest().stdout.no_fnmatch_line("Unused goldens*")
    assert "only pytest sees" in project.cli("accept", "a").out
    assert list(project.golden_bytes()) == ["other.json"]


def test_a_forbidden_edge_is_never_written_or_excused(service):
    for name in "abc":
        service.add(name)
    service.manifest["match-groups"] = [
        {"id": "g", "cases": ["a", "b", "c"], "forbidden-edges": [{"a": "c", "b": "a"}]}
    ]
    service.pytest("-m", "match_group", "--update-golden").assert_outcomes(failed=1)
    assert service.golden("g") == {"edges": [{"a": "a", "b": "b"}]}
    service.write("golden/g.json", '{"edges": [{"a": "a", "b": "b"}, {"a": "a", "b": "c"}]}')
    service.pytest("-m", "match_group").assert_outcomes(failed=1)


def test_a_tenant_with_changed_details_is_created_anew(service):
    service.add("a", {"tenant": "Andere AG"})
    override = (
        "@pytest.fixture\ndef orcha_tenant(orcha_tenant): return replace(orcha_tenant, name='Andere AG')"
    )
    service.write("conftest.py", f"{TENANCY}\n{override}")
    events = "create a, create a, seed a#2 1, submit a#2, drop a#1, drop a#2"
    service.pytest().stdout.fnmatch_lines(["*1 passed*", f"events: {events}"])


@pytest.mark.parametrize(
    ("fixture", "value"),
    [
        ("orcha_case", "replace(orcha_case, expectations=Expectations(pinned=(Pattern.parse('total'),)))"),
        ("orcha_golden", "orcha_golden.value | {'due-date': 'other'}"),
    ],
)
def test_the_commands_do_not_forget_an_override(project, fixture, value):
    project.add("a", output=invoice(total=1))
    project.add("b")
    project.manifest["match-groups"] = [{"id": "g", "cases": ["a", "b"]}]
    project.write(
        "conftest.py",
        f"""
        import pytest
        from msgspec.structs import replace
        from pytest_orcha_golden.diff import Pattern
        from pytest_orcha_golden.suite.model import Expectations
        @pytest.fixture
        def {fixture}({fixture}): return {value}
        """,
    )
    project.pytest().stdout.no_fnmatch_line("*orcha-golden accept*")
    assert "matching capability" in project.records()["g"].error.message
    shown = {case["id"]: case["status"] for case in project.cli("show", "--json").json()["cases"]}
    assert shown == {name: record.status for name, record in project.records().items()}
    assert project.cli("accept", "--all").status == 1
    assert project.golden("a") == invoice()


def test_a_hand_written_test_sees_what_its_module_set_up_under_xdist_too(project):
    project.add("a", {"model": "fake"})
    project.write("app.py", "import os\ndef extract(path): return {'model': os.environ.get('MODEL')}")
    project.write(
        "test_own.py",
        """
        import os, pytest
        os.environ["MODEL"] = "fake"
        @pytest.mark.orcha_case("a")
        def test_it(orcha_ingest, orcha_golden):
            assert orcha_ingest()["model"] == orcha_golden["model"]
        """,
    )
    result = project.pytest("test_own.py", "-n", "1", "--golden-repeat", "2")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["1 hand-written test ran once*"])
