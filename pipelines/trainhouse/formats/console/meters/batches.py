"""Progress lines as a table: which launch, pass, epoch and step each belongs to."""

from collections.abc import Sequence

import polars as pl

from trainhouse.formats.console.pairs import spread
from trainhouse.formats.reading.console_text import NUMBER, Console, timestamp
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, STEP, TIMESTAMP

HEADING = (
    r"(?P<head>(?i:train|epoch|test|val|eval)[A-Za-z _():]{0,30}?)\s*"
    r"(?:\[?\s*(?P<epoch>[0-9]{1,6})(?:/\s*(?P<planned>[0-9]{1,6}))?\]?\s*)?"
    r"\[\s*(?P<batch>[0-9]{1,9})/\s*(?P<batches>[1-9][0-9]{0,8})(?: \(\s*(?P<percent>[0-9]{1,3})%\))?\]"
)
PROGRESS = r"(?:Train|Epoch|epoch):? *\[? *([0-9]+)(?:/ *[0-9]+)?\]? *\[ *([0-9]+)/"
WORD = r"[A-Za-z][A-Za-z0-9_@./-]*"
UNIT = r"(?:ms|s|MB|%)?"
PAIR = (
    rf"(?P<label>Top [0-9]-{WORD}|{WORD}(?: {WORD})?)(?:\s*[:=]\s*|\s+)\[?(?P<value>{NUMBER}){UNIT}"
    rf"(?:\s*\(\s*(?P<mean>{NUMBER}){UNIT}\)|[\s,;|\]]|\.?$)"
)
TIME_LEFT = r"(?i:eta):? +(?:[0-9]+ days?, )?[0-9:]+"
GLUED_RECORD = r"([)0-9])((?:Train|Test|Epoch): )"

HEAD, BATCH, BATCHES, PLANNED, PERCENT = "_head", "_batch", "_batches", "_planned", "_percent"
IS_TRAINING, DONE, LAUNCH, PASS, ECHOED = "_is_training", "_done", "_launch", "_pass", "_echoed"


def is_progress_line() -> pl.Expr:
    """A starred summary may have the same heading."""
    return pl.col("text").str.contains(HEADING) & ~pl.col("text").str.starts_with("* ")


def batch_lines(console: Console, rewrites: Sequence[tuple[str, str]]) -> pl.DataFrame:
    """One row for each progress line, with its heading's counters and a column for each meter."""

    def extract(rows: pl.DataFrame) -> pl.DataFrame:
        text = pl.col("text")
        rows = rows.filter(is_progress_line())
        if rows["text"].str.contains(GLUED_RECORD).any():
            rows = rows.with_columns(text.str.replace_all(GLUED_RECORD, "$1\n$2").str.split("\n")).explode("text")
        pairs = text.str.replace(rf"^.*?{HEADING}", "").str.replace(TIME_LEFT, "")
        for pattern, replacement in rewrites:
            pairs = pairs.str.replace(pattern, replacement)
        heading = pl.col("heading").struct
        counters = {LOGGED_EPOCH: "epoch", PLANNED: "planned", BATCH: "batch", BATCHES: "batches"}
        parsed = rows.with_columns(heading=text.str.extract_groups(HEADING)).select(
            pl.col("line").alias(LINE),
            timestamp().alias(TIMESTAMP),
            heading["head"].str.strip_chars(" :").alias(HEAD),
            *(heading[group].cast(pl.Int64).alias(name) for name, group in counters.items()),
            heading["percent"].cast(pl.Int8).alias(PERCENT),
            pairs=pairs,
        )
        return spread(parsed.drop_nulls(HEAD), PAIR)

    evaluates = pl.col(HEAD).str.contains("(?i)test|val")
    # The MNIST example multiplies the batch's index by its size, so a short last batch seems to go back.
    is_short_last = (pl.col(PERCENT) >= 95) & (pl.col(PERCENT).diff() >= 0) & (pl.col(BATCH).diff() < 0)
    rows = console.scan(extract).with_columns(
        (~evaluates).alias(IS_TRAINING), pl.when(is_short_last).then(BATCHES).otherwise(BATCH).alias(BATCH)
    )
    return rows.filter(evaluates | pl.col(LOGGED_EPOCH).is_not_null())


def has_unnamed_loops(rows: pl.DataFrame) -> bool:
    """Whether epoch after epoch prints loops of two lengths under one heading, so that training cannot be told."""
    same_epoch = pl.col(LOGGED_EPOCH).diff() == 0
    switches = rows.filter(IS_TRAINING).filter(same_epoch & (pl.col(BATCHES).diff() != 0))
    return switches[LOGGED_EPOCH].n_unique() > 1


def with_passes(rows: pl.DataFrame, banner_lines: Sequence[int]) -> pl.DataFrame:
    """Number the launches and the passes over a data set, and keep one of the lines that every rank prints."""
    batch, epoch = pl.col(BATCH), pl.col(LOGGED_EPOCH)
    training = _with_launches(rows.filter(IS_TRAINING), banner_lines)
    position = epoch * 2**32 + batch
    is_echo = (position <= position.cum_max().shift()).over(LAUNCH).fill_null(False)
    training = training.with_columns((is_echo.mean().over(LAUNCH) > 0.25).alias(ECHOED)).filter(~is_echo)
    rows = pl.concat([training, rows.filter(~pl.col(IS_TRAINING))], how="diagonal").sort(LINE, maintain_order=True)

    # An evaluation between a start banner and the first training line opens the new launch.
    banners = _banners_before(rows, banner_lines)
    after_banner = banners > pl.when(IS_TRAINING).then(banners).forward_fill()
    launch = pl.col(LAUNCH)
    rows = rows.with_columns(
        pl.coalesce(
            pl.when(after_banner).then(launch.backward_fill()), launch.forward_fill(), launch.backward_fill(), 0
        ).alias(LAUNCH),
        pl.col(ECHOED).forward_fill().backward_fill().fill_null(False),
        (batch + (batch.min().over(HEAD) == 0)).alias(DONE),
    )
    begins_again = (batch.diff() <= 0) & ~pl.col(ECHOED)
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in (LAUNCH, HEAD, LOGGED_EPOCH))
    return rows.with_columns((differs | begins_again).fill_null(True).cum_sum().alias(PASS))


def _with_launches(training: pl.DataFrame, banner_lines: Sequence[int]) -> pl.DataFrame:
    """A launch begins at a banner, or where the counters go back further than ranks printing out of turn explain."""
    epochs, batches = pl.col(LOGGED_EPOCH).diff(), pl.col(BATCH).diff()
    interval = batches.filter((epochs == 0) & (batches > 0)).median().fill_null(0)
    went_back = (epochs < 0) | ((epochs == 0) & (batches < -interval))
    at_epoch_start = pl.col(BATCH) <= pl.max_horizontal(interval, pl.col(BATCH).min())
    begins = (went_back & at_epoch_start) | (_banners_before(training, banner_lines).diff() > 0)
    return training.with_columns(begins.fill_null(False).cum_sum().alias(LAUNCH))


def _banners_before(rows: pl.DataFrame, banner_lines: Sequence[int]) -> pl.Expr:
    return pl.lit(pl.Series(banner_lines, dtype=pl.Int64).search_sorted(rows[LINE]).cast(pl.Int64))


def with_positions(launch: pl.DataFrame, first_epoch: int, counts_samples: bool) -> pl.DataFrame:
    """Add epochs completed and the global step to a launch's training rows."""
    epoch, batches = pl.col(LOGGED_EPOCH), pl.col(BATCHES)
    done = pl.min_horizontal(pl.col(BATCH if counts_samples else DONE), batches)
    # Epochs that the log does not show are taken to be as long as the next one it does.
    unseen_epochs = epoch - epoch.shift(fill_value=first_epoch - 1) - 1
    added = pl.when(unseen_epochs >= 0).then(batches.shift(fill_value=0) + unseen_epochs * batches).otherwise(0)
    step = pl.lit(None, pl.Int64) if counts_samples else added.cum_sum() + done
    training = launch.filter(IS_TRAINING).with_columns(done.alias(DONE))
    training = training.with_columns((epoch - first_epoch + done / batches).alias(EPOCH), step.alias(STEP))
    return pl.concat([training, launch.filter(~pl.col(IS_TRAINING))], how="diagonal").sort(PASS, maintain_order=True)
