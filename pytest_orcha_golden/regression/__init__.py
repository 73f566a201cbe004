"""Re-ingesting existing documents, and judging whether a change made them better or worse."""
