"""Pass over the small files of data sets and source trees, at a hundredth of what asking every format costs.

A log, a bill or a file of settings says what its figures are. So a file is clutter if it has, from its first byte to
its last, no word that a reader goes by. Any doubt leaves it to the readers.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

import polars as pl

from trainhouse.formats.declared.reader import shipped
from trainhouse.formats.evidence.messages import CUES
from trainhouse.formats.inferred.file_labels import NAME
from trainhouse.formats.reading.logfile import HEAD_BYTES
from trainhouse.formats.tables import headerless
from trainhouse.formats.text.documents import is_authored
from trainhouse.formats.trackers.mlflow_files import RUN_FILE
from trainhouse.ingest.listing import ListedFile
from trainhouse.lake.store import is_url
from trainhouse.vocabulary import words
from trainhouse.vocabulary.file_names import STREAM_SUFFIX

SOURCE_NAME = re.compile(r"\.(?:pyi?|[ch](?:pp|c)?|cuh?|java|[jt]sx?|go|rs)$")
TELLING_PATHS = (NAME, headerless.NAME)
MEASURING_GROUPS = ("quantity", "synonym", "counter")
# Text between figures, with the digits that may end a word, as in `top5`.
STRETCH = r'[^\W\d_][^\d\n"]*\d{0,2}'
OPEN_AT_ONCE = 32
# What formats go by besides the vocabulary's measures and counters, in any letter case and inside any word.
SIGNS = [
    *("loss", "epoch", "step", "iter", "runtime", "columns", "nbformat", "cell_type", "t_start", "artifact", "wandb"),
    *("optimizer", "momentum", "dropout", "decay", "workers", "hidden_", "precision", "samples", "startedat"),
    *("job", "resource", "instance", "pod", "cost", "usd", "emissions", "scaling_factor", "hardware", "accelerator"),
    *("gpu", "tpu available", "nvidia", "nvsmi", "pytorch", "training", "::ml", "log_history"),
    *("|completed", "|failed", "|cancelled", "|timeout", "|running"),  # sacct's rows without a header
    *(f"{digit}g " for digit in range(10)),  # gigabytes, in YOLO's rows without a header
    *("\x1b", "[0m", "[39m", "\x08", "\0", "\xa0"),  # these hide words until the text is cleaned
    *CUES,
]


def clutter_among(files: list[ListedFile]) -> set[str]:
    """Their locations. Only for files that no declared format or plug-in may want."""
    clutter, texts = set(), {}
    for location, text in _texts(list(filter(_may_be_clutter, files))):
        if SOURCE_NAME.search(location) and is_authored(_without_blanks(text)):
            clutter.add(location)
        else:
            texts[location] = text
    whole = pl.col("text").str
    rows = pl.DataFrame([list(texts), list(texts.values())], {"location": pl.String, "text": pl.String}, orient="col")
    rows = rows.filter(~whole.contains_any(SIGNS, ascii_case_insensitive=True), ~whole.contains(_declared_signatures()))
    stretches = rows.filter(whole.contains(r"\d")).with_columns(whole.extract_all(STRETCH)).explode("text").drop_nulls()
    naming = list(filter(_names_a_figure, stretches["text"].unique().to_list()))
    return clutter | (set(rows["location"]) - set(stretches.filter(pl.col("text").is_in(naming))["location"]))


def _texts(files: list[ListedFile]) -> Iterator[tuple[str, str]]:
    """Of those that can be read whole as UTF-8. A disk fetches several files in hardly more time than one."""
    for start in range(0, len(files), OPEN_AT_ONCE):
        opened = {}
        try:
            for file in files[start : start + OPEN_AT_ONCE]:
                with suppress(OSError):
                    opened[file] = os.open(file.location, os.O_RDONLY)
                    if hasattr(os, "posix_fadvise"):
                        os.posix_fadvise(opened[file], 0, file.size, os.POSIX_FADV_WILLNEED)
            for file, descriptor in opened.items():
                with suppress(OSError, UnicodeDecodeError):
                    if len(content := os.read(descriptor, file.size)) == file.size:
                        yield file.location, content.decode()
        finally:
            for descriptor in opened.values():
                os.close(descriptor)


def _without_blanks(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def _may_be_clutter(file: ListedFile) -> bool:
    """Trackers and some scripts say in a file's path what it holds."""
    is_tracked = "wandb" in file.location or RUN_FILE.fullmatch(file.location)
    is_named = is_tracked or any(name.search(file.location) for name in (*TELLING_PATHS, STREAM_SUFFIX))
    return 0 < file.size <= HEAD_BYTES and not is_url(file.location) and not is_named


@cache
def _declared_signatures() -> str:
    """Anywhere in a line, since prefixes are still on."""
    entries = (entry for versions in shipped().values() for entry in versions if not entry.columns)
    return "|".join(f"(?:{_unanchored(pattern)})" for entry in entries for pattern in entry.signature)


def _unanchored(pattern: str) -> str:
    return pattern.removeprefix("^").removesuffix("$").split(r"\n")[0]


@lru_cache(maxsize=4096)
def _names_a_figure(stretch: str) -> bool:
    return any(word.group in MEASURING_GROUPS for word in words(stretch))
