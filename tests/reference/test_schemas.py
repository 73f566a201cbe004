"""The built-in schemas accept the sample goldens and other plausible data, and catch wrong types."""

import json

import jsonschema_rs
import pytest
from support.samples import MANIFEST, ROOT, golden


def accepts(kind, data):
    schema = (ROOT / "pytest_orcha_golden/suite/schemas" / f"{kind}.json").read_text("utf-8")
    return jsonschema_rs.is_valid(json.loads(schema), data)


@pytest.mark.parametrize("case", MANIFEST["cases"], ids=lambda case: case["id"])
def test_a_schema_accepts_its_goldens_nulls_and_other_fields(case):
    data = golden(case["id"])
    for plausible in (data, dict.fromkeys(data), data | {"own-field": [1]}, {}):
        assert accepts(case["type"], plausible)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("invoice", {"total": "119,00"}),
        ("invoice", {"line-items": {"description": "Porto"}}),
        ("invoice", {"line-items": [{"debit-account": {"confidence": "high"}}]}),
        ("invoice", []),
        ("purchase-order", {"supplier": {"name": 7}}),
        ("contract", {"start-date": 20260101}),
        ("goods-received-note", {"line-items": [{"quantity": "3"}]}),
    ],
)
def test_a_schema_rejects_a_wrong_type(kind, data):
    assert not accepts(kind, data)
