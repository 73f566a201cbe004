import random

import pytest

from pytest_orcha_golden.evaluation.scores import accuracy
from pytest_orcha_golden.evaluation.summary import interval
from pytest_orcha_golden.figures import percent


@pytest.mark.parametrize(
    ("right", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_independent_trials_get_the_wilson_interval(right, total, low, high):
    """The worked examples of Newcombe, Statistics in Medicine 17 (1998)."""
    found = accuracy([(1, 1)] * right + [(0, 1)] * (total - right))
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)


@pytest.mark.parametrize("right", [0, 3, 5])
def test_lines_that_all_share_their_invoices_fate_add_no_certainty(right):
    invoices = accuracy([(1, 1)] * right + [(0, 1)] * (5 - right))
    lines = accuracy([(100, 100)] * right + [(0, 100)] * (5 - right))
    assert (lines.low, lines.high) == pytest.approx((invoices.low, invoices.high))


def test_the_interval_covers_the_true_share_of_clustered_lines():
    rng, covered = random.Random(0), 0
    for _ in range(1000):
        invoices = [(rng.betavariate(1.6, 0.4), rng.choice([1, 2, 3, 5, 20])) for _ in range(40)]
        found = accuracy([(sum(rng.random() < share for _ in range(n)), n) for share, n in invoices])
        covered += found.low <= 0.8 <= found.high
    assert 920 <= covered <= 985


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 1e-9, 0.99999, 1, None)] == ["0%", "0.1%", "99.9%", "100%", "–"]


def test_the_sign_test_and_the_confidence_bands(suite, server):
    for serial in range(3, 9):
        suite.add(f"R-{serial}", "Neu AG", "Xylophon")
    suite.write("truth.csv", "invoice,account\n" + "\n".join(f"R-{serial},4930" for serial in range(3, 9)))
    scores = suite.result()["scores"]["account"]
    assert scores["matcher_against"] == {
        "baseline": {"better": 6, "worse": 0, "p_value": 2 / 64},
        "current": {"better": 0, "worse": 0, "p_value": 1},
    }
    assert [(each["band"], each["lines"]["total"]) for each in scores["by_confidence"]] == [("0.9 to 1", 6)]


@pytest.mark.parametrize(("right", "shown"), [(3, "0-1%"), (2497, "99-100%"), (2500, "99-100%")])
def test_a_narrow_interval_is_not_rounded_away(right, shown):
    assert interval(accuracy([(number < right, 1) for number in range(2500)])) == shown
