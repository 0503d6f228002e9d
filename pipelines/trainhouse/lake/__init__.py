"""The Parquet lake: the durable record of all that was read. docs/architecture.md describes its layout."""
