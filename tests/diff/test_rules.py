import json
import pickle

import jsonschema_rs
import pytest

from pytest_orcha_golden.diff import RULES_SCHEMA, Rules, compare, same_key
from pytest_orcha_golden.errors import RulesError

EVERYTHING = {
    "number-tolerance": 0,
    "confidence-tolerance": 0.3,
    "ignored-keys": ["template_name"],
    "fuzzy-string-keys": ["city"],
    "sort-keys": {"lines": "name"},
    "partial-compare": {"checks": ["status"]},
    "fields": {"a[2].b": "ignore", "**.c": {"similar": 0.9}, "d": {"tolerance": 0.5}, "e": "unordered"},
}


def test_the_mapping_round_trips_and_fits_the_schema():
    rules = Rules.from_mapping(EVERYTHING)
    assert json.loads(json.dumps(rules.to_mapping())) == EVERYTHING
    assert pickle.loads(pickle.dumps(rules)) == rules
    assert [pattern.text for pattern in rules.indexed_patterns] == ["a[2].b"]
    assert Rules().to_mapping() == {}
    assert set(RULES_SCHEMA["properties"]) == set(EVERYTHING)
    assert jsonschema_rs.is_valid(RULES_SCHEMA, EVERYTHING)


def test_numbers_may_arrive_as_text():
    rules = Rules.from_mapping({"number-tolerance": "5e-2", "fields": {"a": {"tolerance": "1"}}})
    assert rules.to_mapping() == {"number-tolerance": 0.05, "fields": {"a": {"tolerance": 1}}}


def test_a_cases_rules_go_on_top():
    base = Rules.from_mapping({"ignored-keys": ["a"], "fields": {"x": "ignore", "x.y": "exact"}})
    rules = base.extended({"ignored-keys": ["b"], "fields": {"x": "fuzzy"}}).to_mapping()
    assert rules["ignored-keys"] == ["a", "b"]
    assert list(rules["fields"].items()) == [("x.y", "exact"), ("x", "fuzzy")]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"number_tolerance": 1}, "Did you mean 'number-tolerance'"),
        ({"zzz": 1}, "Choose from number-tolerance"),
        ({"number-tolerance": -1}, "0 or more"),
        ({"number-tolerance": "nan"}, "0 or more"),
        ({"number-tolerance": "0,5"}, "such as 0.01"),
        ({"number-tolerance": True}, "0 or more"),
        ({"ignored-keys": "page"}, "a list of keys"),
        ({"sort-keys": ["lines"]}, "must be a map"),
        ({"partial-compare": {"checks": []}}, "names no key"),
        ({"fields": {"a": "ignored"}}, "Did you mean 'ignore'"),
        ({"fields": {"a": "similar"}}, "needs a number"),
        ({"fields": {"a": {"similar": 90}}}, "from 0 to 1"),
        ({"fields": {"a": {"exact": 1}}}, "takes no value"),
        ({"fields": {"a": ["exact"]}}, "one class"),
        (["exact"], "must be a map"),
    ],
)
def test_mistakes(mapping, message):
    with pytest.raises(RulesError, match=message):
        Rules.from_mapping(mapping)
    assert not jsonschema_rs.is_valid(RULES_SCHEMA, mapping)


def test_a_pattern_where_a_key_belongs():
    with pytest.raises(RulesError, match="under fields"):
        Rules.from_mapping({"ignored-keys": ["line-items[*].page"]})


def account(**more):
    return {"debit-account": {"number": "1", **more}}


@pytest.mark.parametrize(
    ("fields", "expected", "actual", "verdict"),
    [
        ({"reasoning": "exact"}, {"reasoning": "a"}, {"reasoning": "b"}, "material-diff"),
        ({"**": "exact"}, {"reasoning": "a"}, {"reasoning": "b"}, "identical"),
        ({"suggestion.a": "exact"}, {"suggestion": {"a": 1}}, {}, "material-diff"),
        ({"suggestion.a": "exact"}, {"suggestion": {"b": 1}}, {}, "identical"),
        ({"$": "exact"}, account(name="a"), account(name="b"), "identical"),
        ({"$": "exact"}, account(confidence=0.9), account(confidence=0.8), "trivial-only"),
        ({"$": {"tolerance": 5}}, account(confidence=0.9), account(confidence=0.1), "material-diff"),
        ({"debit-account": "exact"}, account(name="a"), account(name="b"), "material-diff"),
        ({"debit-account": "exact"}, account(reasoning="a"), account(reasoning="b"), "identical"),
        ({"*.name": "fuzzy"}, account(name="a"), account(name="b"), "material-diff"),
        ({"confidence": "exact"}, {"confidence": 0.9}, {"confidence": 0.8}, "material-diff"),
        ({"confidence": {"tolerance": 0.5}}, {"confidence": 0.9}, {"confidence": 0.4}, "trivial-only"),
        ({"rate": "exact"}, {"rate": 1.0843}, {"rate": 1.0889}, "material-diff"),
        ({"rate": {"tolerance": 0.01}}, {"rate": 0.0843}, {"rate": 0.0889}, "trivial-only"),
        ({"a.b": "exact", "a": "ignore"}, {"a": {"b": 1}}, {"a": {"b": 2}}, "identical"),
        ({"a": "unordered"}, {"a": [[1, 2]]}, {"a": [[2, 1]]}, "material-diff"),
        ({"**": "unordered"}, {"a": [[1, 2], 3]}, {"a": [3, [2, 1]]}, "identical"),
        ({"d": "date"}, {"d": "2026-03-04"}, {"d": "2026-03-04 00:00:00Z"}, "trivial-only"),
        ({"d": "date"}, {"d": "2026-03-04"}, {"d": "2026-03-04T00:00:01"}, "material-diff"),
        ({"d": {"similar": 0}}, {"d": "a"}, {"d": ""}, "material-diff"),
        ({"[*]": "ignore"}, [1, 2], [2, 1, 3], "identical"),
        ({"[1]": "ignore"}, [1, 2], [1], "identical"),
        ({"[1]": "ignore"}, [1], [1, 2], "material-diff"),
    ],
)
def test_fields(fields, expected, actual, verdict):
    assert compare(expected, actual, {"fields": fields}).verdict == verdict


def test_an_index_is_the_goldens_however_long_the_list():
    golden = [{"description": f"Teil {number}", "amount": number} for number in range(50)]
    output = [item | {"description": item["description"].upper()} for item in reversed(golden)]
    diff = compare(golden, output, {"fields": {"$": "unordered", "[3].description": "exact"}})
    assert [(it.path, it.output_path) for it in diff.material] == [((3, "description"), (46, "description"))]


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: [it], lambda it: {"math": it}])
def test_partial_compare_of_a_map_a_list_or_a_map_of_maps(wrap):
    def verdict(check):
        golden = {"checks": wrap({"status": "pass", "took": 1})}
        return compare(golden, {"checks": wrap(check)}, {"partial-compare": {"checks": ["status"]}}).verdict

    assert verdict({"status": "pass", "took": 2}) == "identical"
    assert verdict({"status": "fail", "took": 1}) == "material-diff"


def test_key_spellings():
    assert all(same_key("vat-id", key) for key in ("vat_id", "vatId", "VatID", "VAT ID"))
    assert not any(same_key(a, b) for a, b in [("_id", "id"), ("a_1_2", "a_12"), ("a.b", "ab"), ("0", 0)])
