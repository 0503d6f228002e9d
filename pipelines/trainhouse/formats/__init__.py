"""Readers. A module here that defines `FORMAT` is found by itself; see docs/architecture.md."""
