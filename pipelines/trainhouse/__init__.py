"""A DuckDB warehouse of ML training logs."""
