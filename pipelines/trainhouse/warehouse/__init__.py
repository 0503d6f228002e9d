"""The published DuckDB file: where it lies, how it is opened, and how it is replaced."""
