"""Scoring account and cost-centre assignment. These names are all that a matcher of your own needs."""

from pytest_orcha_golden.evaluation.protocol import (
    Assignment,
    Field,
    Invoice,
    Line,
    Matcher,
    Pattern,
    Question,
    Reply,
)

__all__ = ["Assignment", "Field", "Invoice", "Line", "Matcher", "Pattern", "Question", "Reply"]
