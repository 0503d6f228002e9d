"""The small JSON and YAML texts in which trackers keep a run's settings."""

from typing import Any

from pydantic_core import from_json

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.yaml_document import yaml_mapping


def json_value(text: str) -> Any:
    """The text itself where it is not JSON."""
    try:
        return from_json(text)
    except ValueError:
        return text


def yaml_settings(log: LogFile) -> dict[str, Any]:
    """Of a file that is known to be a tracker's. Values are text."""
    settings = yaml_mapping(log.text())
    if settings is None:
        raise RejectedFile("it begins as a tracker's settings, but is not one YAML mapping. Copy the file again.")
    return {name: value for name, value in settings.items() if value != "null"}
