"""Fixture overrides for the suite in manifest.yaml go here; docs/fixtures.md has examples."""
