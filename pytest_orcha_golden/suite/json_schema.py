"""The manifest's JSON Schema, for editors.

An editor types each scalar by its looks, where the loader reads text and types it by its key. So the
schema that msgspec derives is widened to every spelling that the loader takes.
"""

from typing import Any

from msgspec.json import schema_components

from pytest_orcha_golden.diff import RULES_SCHEMA
from pytest_orcha_golden.suite.spec import BUILT_IN_KINDS, LlmSettings, ManifestSpec

SCHEMA_NAME = "manifest.schema.json"

Schema = dict[str, Any]

_REFERENCE = "#/definitions/{name}"
_NULL = {"type": "null"}
_VARIABLE = {"type": "string", "pattern": r"\$\{\w+(:-[^}]*)?\}"}
_AS_TEXT = {
    "integer": r"^\+?[\d_]+$",
    "number": r"^\+?([\d_]+\.?\d*|\.\d+)([eE][-+]?\d+)?$",
    "boolean": "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$",
}


def manifest_schema() -> Schema:
    _, strict = schema_components([ManifestSpec, *BUILT_IN_KINDS.values()], ref_template=_REFERENCE)
    with_variables = {LlmSettings.__name__, *(spec.__name__ for spec in BUILT_IN_KINDS.values())}
    definitions = {
        name: _widen(schema, name in with_variables)
        for name, schema in sorted({**strict, "Rules": RULES_SCHEMA}.items())
    }
    root, case = definitions.pop(ManifestSpec.__name__), definitions["CaseSpec"]
    root["properties"]["rules"] = case["properties"]["rules"] = {"anyOf": [_reference("Rules"), _NULL]}
    root["properties"]["pipelines"] = {
        "type": ["object", "null"],
        "description": "Pipelines by name. The first is the default.",
        "additionalProperties": _pipeline(),
    }
    case["anyOf"] = [{"required": ["id", "pdf"]}, {"required": ["glob"]}]
    # Draft 7 is the one that every editor knows.
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **root,
        "title": "pytest-orcha-golden manifest",
        "definitions": definitions,
    }


def _pipeline() -> Schema:
    """Any other kind comes from another package, which has keys of its own."""
    return {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"anyOf": [{"enum": list(BUILT_IN_KINDS)}, {"type": "string"}]}},
        "allOf": [
            {
                "if": {"required": ["kind"], "properties": {"kind": {"const": kind}}},
                "then": _reference(settings.__name__),
            }
            for kind, settings in BUILT_IN_KINDS.items()
        ],
    }


def _widen(schema: Schema, variables: bool, *, optional: bool = False) -> Schema:
    notes = {key: schema[key] for key in ("description", "default") if schema.get(key) not in (None, [], {})}
    forms = [
        form
        for alternative in schema.get("anyOf", [schema])
        for form in _forms({key: it for key, it in alternative.items() if key != "default"}, variables)
    ]
    if optional and _NULL not in forms:
        forms.append(_NULL)
    return {**notes, **(forms[0] if len(forms) == 1 else {"anyOf": forms})}


def _forms(schema: Schema, variables: bool) -> list[Schema]:
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _widen(schema[key], variables)
    if "properties" in schema:
        schema["properties"] = {
            key: _widen(child, variables, optional=key not in schema.get("required", ()))
            for key, child in schema["properties"].items()
        }
    kind = schema.get("type")
    if kind == "string" and "pattern" not in schema:
        return [
            {**schema, "type": ["string", "number", "boolean", *([] if "minLength" in schema else ["null"])]}
        ]
    forms = [schema]
    if kind in _AS_TEXT:
        forms.append({"type": "string", "pattern": _AS_TEXT[kind]})
    if variables and kind in (*_AS_TEXT, "string"):
        forms.append(_VARIABLE)
    return forms


def _reference(name: str) -> Schema:
    return {"$ref": _REFERENCE.format(name=name)}
