"""Write the dashboard as a zip for Superset's Dashboards > Import.

python bi/superset/bundle.py postgresql://superset:XXXXXXXXXX@host1/analytics
python bi/superset/bundle.py 'duckdb:////data/warehouse/warehouse.duckdb?access_mode=read_only'
"""

import argparse
import uuid
import zipfile
from pathlib import Path
from typing import Any

import yaml

Document = dict[str, Any]
DASHBOARD: Document = yaml.safe_load(Path(__file__).with_name("dashboard.yaml").read_text("utf-8"))
CHARTS: list[Document] = [chart for row in DASHBOARD["rows"] for chart in row]
SLUG = "trainhouse"
NUMBER_FORMATS = {
    column: {"d3NumberFormat": pattern, "d3SmallNumberFormat": pattern}
    for pattern, columns in DASHBOARD["number_formats"].items()
    for column in columns
}
CHART_DEFAULTS = {
    "row_limit": 10_000,
    "time_range": "No filter",
    "show_cell_bars": False,
    "column_config": NUMBER_FORMATS,
}
CHART_HEIGHT = 45


def stable_id(kind: str, name: str) -> str:
    """The same at every export, so that importing again replaces the dashboard and makes no copy."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{SLUG}/{kind}/{name}"))


def database_document(uri: str) -> Document:
    return {
        "uuid": stable_id("database", SLUG),
        "database_name": SLUG,
        "sqlalchemy_uri": uri,
        "extra": {},
        "allow_csv_upload": False,
    }


def dataset_document(name: str, dataset: Document, schema: str) -> Document:
    types = {"text": "VARCHAR", "numbers": "DOUBLE", "dates": "DATE"}
    return {
        "uuid": stable_id("dataset", name),
        "database_uuid": stable_id("database", SLUG),
        "table_name": f"{SLUG}_{name}",
        "schema": schema,
        "sql": dataset["sql"],
        "columns": [
            {"column_name": column, "type": type_, "is_dttm": kind == "dates"}
            for kind, type_ in types.items()
            for column in dataset.get(kind, [])
        ],
        "metrics": [{"metric_name": metric, "expression": sql} for metric, sql in dataset.get("metrics", {}).items()],
    }


def chart_document(chart: Document) -> Document:
    return {
        "uuid": stable_id("chart", chart["name"]),
        "dataset_uuid": stable_id("dataset", chart["dataset"]),
        "slice_name": chart["name"],
        "viz_type": chart["params"]["viz_type"],
        "params": CHART_DEFAULTS | chart["params"],
    }


def layout() -> Document:
    rows = {f"ROW-{number}": row for number, row in enumerate(DASHBOARD["rows"])}
    nodes: Document = {
        "ROOT_ID": {"type": "ROOT", "children": ["GRID_ID"]},
        "GRID_ID": {"type": "GRID", "children": list(rows), "parents": ["ROOT_ID"]},
    }
    for row_id, row in rows.items():
        cells = {f"CHART-{CHARTS.index(chart)}": chart for chart in row}
        parents = ["ROOT_ID", "GRID_ID"]
        background = {"background": "BACKGROUND_TRANSPARENT"}
        nodes[row_id] = {"type": "ROW", "children": list(cells), "parents": parents, "meta": background}
        for cell_id, chart in cells.items():
            identity = {"uuid": stable_id("chart", chart["name"]), "chartId": CHARTS.index(chart) + 1}
            meta = {**identity, "width": chart["width"], "height": CHART_HEIGHT}
            nodes[cell_id] = {"type": "CHART", "children": [], "parents": [*parents, row_id], "meta": meta}
    return {"DASHBOARD_VERSION_KEY": "v2", **{name: {"id": name, **node} for name, node in nodes.items()}}


def dashboard_document() -> Document:
    experiment_filter = {
        "id": "NATIVE_FILTER-experiment",
        "name": "Experiment",
        "type": "NATIVE_FILTER",
        "filterType": "filter_select",
        "targets": [{"column": {"name": "experiment"}, "datasetUuid": stable_id("dataset", "speed")}],
        "controlValues": {"multiSelect": True},
        "defaultDataMask": {"extraFormData": {}, "filterState": {}},
        "cascadeParentIds": [],
        "scope": {"rootPath": ["ROOT_ID"], "excluded": []},
    }
    return {
        "uuid": stable_id("dashboard", SLUG),
        "dashboard_title": DASHBOARD["title"],
        "slug": SLUG,
        "published": True,
        "position": layout(),
        "metadata": {
            "native_filter_configuration": [experiment_filter],
            "filter_bar_orientation": "HORIZONTAL",
            "label_colors": DASHBOARD["label_colors"],
        },
    }


def write_bundle(target: Path, uri: str, schema: str | None = None) -> None:
    schema = schema or ("main" if uri.startswith("duckdb") else "trainhouse")
    documents = {
        "metadata": {"type": "Dashboard"},
        f"databases/{SLUG}": database_document(uri),
        f"dashboards/{SLUG}": dashboard_document(),
        **{f"datasets/{name}": dataset_document(name, set_, schema) for name, set_ in DASHBOARD["datasets"].items()},
        **{f"charts/{number}": chart_document(chart) for number, chart in enumerate(CHARTS)},
    }
    with zipfile.ZipFile(target, "w") as bundle:
        for name, document in documents.items():
            bundle.writestr(f"{SLUG}/{name}.yaml", yaml.safe_dump({"version": "1.0.0", **document}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("uri", help="as Superset reaches the database; it asks for a password written as XXXXXXXXXX")
    parser.add_argument("--schema", help="default: main in DuckDB, trainhouse in PostgreSQL")
    parser.add_argument("--output", type=Path, default=Path("trainhouse-dashboard.zip"))
    arguments = parser.parse_args()
    write_bundle(arguments.output, arguments.uri, arguments.schema)
    print(arguments.output)
