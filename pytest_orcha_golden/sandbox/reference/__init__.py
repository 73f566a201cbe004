"""The sandbox's stand-in for Orcha's models: a rule-based reader of German business papers."""

from .faults import DATA_FAULTS, apply_fault
from .ingestion import ingest
from .matching import match_score
from .noise import add_noise

__all__ = ["DATA_FAULTS", "add_noise", "apply_fault", "ingest", "match_score"]
