"""Drive and inspect a lake without the SQL models, which take most of a build's time."""

import polars as pl

from trainhouse.lake.catalog import manifest_name, newest_commit
from trainhouse.lake.compaction import read_points
from trainhouse.modeling.inputs import RUN_INPUTS, SHARED_INPUTS
from trainhouse.options import BuildOptions
from trainhouse.pipeline import open_build


def ingest(logs, warehouse, **options):
    """A build as far as its matched runs."""
    paths = tuple(map(str, logs if isinstance(logs, list) else [logs]))
    with open_build(BuildOptions(paths, str(warehouse), **options)) as current:
        current.ingest()
        current.match()
        current.inputs = {name: current.runner.connection.table(name).pl() for name in (*RUN_INPUTS, *SHARED_INPUTS)}
    return current


def run_ids(build):
    return dict(build.inputs["run_names"].select("run_name", "run_id").rows())


def stored_points(lake):
    return pl.concat(read_points(lake.store, file) for shard in lake.shards for file in shard.points)


def train_losses(build):
    """Each run's training loss by run id, read from the lake's own files."""
    series = build.inputs["run_series"].filter(metric="train_loss").select("series_id")
    curves = (
        build.inputs["run_curves"]
        .filter("is_chosen")
        .join(series, on="series_id")
        .select("run_id", "attempt", "first_step", "curve_id")
    )
    points = stored_points(build.lake).join(curves, on="curve_id")
    points = points.sort("attempt", "first_step", "curve_id", "point_index")
    return dict(points.group_by("run_id").agg("value").rows())


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def newest_manifest(lake):
    return manifest_name(newest_commit(lake.store.names("data")))


def debris(lake):
    """The files of a lake that its newest manifest neither names nor keeps for copies."""
    manifest = newest_manifest(lake)
    known = manifest + lake.store.read(manifest).decode()
    return [name for name in lake.store.names("data") if name not in known]


def lake_text(warehouse):
    """All that the files of a lake hold, replaced ones too."""
    return repr([pl.read_parquet(path).rows() for path in warehouse.glob("lake/**/*.parquet")])
