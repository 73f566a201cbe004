"""The raw view, with DeepDiff as an independent check."""

import random

from deepdiff import DeepDiff

from benchmarks.invoices import invoice
from benchmarks.planting import FAULTS, NOISE, plant
from pytest_orcha_golden.diff import raw_differences


def test_it_finds_the_places_that_deepdiff_finds():
    rng = random.Random(7)
    for _ in range(40):
        trial = plant(invoice(6, rng), rng, NOISE, rng.sample(FAULTS, 2))
        found = DeepDiff(
            trial.golden, trial.output, view="tree", zip_ordered_iterables=True, threshold_to_diff_deeper=0
        )
        places = {tuple(level.path(output_format="list")) for levels in found.values() for level in levels}
        assert places and {change.path for change in raw_differences(trial.golden, trial.output)} == places


def test_nan_is_itself():
    assert [change.path for change in raw_differences([float("nan")] * 2, [float("nan"), 1.0])] == [(1,)]
