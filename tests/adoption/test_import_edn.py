from pathlib import Path

import pytest

from pytest_orcha_golden import compare, load_manifest
from pytest_orcha_golden.diff import read_json

SUITE = {
    "manifest.edn": """{:defaults {:legal-entity {:name "Müller GmbH" :country "NO"}
            :master-data {:chart-of-accounts "coa.edn" :cost-centers [{:number 100 :name "Lager"}]}}
 :cases [{:id :inv :pdf "a.pdf" :golden "gold/a.edn" :type :invoice :tags #{:tax :ocr}}
         {:id "007" :pdf "b.pdf"
          :alternatives {"x" ["1e3" 2.50M]}}]
 :match-groups [{:id :pair :cases [:inv "007"] :expected-edges [{:a :inv :b "007" :min-score 0.7M}]}]}""",
    "coa.edn": '[{:number "0650" :name "Büro"}]',
    "gold/a.edn": "{:total 100.00M :labels #{:x :y} :rate 0.12345678901234567890123456789012M}",
    "golden/007.edn": "{:kind :credit-note}",
    "a.pdf": "a",
    "b.pdf": "b",
}


def test_a_whole_suite_is_converted(command, write):
    write(SUITE)
    assert command("import-edn")[0] == 0
    manifest = load_manifest()
    first, second = manifest.cases["inv"], manifest.cases["007"]
    assert (manifest.tenant.country, first.tags) == ("NO", ("tax", "ocr"))
    data = manifest.tenant.master_data
    assert (data.chart_of_accounts[0].number, data.cost_centers[0].number) == ("0650", "100")
    assert second.expectations.alternatives[0][1] == ("1e3", 2.5)
    assert manifest.match_groups["pair"].expected_edges[0].min_score == 0.7
    assert read_json(second.golden) == {"kind": "credit-note"}
    assert "0.12345678901234567890123456789012" in first.golden.read_text()
    golden = read_json(first.golden)
    assert compare(golden, golden | {"total": 100, "labels": ["y", "x"]}, first.rules).verdict == "identical"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gold/a.json": "mine"}, "would overwrite gold/a.json"),
        ({"golden/007.edn": "{:kind"}, "007.edn:1: the file ends"),
        ({"coa.edn": '[{:name "Büro"}]'}, "coa.edn: no column for 'number'"),
        (
            {"manifest.edn": SUITE["manifest.edn"].replace(":alternatives", ":alt")},
            "manifest.edn:5: unknown key",
        ),
        ({"manifest.edn": "[1]"}, "is not a manifest"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(command, write, change, message):
    write(SUITE | change)
    before = set(Path().rglob("*"))
    status, printed = command("import-edn")
    assert status == 2 and message in printed
    assert set(Path().rglob("*")) == before
