"""The harmless ways in which a model's answers differ from run to run."""

import random
from typing import Any

from .values import Data

# Under half of the default tolerance, so that two noisy outputs also agree with each other.
_DRIFT = 0.07
_FREE_ORDER = ("line-items", "tax-rate-breakdowns", "fraud-flags")
_OPENINGS = ("Most likely: ", "Judging by the text: ", "In short: ")


def add_noise(data: Data, rng: random.Random) -> Data:
    """A copy that the default rules find no material change in."""
    return {key: _vary(key, value, rng) for key, value in data.items()}


def _vary(key: str, value: Any, rng: random.Random) -> Any:
    if isinstance(value, dict):
        return add_noise(value, rng)
    if isinstance(value, list):
        items = [_vary("", item, rng) for item in value]
        return rng.sample(items, len(items)) if key in _FREE_ORDER else items
    if value is None:
        return None
    if key == "confidence":
        return round(min(max(value + rng.uniform(-_DRIFT, _DRIFT), 0), 1), 2)
    if key in ("reasoning", "message"):
        return rng.choice(_OPENINGS) + value
    if key in ("name", "address", "description") and rng.random() < 0.3:
        return rng.choice([f"{value} ", value.replace(" ", "  ", 1), _capitals(value)])
    return value


def _capitals(text: str) -> str:
    # A few letters, such as the dotless i, become another letter in capitals.
    return text.upper() if text.upper().casefold() == text.casefold() else text
