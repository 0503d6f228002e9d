"""A format as data. Shipped formats and users' [[format]] entries share these keys; docs/formats describes them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, PositiveFloat, ValidationInfo, model_validator

from trainhouse.records import Grain, RunFacts, Split, TimerKind
from trainhouse.settings.patterns import (
    SHIPPED,
    checked_expression,
    checked_pattern,
    checked_patterns,
    groups_in,
    is_found,
)
from trainhouse.settings.section import Section, Word

Expression = Annotated[str, AfterValidator(checked_expression)]
Pattern = Annotated[Word, AfterValidator(checked_pattern)]


def _known_fact(name: str) -> str:
    if name not in (*RunFacts.model_fields, "sequence_length"):
        raise ValueError("no such fact; the usual ones are batch_size, parameter_count and tokens_per_step")
    return name


class FieldDefinition(Section):
    """What a format defines of one labelled number. What it leaves out is inferred."""

    label: Word | None = None
    counter: Literal["epoch", "step"] | None = None
    ignore: bool = False
    role: Word | None = None
    split: Split | None = None
    grain: Grain | None = None
    priority: int | None = None
    scale: Literal["percent", "fraction"] | None = None
    higher_is_better: bool | None = None
    timer: Literal[TimerKind, "none"] | None = None
    phase: Word | None = None
    unit: PositiveFloat | None = None  # seconds in a timer's unit, or what a fact is multiplied by
    unknown: float | None = None  # printed in place of a measurement
    parts: tuple[Word, ...] = ()  # of a list of figures
    fact: Annotated[Word, AfterValidator(_known_fact)] | None = None
    take: Literal["constant", "max", "mean"] = "constant"


UNDEFINED = FieldDefinition()


class RecordKind(Section):
    """Lines of labelled numbers."""

    match: Expression
    split: Split | None = None
    grain: Grain | None = None
    ignore: bool = False
    rewrite: list[tuple[Expression, str]] = []
    field: FieldDefinition = UNDEFINED  # for labels that the format does not name


class DeclaredFormat(Section):
    name: Word
    match: Word = "*"
    signature: list[Expression] = []
    unless: Expression | None = None  # a file that has this is not of the format, whatever its signature
    samples: list[str] = []
    patterns: Annotated[list[Pattern], AfterValidator(checked_patterns)] = []
    records: list[
        Annotated[RecordKind, BeforeValidator(lambda kind: {"match": kind} if type(kind) is str else kind)]
    ] = []
    rewrite: list[tuple[Expression, str]] = []
    header: list[Word] = []
    columns: list[Word] = []
    fields: dict[str, FieldDefinition] = {}
    first_epoch: Literal[0, 1] | None = None
    steps: Literal["global", "per_epoch"] | None = None
    evaluations_have_steps: bool = True
    test_is_validation: bool = False
    mean: Word = "avg"
    grain: Grain | None = None
    start: Expression | None = None
    progress: Expression | None = None
    facts: list[Expression] = []
    finished: list[Expression] = []

    _is_shipped: bool = False

    @model_validator(mode="after")
    def _reads_its_samples(self, info: ValidationInfo) -> Self:
        if sum(map(bool, (self.patterns, self.records, self.columns))) != 1:
            raise ValueError("give one of patterns, records and columns")
        self._is_shipped = info.context is SHIPPED
        lines = [*self.patterns, *(kind.match for kind in self.records)]
        for sample in self.samples if lines and not self._is_shipped else ():
            if not any(is_found(pattern, sample) for pattern in lines):
                raise ValueError(f"no pattern matches the sample {sample!r}")
        return self

    def find(self, patterns: Iterable[str], *texts: str) -> Iterator[tuple[int, dict[str, str | None]]]:
        """For each of these patterns of its own, the index and the named groups of the texts that have it."""
        is_shipped = self._is_shipped
        return (found for pattern in patterns for found in groups_in(pattern, texts, is_shipped))

    def definition(self, label: str, otherwise: FieldDefinition = UNDEFINED) -> FieldDefinition:
        """The first entry of `fields` that names the label."""
        return next((found for names, found in self.fields.items() if is_named(label, names)), otherwise)


def is_named(label: str, names: str) -> bool:
    """`names` are globs parted by `|`. Case does not count."""
    return _glob(names).match(label.lower()) is not None


@lru_cache(maxsize=1024)
def _glob(names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names.lower().split("|"))))
