"""The Dagster definitions. `dagster dev` loads `defs` from here; `trainhouse build` runs the same assets."""

import dagster as dg


@dg.definitions
def defs() -> dg.Definitions:
    from trainhouse.definitions.service import service_definitions

    return service_definitions()
