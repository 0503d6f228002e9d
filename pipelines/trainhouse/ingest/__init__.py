"""Bring the lake up to date with the log folders."""
