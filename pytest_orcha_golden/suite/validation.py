"""JSON Schemas by document type: the built-in ones and the manifest's."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_orcha_golden.diff import Json, format_path, read_json
from pytest_orcha_golden.errors import InputError

BUILT_IN = {
    name: Path(__file__).with_name("schemas") / f"{name}.json"
    for name in ("invoice", "purchase-order", "contract", "goods-received-note")
}
_VIOLATIONS_SHOWN = 20


class Schemas:
    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.paths = BUILT_IN | dict(paths)
        self._validators: dict[str, Any] = {}

    def validator(self, document_type: str) -> Any:
        if document_type not in self._validators:
            self._validators[document_type] = _compile(self.paths[document_type])
        return self._validators[document_type]

    def violations(self, document_type: str | None, data: Json) -> list[str]:
        if document_type is None or self.validator(document_type).is_valid(data):
            return []
        errors = islice(self.validator(document_type).iter_errors(data), _VIOLATIONS_SHOWN)
        return [f"{format_path(tuple(error.instance_path))}: {error.message[-300:]}" for error in errors]


def _compile(path: Path) -> Any:
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(read_json(path), base_uri=path.as_uri(), retriever=_neighbour)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(
            f"{path} is not a valid JSON Schema: {str(error).splitlines()[0]}. Fix it."
        ) from error


def _neighbour(uri: str) -> Json:
    """A `$ref` may name another file, but a test run fetches nothing from the network."""
    from urllib.request import url2pathname

    if not uri.startswith("file://"):
        raise InputError("only files can be referred to; save that schema beside this one")
    return read_json(Path(url2pathname(uri.removeprefix("file://"))))
