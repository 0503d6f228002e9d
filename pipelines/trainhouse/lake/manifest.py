"""What one commit says: the files that count. It is stored as JSON with a checksum of its own."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from trainhouse.lake.schema import FORMAT_1_NAMES
from trainhouse.lake.store import checksum


@dataclass(frozen=True)
class PointFile:
    name: str
    rows: int
    first_curve_id: int
    last_curve_id: int
    block_hash: str | None = None
    """Of a *block*: a stretch of one long curve. It holds no `curve_id`, so a later reading can have it too."""


@dataclass(frozen=True)
class Shard:
    """The files that hold a batch of readings."""

    tables: dict[str, str] = field(default_factory=dict)
    points: list[PointFile] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [*self.tables.values(), *(file.name for file in self.points)]


@dataclass(frozen=True)
class Manifest:
    next_batch: int = 1
    catalog: dict[str, str] = field(default_factory=dict)
    shards: list[Shard] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)  # of format 1 files, whose names hold none
    replaced: dict[str, int] = field(default_factory=dict)  # files kept for copies under way, and since when
    redaction: str | None = None  # fingerprint of the rules that all stored text has been through

    @property
    def files(self) -> set[str]:
        return {*self.catalog.values(), *(name for shard in self.shards for name in shard.files)}

    def encode(self) -> bytes:
        fields = asdict(self)
        return json.dumps({"checksum": _checksum_of(fields), **fields}).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Manifest":
        """Raises ValueError, KeyError or TypeError if it is damaged."""
        fields = dict(json.loads(content))
        if fields.pop("checksum") != _checksum_of(fields):
            raise ValueError("wrong checksum")
        fields["shards"] = _shards(fields)
        return cls(**fields)

    @classmethod
    def of_format_1(cls, fields: dict[str, Any]) -> "Manifest":
        return cls(int(fields["next_batch"]), dict(fields["catalog"]), _shards(fields))


def _checksum_of(fields: dict[str, Any]) -> str:
    return checksum(json.dumps(fields).encode())


def _shards(fields: dict[str, Any]) -> list[Shard]:
    return [
        Shard(
            {FORMAT_1_NAMES.get(table, table): name for table, name in dict(shard["tables"]).items()},
            [PointFile(**file) for file in shard["points"]],
        )
        for shard in fields["shards"]
    ]
