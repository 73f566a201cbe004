"""The statistics that comparisons and evaluations share."""

SIGNIFICANCE = 0.05


def sign_test(better: int, worse: int) -> float:
    """Exact and two-sided. Count documents, not fields: the fields of one document fail together."""
    trials = better + worse
    tail, term = 0, 1
    for successes in range(min(better, worse) + 1):
        tail += term
        term = term * (trials - successes) // (successes + 1)
    return min(1.0, 2 * tail / (1 << trials))


def percent(share: float | None) -> str:
    """One decimal, and never rounded to all or nothing."""
    if share is None:
        return "–"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"
