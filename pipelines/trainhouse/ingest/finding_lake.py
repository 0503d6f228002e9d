"""Find the lake of a warehouse folder, and start one only where that loses nothing."""

from trainhouse.errors import TrainhouseError
from trainhouse.lake.catalog import Lake
from trainhouse.lake.store import location_of
from trainhouse.warehouse.folder import WarehouseFolder


def existing_lake(folder: WarehouseFolder, given: str | None = None) -> Lake:
    lake = lake_of(folder, given)
    if not lake.exists:
        raise TrainhouseError(
            f"{lake.store.url}: there is no lake here. Run `trainhouse build PATH` first, or pass --warehouse DIR."
        )
    return lake


def lake_of(folder: WarehouseFolder, given: str | None) -> Lake:
    return Lake(location_of(folder.lake_url(given)))


def open_lake(folder: WarehouseFolder, given: str | None) -> Lake:
    """A missing mount or a mistyped --lake must not start an empty lake, and so publish without the old runs."""
    lake = lake_of(folder, given)
    if not lake.exists:
        if folder.lake_pointer.exists() or (given and lake_of(folder, None).exists):
            raise TrainhouseError(
                f"{lake.store.url}: there is no lake here, and this warehouse was built from {folder.lake_url()}.\n"
                "Mount the lake or copy it here. To start an empty lake, build into another --warehouse."
            )
        if folder.database.exists():
            raise TrainhouseError(
                f"{lake.store.url}: there is no lake here, though {folder.database.name} was built from one.\n"
                f"Mount or restore the lake. To start anew, losing runs whose logs are gone, delete {folder.database}."
            )
        lake.require_empty()
    return lake
