import json

import jsonschema_rs
import pytest
import yaml
from support.samples import ROOT

from pytest_orcha_golden import ManifestError, load_manifest
from pytest_orcha_golden.suite.json_schema import SCHEMA_NAME, manifest_schema

VALID = {
    "cases: [{id: 4711, pdf: a.pdf, tags: [2026], tenant: {country: NO, name: null}}]": True,
    "pipelines: {a: {kind: sandbox, latency: 5e-3, noise: 'yes', timeout: '${T:-3}'}}": True,
    "pipelines: {a: {kind: function, call: '${CALL}'}}\nllm: {concurrency: '${N}'}": True,
    "rules: {number-tolerance: 5e-3, ignored-keys: [1], fields: {a: {similar: 0.9}}}\ndefaults:": True,
    "cases: [{id: a}]": False,
    "cases: [{id: a, pdf: a.pdf, tag: [x]}]": False,
    "pipelines: {a: {kind: function}}": False,
    "pipelines: {a: {kind: sandbox, concurrency: 0}}": False,
    "rules: {fields: {a: fuzy}}": False,
}


def test_the_published_schema_is_current():
    """`orcha-golden init` in an empty folder writes the current one."""
    assert json.loads((ROOT / SCHEMA_NAME).read_text("utf-8")) == manifest_schema()


@pytest.mark.parametrize("text", VALID)
def test_the_schema_agrees_with_the_loader(tmp_path, text):
    (tmp_path / "a.pdf").touch()
    (path := tmp_path / "manifest.yaml").write_text(text)
    assert jsonschema_rs.is_valid(manifest_schema(), yaml.safe_load(text)) == VALID[text]
    if VALID[text]:
        load_manifest(path)
    else:
        with pytest.raises(ManifestError):
            load_manifest(path)
