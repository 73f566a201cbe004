from random import Random

import pytest
from support.samples import CASE_IDS, CONTEXT, golden

from pytest_orcha_golden import compare
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.sandbox.reference import DATA_FAULTS, add_noise, apply_fault

INVOICE = golden("inv-001-standard")


def faulty(data, fault, seed=0, accounts=CONTEXT["accounts"]):
    return apply_fault(data, fault, accounts=accounts, rng=Random(seed))


def changes(expected, actual):
    return {(change.path, change.reason) for change in compare(expected, actual).material}


@pytest.mark.parametrize("case_id", CASE_IDS)
def test_noise_is_harmless_against_the_golden_and_against_other_noise(case_id):
    data = golden(case_id)
    for seed in range(12):
        noisy = add_noise(data, Random(seed))
        assert noisy != data
        assert changes(data, noisy) == changes(add_noise(data, Random(seed + 100)), noisy) == set()
    assert data == golden(case_id)


def test_noise_shuffles_lines_and_shows_as_trivial():
    outputs = [add_noise(INVOICE, Random(seed)) for seed in range(10)]
    assert len({output["line-items"][0]["amount"] for output in outputs}) > 1
    assert {compare(INVOICE, output).verdict for output in outputs} == {"trivial-only"}


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("wrong-account", {(("line-items", 0, "debit-account", "number"), "value-mismatch")}),
        (
            "wrong-total",
            {(("total",), "value-mismatch"), (("validation-results", "total", "status"), "value-mismatch")},
        ),
        (
            "drop-line",
            {
                (("line-items", 2), "missing-item"),
                (("validation-results", "subtotal", "status"), "value-mismatch"),
            },
        ),
        ("merge-lines", {(("line-items", 0), "merged-items")}),
    ],
)
def test_a_fault_makes_its_own_change_and_validation_follows(fault, expected):
    assert changes(INVOICE, faulty(INVOICE, fault)) == expected
    assert faulty(INVOICE, fault, seed=1) == faulty(INVOICE, fault, seed=2)


def test_a_flaky_account_is_wrong_about_half_the_time():
    assert 70 < sum(faulty(INVOICE, "flaky-account", seed) != INVOICE for seed in range(200)) < 130


def test_an_account_is_wrong_even_with_no_chart():
    assert changes(INVOICE, faulty(INVOICE, "wrong-account", accounts=[]))


@pytest.mark.parametrize("fault", DATA_FAULTS)
def test_a_fault_leaves_its_input_and_a_contract_alone(fault):
    for case_id in CASE_IDS:
        data = golden(case_id)
        assert (faulty(data, fault) == data) or data["document-type"] != "contract"
        assert data == golden(case_id)


def test_an_unknown_fault_lists_the_known_ones():
    with pytest.raises(InputError, match="wrong-account"):
        faulty(INVOICE, "wrong-acount")
