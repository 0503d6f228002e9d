"""The TOML that closes gaps. It holds only tables, so it can be appended to any trainhouse.toml."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from trainhouse.cli.display import counted, printable

EXAMPLES = {
    "accelerator": ('"a100"', "the model"),
    "accelerator_count": ("1", "per job or run, on all machines"),
    "usd_per_accelerator_hour": ("1.0", "what you pay"),
    "usd_per_node_hour": ("1.0", "what you pay, or 0"),
    "wall_seconds": ("3600", "how long it ran"),
    "train_samples": ("50000", "per epoch"),
    "batch_size": ("256", "per step, on all devices"),
    "started_at": ("2026-01-31T09:00:00", "when it began"),
}


@dataclass(frozen=True)
class Gap:
    """A row of the table `gap` that a setting can close."""

    gap: str
    run_id: str | None
    name: str
    setting: str
    example: str | None
    accelerator: str | None
    instance_type: str | None
    root: str
    path: str
    shares_file: bool
    has_defaults: bool


def closing_toml(gaps: list[Gap], most_runs: int | None = None) -> str:
    """For the trainhouse.toml of each root. Runs come in the order of their first gap."""
    blocks = []
    for root in sorted({gap.root for gap in gaps}):
        below = [gap for gap in gaps if gap.root == root]
        # TOML allows one [defaults], and a deeper file's would win; a [[run]] can always be added.
        has_defaults = any(gap.has_defaults for gap in below)
        hardware = [gap for gap in below if gap.gap == "hardware" and not (has_defaults and gap.run_id)]
        by_run = [gap for gap in below if gap.run_id and gap.gap != "price" and (has_defaults or gap.gap != "hardware")]
        blocks += [
            f"# For {printable(root)}/trainhouse.toml",
            *_defaults(hardware, has_defaults),
            *dict.fromkeys(_price(gap) for gap in below if gap.gap == "price"),
            *_runs(by_run, most_runs),
        ]
    return "\n\n".join(blocks)


def _defaults(gaps: list[Gap], has_defaults: bool) -> Iterator[str]:
    keys = {gap.setting for gap in gaps} | {"accelerator" for gap in gaps if gap.accelerator is None}
    lines = [_to_edit(key) for key in sorted(keys)]
    if lines and has_defaults:
        yield "\n# ".join(["# For the jobs, add to the [defaults] that you have:", *lines])
    elif lines:
        yield "\n".join(["[defaults]", *lines])


def _price(gap: Gap) -> str:
    key, value = ("accelerator", gap.accelerator) if gap.accelerator else ("instance_type", gap.instance_type)
    return f"[[price]]\n{key} = {_quoted(value or '')}\n{_to_edit(gap.setting)}"


def _runs(gaps: list[Gap], most_runs: int | None) -> Iterator[str]:
    entries: dict[str | None, list[str]] = {}
    for gap in gaps:
        name = [f"name = {_quoted(gap.name)}"] if gap.shares_file else []
        lines = entries.setdefault(gap.run_id, ["[[run]]", f"match = {_quoted(gap.path)}", *name])
        if gap.example:
            lines.append(f"{gap.setting} = {_quoted(gap.example)}  # EDIT: of the job it ran in")
        elif gap.setting in EXAMPLES:
            lines.append(_to_edit(gap.setting))
    yield from ("\n".join(lines) for lines in list(entries.values())[:most_runs])
    if most_runs is not None and len(entries) > most_runs:
        yield f"# And {counted(len(entries) - most_runs, 'more run')}: `trainhouse gaps --toml` prints all."


def _to_edit(key: str) -> str:
    value, meaning = EXAMPLES[key]
    return f"{key} = {value}  # EDIT: {meaning}"


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too, but for pairs of surrogates."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in escaped)
