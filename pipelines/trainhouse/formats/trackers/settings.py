"""The small JSON and YAML texts in which trackers keep a run's settings."""

from typing import Any

import yaml
from pydantic_core import from_json

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.logfile import LogFile


def json_value(text: str) -> Any:
    """The text itself where it is not JSON."""
    try:
        return from_json(text)
    except ValueError:
        return text


def yaml_mapping(log: LogFile) -> dict[Any, Any]:
    try:
        settings = yaml.safe_load(log.text())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or error
        raise RejectedFile(
            f"the YAML is broken here ({cause}). Mend it, or copy the file again.", mark and mark.line + 1
        ) from error
    return settings if isinstance(settings, dict) else {}
