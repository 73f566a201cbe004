"""Items that are alike but for their confidences."""

import random

import pytest

from pytest_orcha_golden.diff import apply_changes, compare, twins


def account(rng):
    return {"number": "4930", "confidence": rng.randint(0, 100) / 100}


def drifted(value, rng):
    if isinstance(value, dict):
        return {key: drifted(child, rng) for key, child in value.items()}
    if isinstance(value, list):
        return [drifted(child, rng) for child in value]
    return round(value + rng.choice([-0.15, -0.1, 0.1, 0.15]), 2) if isinstance(value, float) else value


def reasons(golden, output):
    return [change.reason for change in compare(golden, output).material]


@pytest.mark.parametrize("reason", ["confidence-shift", "extra-item", "missing-item"])
@pytest.mark.parametrize("seed", range(10))
def test_one_change_among_ordered_twins_is_no_reordering(seed, reason):
    rng = random.Random(seed)
    golden = [{"kind": rng.choice("ab"), "account": account(rng)} for _ in range(40)]
    output, index = drifted(golden, rng), rng.randrange(40)
    if reason == "confidence-shift":
        output[index]["account"]["confidence"] = (golden[index]["account"]["confidence"] + 0.5) % 1
    elif reason == "extra-item":
        output.insert(index, {"kind": "a", "account": account(rng)})
    else:
        del output[index]
    assert reasons(golden, output) == [reason]
    assert not reasons(apply_changes(golden, output, compare(golden, output).material).value, output)


def test_twins_that_trade_places_are_a_reordering():
    golden, output = ([{"confidence": it} for it in side] for side in ([0.1, 0.5, 0.9], [0.85, 0.45, 0.15]))
    assert reasons(golden, output) == ["order-changed"]


@pytest.mark.parametrize(("key", "length"), [("parts", 3), ("prepayments", 3), ("prepayments", 6)])
def test_hundreds_of_twins_with_drift_in_a_nested_list(key, length):
    rng = random.Random(2)
    lines = [{"description": "Miete", key: [account(rng) for _ in range(length)]} for _ in range(500)]
    output = drifted(rng.sample(lines, len(lines)), rng)
    if key == "prepayments":
        for line in output:
            rng.shuffle(line[key])
    assert not reasons({"line-items": lines}, {"line-items": output})
    output = drifted(lines[:20], rng)
    output[7][key][1]["confidence"] = 1.4
    assert reasons({"line-items": lines[:20]}, {"line-items": output})


@pytest.mark.parametrize("seed", range(3))
def test_twins_past_one_block(monkeypatch, seed):
    monkeypatch.setattr(twins, "_MOST_TWINS", 600)
    rng = random.Random(seed)
    lines = [{"debit-account": account(rng), "cost-center": account(rng)} for _ in range(700)]
    lines.append({"description": "without accounts"})
    assert not reasons({"line-items": lines}, {"line-items": drifted(rng.sample(lines, len(lines)), rng)})


def test_a_very_long_list_of_repeated_values():
    rng = random.Random(0)
    golden = [rng.randrange(100) for _ in range(40_000)]
    assert reasons(golden, golden[:5] + golden[6:-9] + golden[-8:]) == ["missing-item"] * 2
    assert reasons(golden, rng.sample(golden, len(golden))) == ["order-changed"]
