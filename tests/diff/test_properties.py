"""Seeded property tests, on invoices and on arbitrary JSON."""

import copy
import itertools
import json
import random

import pytest
from deepdiff import DeepDiff

from benchmarks import diff_peers, verdicts
from benchmarks.invoices import invoice, model_output
from benchmarks.planting import FAULTS, NOISE, normalized, plant
from pytest_orcha_golden.diff import Reason, Rules, apply_changes, compare, format_path, value_at

KEYS = (
    *("a", "b", "name", "amount", "confidence", "reasoning", "number", "status", "type", "rate", "message"),
    *("line-items", "debit-account", "validation-results", "fraud-flags", "tax-issues", "description"),
)
PLAIN = (
    *(None, True, False, 0, 1, 1.0, 1.004, 1.008, 2, 3, 0.9, 0.8, 0.7, 0.077, 0.081, 10**20, float("inf")),
    *("", " ", "x", "X", "x ", "1", "abcdefgh", "abcdefgi", "2026-03-04", "2026-03-04T00:00:00"),
)
RULES = [
    Rules.from_mapping(mapping)
    for mapping in (
        {},
        {"fields": {"**": "unordered"}},
        {"number-tolerance": 1, "sort-keys": {"a": "name"}, "partial-compare": {"b": ["type", "a"]}},
        {"fields": {"**.a": "ignore", "**.a[*].b": "exact", "**.name": {"similar": 0.9}, "**.type": "date"}},
        {"fields": {"**.number": "ignore", "**.message": "exact", "**.b": "unordered"}},
    )
]


def arbitrary(rng, depth=3):
    kind = rng.random()
    if depth == 0 or kind < 0.25:
        return rng.choice(PLAIN)
    if kind < 0.65:
        return {key: arbitrary(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(0, 4))}
    first = arbitrary(rng, depth - 1)
    return [mutated(first, rng, 0.2) for _ in range(rng.randint(0, 4))]


def mutated(value, rng, chance):
    if rng.random() < chance / 2:
        return arbitrary(rng, 1)
    if isinstance(value, dict):
        return {key: mutated(child, rng, chance) for key, child in value.items() if rng.random() > chance / 3}
    if isinstance(value, list):
        items = [mutated(item, rng, chance) for item in value if rng.random() > chance]
        items += [mutated(item, rng, chance) for item in value if rng.random() < chance / 2]
        return rng.sample(items, len(items)) if rng.random() < 2 * chance else items
    return value


def arbitrary_pairs(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        golden = {key: arbitrary(rng) for key in rng.sample(KEYS, 3)}
        yield golden, mutated(golden, rng, rng.choice([0.03, 0.1, 0.3])), rng.choice(RULES)


def invoices(seed):
    rng = random.Random(seed)
    return [invoice(lines, rng, alike=alike) for lines in (1, 3, 8, 40) for alike in (False, True)]


@pytest.mark.parametrize("noise", [*((kind,) for kind in NOISE), NOISE], ids="+".join)
def test_noise_never_fails(noise):
    rng = random.Random(1)
    trials = [plant(golden, rng, noise) for golden in invoices(1) * 3]
    assert any(json.dumps(trial.golden) != json.dumps(trial.output) for trial in trials)
    for trial in trials:
        assert compare(trial.golden, trial.output).material == ()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_noise_is_found_at_its_path(fault):
    rng = random.Random(2)
    trials = [trial for golden in invoices(2) * 4 if (trial := plant(golden, rng, NOISE, [fault])).planted]
    assert trials
    for trial in trials:
        assert diff_peers.ours(trial).is_exact(trial)
        reasons = [change.reason for change in compare(trial.golden, trial.output).material]
        assert sorted(reasons) == sorted(reason for _, reason in trial.planted)


def test_deepdiff_agrees_on_whether_anything_differs():
    for trial in verdicts.trials(invoices(3)[:6], 200, seed=3):
        theirs = DeepDiff(normalized(trial.golden, sort=True), normalized(trial.output, sort=True))
        assert bool(compare(trial.golden, trial.output).material) == bool(theirs)


def test_deepdiff_agrees_on_which_fields_differ():
    rng = random.Random(4)
    for golden in invoices(4) * 3:
        trial = plant(golden, rng, set(NOISE) - {"order"}, ["cent", "digit", "sign", "account"])
        theirs = DeepDiff(
            normalized(golden), normalized(trial.output), view="tree", zip_ordered_iterables=True
        )
        paths = {tuple(level.path(output_format="list")) for level in theirs["values_changed"]}
        assert {change.path for change in compare(golden, trial.output).material} == paths


def test_every_literal_difference_is_reported_as_some_kind_of_change():
    rng = random.Random(5)
    golden = invoice(40, rng)
    output = plant(golden, rng, ["case", "spacing", "rounding", "confidence", "reasoning"], ["sign"]).output
    diff = compare(golden, output)
    theirs = DeepDiff(golden, output, view="tree", zip_ordered_iterables=True)["values_changed"]
    ours = [change.path for change in (*diff.material, *diff.trivial, *diff.ignored)]
    assert sorted(map(format_path, ours)) == sorted(
        format_path(it.path(output_format="list")) for it in theirs
    )


@pytest.mark.parametrize(
    ("lines", "alike", "changes"),
    [
        (300, False, {"reworded": 0.3}),
        (300, True, {}),
        (1500, False, {"changed": 1}),
        (1500, True, {"changed": 1}),
    ],
)
def test_long_lists_give_exactly_the_planted_changes(lines, alike, changes):
    rng = random.Random(6)
    trial = model_output(invoice(lines, rng, alike=alike), rng, **changes)
    assert diff_peers.ours(trial).is_exact(trial)


def test_an_order_free_list_passes_just_when_some_order_of_it_does():
    rng = random.Random(7)
    passes = 0
    for _ in range(600):
        rules, first = rng.choice(RULES), arbitrary(rng, 2)
        golden = [mutated(first, rng, 0.2) for _ in range(rng.randint(1, 4))]
        output = [mutated(item, rng, 0.04) for item in rng.sample(golden, len(golden))]
        agrees = [[not compare(a, b, rules).material for b in output] for a in golden]
        orders = itertools.permutations(range(len(golden)))
        possible = any(all(agrees[a][b] for a, b in enumerate(order)) for order in orders)
        diff = compare(golden, output, rules.extended({"fields": {"$": "unordered"}}))
        assert (not diff.material) == possible, (golden, output, rules)
        passes += possible
    assert 100 < passes < 550


def test_close_numbers_and_confidences_are_paired_whenever_they_can_be():
    rng = random.Random(8)
    for _ in range(100):
        golden = [
            {
                "amount": rng.randint(1000, 1012) / 1000,
                "p": rng.randint(71, 79) / 1000,
                "confidence": rng.random(),
            }
            for _ in range(rng.randint(2, 40))
        ]
        output = [
            {
                "amount": round(line["amount"] + rng.randint(-5, 5) / 1000, 3),
                "p": round(line["p"] + rng.uniform(-0.0004, 0.0004), 5),
                "confidence": line["confidence"] + rng.uniform(-0.149, 0.149),
            }
            for line in rng.sample(golden, len(golden))
        ]
        assert compare({"line-items": golden}, {"line-items": output}).material == ()


def test_a_long_list_hides_nothing_that_a_short_one_shows():
    filler = [{"id": number} for number in range(40)]
    for golden, output, rules in arbitrary_pairs(500, seed=9):
        alone = compare(golden, output, rules).material
        assert bool(compare([golden, *filler], [output, *filler], rules).material) == bool(alone)


def test_arbitrary_json_gives_a_consistent_diff():
    for golden, output, rules in arbitrary_pairs(1000, seed=10):
        before = copy.deepcopy((golden, output))
        diff = compare(golden, output, rules)
        assert bool(compare(output, golden, rules).material) == bool(diff.material)
        assert compare(golden, copy.deepcopy(golden), rules).verdict == "identical"
        for change in (*diff.material, *diff.trivial, *diff.ignored):
            if change.golden_items:
                continue
            if change.output_path is not None:
                assert value_at(output, change.output_path) == change.actual
            if change.expected is not None:
                assert value_at(golden, change.path) == change.expected
        assert str(diff).startswith(diff.verdict)
        assert (golden, output) == before


def test_accepting_everything_leaves_nothing_material():
    for golden, output, rules in arbitrary_pairs(1500, seed=11):
        patched = apply_changes(golden, output, compare(golden, output, rules).material, rules)
        assert patched.refused == ()
        assert compare(patched.value, output, rules).material == (), (golden, output, rules)


def test_accepted_changes_vanish_and_all_else_stays():
    def outline(changes):
        return sorted(repr((it.reason, normalized([it.expected, it.actual]))) for it in changes)

    rng = random.Random(12)
    for golden in invoices(12)[::2] * 40:
        output = plant(golden, rng, NOISE, rng.sample(FAULTS, 3)).output
        changes = compare(golden, output).material
        accepted = [change for change in changes if rng.random() < 0.5]
        value = apply_changes(golden, output, accepted).value
        assert outline(compare(value, output).material) == outline(it for it in changes if it not in accepted)

        touched = {it.path[:2] for it in accepted if it.reason is not Reason.EXTRA_ITEM}
        touched |= {("line-items", index) for it in accepted for index in it.golden_items}
        kept = [
            line for index, line in enumerate(golden["line-items"]) if ("line-items", index) not in touched
        ]
        remaining = iter(map(json.dumps, value["line-items"]))
        assert all(json.dumps(line) in remaining for line in kept)
        assert list(value) == list(golden)
        assert all(value[key] == golden[key] for key in golden if all(it.path[0] != key for it in accepted))


@pytest.mark.parametrize("key", ["line-items", "ordered"])
def test_anchors_never_slide(key):
    rng = random.Random(13)
    applied = refused = 0
    for source in invoices(13)[:6:2] * 80:
        noise = ["order"] if rng.random() < 0.3 else []
        changed = plant(source, rng, noise, rng.choices(["drop", "double", "merge", "split"], k=3)).output
        golden, output = {key: source["line-items"]}, {key: changed["line-items"]}
        indexes = rng.choices(range(len(golden[key])), k=2)
        changes = compare(golden, output).material
        patched = apply_changes(golden, output, changes, anchors=[(key, it, "amount") for it in indexes])
        for index in indexes:
            assert patched.value[key][index]["debit-account"] == golden[key][index]["debit-account"]
            assert patched.value[key][index]["description"].startswith(golden[key][index]["description"])
        assert len(patched.applied) + len(patched.refused) == len(changes)
        assert bool(compare(patched.value, output).material) == bool(patched.refused)
        applied, refused = applied + len(patched.applied), refused + len(patched.refused)
    assert applied > 50
    assert refused > 50
