"""Our diff and its peers behind one interface: each is given a trial, and says what it found."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from benchmarks.planting import Trial, class_of, normalized, rules_for
from pytest_orcha_golden.diff import Reason, compare


class Finding(NamedTuple):
    fails: bool
    paths: list[tuple] | None = None  # in the golden; None if the tool names no fields
    extra: Sequence[tuple] = ()

    def is_exact(self, trial: Trial) -> bool:
        return self.paths is not None and trial.names_exactly(self.paths, self.extra)


def ours(trial: Trial) -> Finding:
    changes = compare(trial.golden, trial.output, rules_for(trial.golden)).material
    paths = [change.path for change in changes if change.reason is not Reason.EXTRA_ITEM]
    return Finding(
        bool(changes), paths, [change.path for change in changes if change.reason is Reason.EXTRA_ITEM]
    )


class _Confidence:
    """A DeepDiff operator: confidences within 0.15 are equal."""

    def match(self, level) -> bool:
        return type(level.t1) is float and level.up.t1_child_rel.param == "confidence"

    def give_up_diffing(self, level, diff_instance) -> bool:
        return abs(level.t1 - level.t2) <= 0.15 + 1e-9

    def normalize_value_for_hashing(self, parent, obj):
        return obj


def _deepdiff(golden, output, **options) -> Finding:
    from deepdiff import DeepDiff

    paths, extra = [], []
    for kind, levels in DeepDiff(golden, output, view="tree", threshold_to_diff_deeper=0, **options).items():
        for level in levels if kind != "iterable_item_moved" else ():
            path = tuple(level.path(output_format="list"))
            if kind == "repetition_change":
                repeats = level.repetition
                surplus = repeats["new_repeat"] - repeats["old_repeat"]
                extra += [(*path[:-1], repeats["new_indexes"][0])] * surplus
                paths += [path] * -surplus
            else:
                (extra if kind == "iterable_item_added" else paths).append(path)
    return Finding(bool(paths or extra), paths, extra)


def _without_reasoning(trial: Trial) -> list[dict]:
    """Quicker than any of DeepDiff's options for excluding a key."""

    def bare(line: dict) -> dict:
        keys = ("debit-account", "cost-center")
        return line | {
            key: {"number": line[key]["number"], "confidence": line[key]["confidence"]} for key in keys
        }

    return [it | {"line-items": list(map(bare, it["line-items"]))} for it in (trial.golden, trial.output)]


def _at_golden_lines(found: Finding, golden_index: Callable[[int], int]) -> Finding:
    return found._replace(paths=[(path[0], golden_index(path[1]), *path[2:]) for path in found.paths])


def deepdiff_presorted(trial: Trial) -> Finding:
    documents = _without_reasoning(trial)
    for document in documents:
        document["line-items"].sort(key=itemgetter("description"))
    found = _deepdiff(
        *documents, zip_ordered_iterables=True, custom_operators=[_Confidence()], math_epsilon=0.005
    )
    lines = trial.golden["line-items"]
    return _at_golden_lines(
        found, sorted(range(len(lines)), key=lambda it: lines[it]["description"]).__getitem__
    )


def deepdiff_match_keys(trial: Trial) -> Finding:
    keys = {"root['line-items']": "description"}
    options = {"iterable_match_keys": keys, "custom_operators": [_Confidence()], "math_epsilon": 0.005}
    found = _deepdiff(*_without_reasoning(trial), **options)
    # This option reports the output's index.
    golden = {line["description"]: index for index, line in enumerate(trial.golden["line-items"])}
    return _at_golden_lines(found, lambda index: golden[trial.output["line-items"][index]["description"]])


def deepdiff_ignore_order(trial: Trial) -> Finding:
    options = {"cutoff_intersection_for_pairs": 1, "custom_operators": [_Confidence()]}
    return _deepdiff(*_without_reasoning(trial), ignore_order=True, **options)


def deepdiff_normalized(trial: Trial) -> Finding:
    golden, output = normalized(trial.golden), normalized(trial.output)
    cutoffs = {"cutoff_intersection_for_pairs": 1, "cutoff_distance_for_pairs": 0.6}
    return _deepdiff(golden, output, ignore_order=True, report_repetition=True, **cutoffs)


def syrupy_normalized(trial: Trial) -> Finding:
    from syrupy.extensions.json import JSONSnapshotExtension

    extension = JSONSnapshotExtension()
    golden, output = (extension.serialize(normalized(it, sort=True)) for it in (trial.golden, trial.output))
    return Finding(not extension.matches(serialized_data=output, snapshot_data=golden))


def stickler(trial: Trial, prepare: Callable = lambda document: document) -> Finding:
    """With a model made for the document, and a strict comparator on each field."""
    documents = [prepare(trial.golden), prepare(trial.output)]
    is_list = isinstance(trial.golden, list)
    documents = [_with_identifiers({"rows": it} if is_list else it) for it in documents]
    model = _model(_shape(documents, ()))
    result = model(**documents[0]).compare_with(model(**documents[1]), document_field_comparisons=True)
    paths, extra = [], []
    for field in result["field_comparisons"]:
        if not field["match"]:
            is_extra = field["expected_value"] is None and str(field["actual_key"]).endswith("]")
            steps = field["actual_key" if is_extra else "expected_key"].replace("]", "").replace("[", ".")
            path = tuple(int(it) if it.isdigit() else it.replace("__", "-") for it in steps.split(".") if it)
            (extra if is_extra else paths).append(path[is_list:])
    # It names the map that holds a wrong field, which is taken as naming the field.
    fields = {path[:-1]: path for path, _ in trial.planted if len(path) > 1 and isinstance(path[-2], str)}
    return Finding(bool(paths or extra), [fields.get(path, path) for path in paths], extra)


def stickler_normalized(trial: Trial) -> Finding:
    return stickler(trial, normalized)


def _with_identifiers(value):
    if isinstance(value, dict):
        return {key.replace("-", "__"): _with_identifiers(child) for key, child in value.items()}
    return list(map(_with_identifiers, value)) if isinstance(value, list) else value


def _shape(values: list, path: tuple) -> tuple:
    """The structure that these values share, in a form that can key a cache."""
    if maps := [value for value in values if isinstance(value, dict)]:
        keys = sorted({key for value in maps for key in value if class_of((*path, key)) != "ignored"})
        return "map", tuple((key, _shape([it.get(key) for it in maps], (*path, key))) for key in keys)
    if lists := [value for value in values if isinstance(value, list)]:
        return "list", _shape([item for value in lists for item in value], (*path, 0))
    if all(type(value) in (int, float) for value in values if value is not None):
        return "number", 0.15 + 1e-9 if class_of(path) == "confidence" else 0.005
    return "text", None


@cache
def _model(shape: tuple):
    from pydantic import create_model
    from stickler import ComparableField, ExactComparator, NumericComparator, StructuredModel

    fields = {}
    for key, (kind, detail) in shape[1]:
        if kind == "map":
            strict = ComparableField(default=None, threshold=1.0, clip_under_threshold=False)
            fields[key] = (_model((kind, detail)) | None, strict)
        elif kind == "list" and detail[0] == "map":
            fields[key] = (list[_model(detail)] | None, ComparableField(default=None))
        else:
            comparator = (
                NumericComparator(absolute_tolerance=detail) if kind == "number" else ExactComparator()
            )
            annotation = {"number": float | None, "list": list[Any] | None}.get(kind, Any)
            fields[key] = (annotation, ComparableField(comparator=comparator, threshold=1.0, default=None))
    model = create_model("Part", __base__=StructuredModel, **fields)
    model.match_threshold = 0.4
    return model
