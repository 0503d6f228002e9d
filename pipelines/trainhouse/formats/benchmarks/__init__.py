"""Benchmark submissions."""
