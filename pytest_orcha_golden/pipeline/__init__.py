"""The pipeline protocols, and the kinds that need no service."""
