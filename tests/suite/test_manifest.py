"""Loading a manifest."""

import textwrap

import pytest

from pytest_orcha_golden import ManifestError, compare, load_manifest


@pytest.fixture
def load(tmp_path):
    for name in ("a.pdf", "b.pdf", "inbox/x.pdf", "inbox/2026/Scan 1.PDF", "inbox/.hidden.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "accounts.csv").write_text("number,name\n0400,Anlagen\n")

    def load(text, encoding="utf-8", newline="\n"):
        (tmp_path / "manifest.yaml").write_text(textwrap.dedent(text), encoding=encoding, newline=newline)
        return load_manifest(tmp_path / "manifest.yaml")

    return load


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\n")]
)
def test_text_stays_as_typed(load, encoding, newline):
    text = """
        defaults: {tenant: {name: Müller, country: NO, address: 01067}}
        rules: {number-tolerance: 5e-1}
        cases:
          - {id: 2026-04-18, pdf: a.pdf, alternatives: {x: ["100", 110, 0420, true, null, NO]}}
        """
    case = load(text, encoding, newline).cases["2026-04-18"]
    assert (case.tenant.name, case.tenant.country, case.tenant.address) == ("Müller", "NO", "01067")
    assert case.expectations.alternatives[0][1] == ("100", 110, "0420", True, None, "NO")
    assert compare({"x": 1}, {"x": 1.4}, case.rules).verdict == "trivial-only"


def test_a_case_overrides_the_defaults_key_by_key(load):
    manifest = load("""
        defaults:
          tenant: {name: A, country: DE, vat-id: DE1}
          master-data: {chart-of-accounts: accounts.csv}
        rules: {ignored-keys: [x]}
        cases:
          - &first {id: a, pdf: a.pdf, tags: [t]}
          - <<: *first
            id: b
            tenant: {name: B, vat-id: null}
            master-data: {cost-centers: accounts.csv}
            rules: {ignored-keys: [y]}
        """)
    a, b = manifest.cases.values()
    assert (b.tenant.name, b.tenant.country, b.tenant.vat_id, a.tenant.vat_id, b.tags) == (
        "B",
        "DE",
        None,
        "DE1",
        ("t",),
    )
    assert (
        b.tenant.master_data.chart_of_accounts[0].number
        == b.tenant.master_data.cost_centers[0].number
        == "0400"
    )
    assert [len(compare({"x": 1, "y": 1}, {}, case.rules).material) for case in (a, b)] == [1, 0]


def test_a_glob_gives_a_case_a_file_and_yields_to_a_named_case(load, tmp_path):
    manifest = load("""
        cases:
          - {glob: "inbox/**/*.pdf", type: invoice}
          - {glob: "*.pdf", id: loose, golden: expected}
          - {id: special, pdf: b.pdf}
        """)
    assert {name: manifest.relative(case.golden) for name, case in manifest.cases.items()} == {
        "2026/Scan 1": "golden/2026/Scan 1.json",
        "x": "golden/x.json",
        "loose/a": "expected/loose/a.json",
        "special": "golden/special.json",
    }


def test_every_mistake_is_reported_at_once_with_its_line(load):
    text = """\
        pipelines:
          a: {kind: function, call: nocolon}  # module:function
          b: {kind: orca}  # Did you mean 'orcha'
          c: {kind: sandbox, timeout: 0}  # above 0
          d: {kind: orcha, database: x}  # needs the key 'bucket'
        rules:
          fields:
            total: exakt  # exakt
            "a[": ignore  # not a path pattern
        schemas: {own: nowhere.json}  # Cannot read
        cases:
          - {id: a, pdf: a.pdf, tgas: []}  # Did you mean 'tags'
          - {id: A, pdf: a.pdf}  # letter case
          - {id: b, pdf: nowhere.pdf}  # no file
          - {id: c, pdf: a.pdf, golden: golden/../golden/B.json}  # one golden
          - {id: ../d, pdf: a.pdf}  # leave the golden folder
          - {id: e, pdf: a.pdf, tags: [skip]}  # marker
          - {id: f, pdf: a.pdf, id: g}  # also stands
          - {id: h, pdf: a.pdf, type: invoyce}  # Did you mean 'invoice'
          - {id: i}  # `pdf`
          - {glob: "*.tiff"}  # finds no file
          - {id: j, pdf: a.pdf, pinned: total}  # must be a list
          - {id: k, pdf: a.pdf, golden: b.pdf}  # overwrite this input
          - {id: l, pdf: b.pdf, known-failures: {"x..y": why}}  # not a path pattern
        match-groups:
          - {id: m, cases: [a, zz]}  # unknown case
          - {id: n, cases: [a, e], expected-edges: [{a: a, b: h}]}  # not in this group
          - {id: o, cases: [a, e], expected-edges: [{a: a, b: e, min-score: 70}]}  # from 0 to 1
        lm: {}  # Did you mean 'llm'
        """
    with pytest.raises(ManifestError) as caught:
        load(text)
    expected = [
        (number, row.split("  # ")[1]) for number, row in enumerate(text.splitlines(), 1) if "  # " in row
    ]
    assert len(caught.value.problems) == len(expected), str(caught.value)
    for problem, (number, hint) in zip(caught.value.problems, expected, strict=True):
        assert f"manifest.yaml:{number}: " in problem and hint in problem


def test_variables_are_read_only_for_the_pipeline_in_use(load, monkeypatch):
    manifest = load("""
        pipelines:
          tool: {kind: command, run: ["${TOOL}", "$${HOME}", "${MODE:-fast}"], concurrency: "${JOBS}"}
          prod: {kind: orcha, database: "${NEVER_SET}", bucket: b}
        """)
    monkeypatch.setenv("TOOL", "a: b # c")
    monkeypatch.setenv("JOBS", "3")
    settings = manifest.pipeline().settings()
    assert (settings.run, settings.concurrency) == (["a: b # c", "${HOME}", "fast"], 3)
    with pytest.raises(ManifestError, match=r":4: the variable NEVER_SET is not set"):
        manifest.pipeline("prod").settings()


def test_the_manifests_key_goes_to_the_manifests_server_alone(load, monkeypatch):
    manifest = load("llm: {base-url: 'https://models.example/v1', model: m, api-key-env: MY_KEY}")
    assert manifest.llm().api_key_env == "MY_KEY"
    monkeypatch.setenv("ORCHA_LLM_BASE_URL", "http://127.0.0.1:8080/v1")
    assert (manifest.llm().base_url, manifest.llm().api_key_env) == ("http://127.0.0.1:8080/v1", None)


def test_a_schema_of_ones_own_may_refer_to_a_file_but_not_to_the_network(load, tmp_path):
    (tmp_path / "total.json").write_text('{"type": "integer"}')
    (tmp_path / "own.json").write_text('{"properties": {"total": {"$ref": "total.json"}}}')
    schemas = load("schemas: {invoice: own.json}").schemas
    assert (
        schemas.violations("invoice", {"total": 1}),
        len(schemas.violations("invoice", {"total": 1.5})),
    ) == ([], 1)
    (tmp_path / "own.json").write_text('{"$ref": "http://127.0.0.1:1/schema.json"}')
    with pytest.raises(ManifestError, match="only files can be referred to"):
        load("schemas: {invoice: own.json}")


MULTIPLYING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
CHAINED = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must be a map"),
        ("- a", "must be a map"),
        ("cases: [{id: a", ":2: not valid YAML"),
        ("cases: []\n<<<<<<< HEAD\nrules: {}\n", "merge-conflict"),
        ("cases: []\n---\ncases: []", ":2: a second YAML document"),
        ("cases: \0", "is not"),
        ("cases: &a [*a]", "no anchor"),
        ("cases: " + "[" * 100_000, "deeper than 100|nesting depth"),
        (CHAINED, "deeper than 100"),
        (MULTIPLYING, "counting aliases"),
        ("#" * 20_000_001, "over the limit of 20 MB"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_manifest_is_refused(load, text, message):
    with pytest.raises(ManifestError, match=message):
        load(text)
