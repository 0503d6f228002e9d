"""The table that ends a build."""

from trainhouse.api import BuildResult


def print_summary(result: BuildResult) -> None:
    print(f"{result.runs} runs from {result.files_seen} files in {result.database}")
