"""Is this document's output right? Judging against goldens, accepting, and the reports on both."""
