"""Readable, unique run names, and the precision that names state."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from trainhouse.matching.paths import is_telling, name_words, nearest_telling_folder
from trainhouse.matching.runs import Run

PRECISION_WORDS = {
    **{word: word for word in ("fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "amp")},
    **{"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "autocast": "amp"},
}
# These mean a precision only opposite a run whose name differs in that word alone and states one.
OPPOSITE_WORDS = {
    **{"half": "fp16", "mixed": "amp", "double": "fp64"},
    **dict.fromkeys(("full", "single", "basic", "base", "baseline", "default", "plain", "vanilla", "noamp"), "fp32"),
}


def run_names(runs: list[Run]) -> dict[Run, str]:
    """Each run takes the shortest of its candidate names that no other run has."""
    launches = Counter(run.main.source.source_id for run in runs)
    candidates = {run: _candidates(run, launches[run.main.source.source_id] > 1) for run in runs}
    names = {run: next(found) for run, found in candidates.items()}
    while True:
        uses = Counter(names.values())
        clashing = [run for run, name in names.items() if uses[name] > 1]
        if not clashing:
            return names
        for run in clashing:
            names[run] = next(candidates[run], f"{names[run]}~{run.run_id}")


def _candidates(run: Run, shares_file: bool) -> Iterator[str]:
    told = run.main
    own = next((found["name"] for found in (*run.tellings, *run.sidecars) if found["name"]), None)
    folders = [part for part in (told.group + "/").removeprefix(told.source.root).split("/") if part]
    is_named_file = not told["companion"] and not told["owns"]
    parts = (
        [*folders, told.stem] if is_named_file and (is_telling(told.stem) or not folders) else folders or [told.stem]
    )
    parts = [*folders, own] if own else parts
    suffix = f"#{told['ordinal'] + 1}" if shares_file and not own else ""
    start = next((index for index in reversed(range(len(parts))) if is_telling(parts[index])), 0)
    start = len(parts) - 1 if own else start
    for index in reversed(range(start + 1)):
        yield "/".join(parts[index:]) + suffix
    path = told.source.path + (f"#{told['ordinal'] + 1}" if shares_file else "")
    if told.source.version > 1 or not told.source.is_present:
        yield f"{'/'.join(parts[start:])}{suffix}@{told.source.version}"
    yield path
    yield f"{posixpath.basename(told.source.root)}/{path}"


def folder_experiment(run: Run) -> str:
    return nearest_telling_folder(run.main.group, run.main.source.root)


def precision_in_names(names: dict[Run, str]) -> dict[Run, str]:
    found: dict[Run, str] = {}
    opposites: dict[tuple[str, ...], list[tuple[Run, str]]] = defaultdict(list)
    for run, name in names.items():
        words = name_words(re.sub(r"(?i)(?:no|non|without|wo)[-_ ]?amp", "noamp", name))
        stated = {PRECISION_WORDS[word] for word in words if word in PRECISION_WORDS}
        # `amp_bf16` is bf16; a name with two types says nothing.
        if len(stated := stated - {"amp"} or stated) == 1:
            found[run] = stated.pop()
        for index, word in enumerate(words):
            if word in PRECISION_WORDS or word in OPPOSITE_WORDS:
                opposites[posixpath.dirname(run.main.group), *words[:index], "", *words[index + 1 :]].append(
                    (run, word)
                )
    for arms in opposites.values():
        if any(word in PRECISION_WORDS for _, word in arms):
            found = {run: OPPOSITE_WORDS[word] for run, word in arms if word in OPPOSITE_WORDS} | found
    return found
