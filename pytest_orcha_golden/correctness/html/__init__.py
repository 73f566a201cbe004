"""A run as one offline HTML page."""

from pytest_orcha_golden.correctness.html.report import render_html

__all__ = ["render_html"]
