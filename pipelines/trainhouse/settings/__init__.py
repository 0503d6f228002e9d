"""What users state in trainhouse.toml and runs.csv."""
