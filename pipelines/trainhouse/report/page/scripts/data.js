// The tables that report/queries made, as arrays of objects. `run` in a row is a place in `runs`.
"use strict";

const { tables, omissions } = JSON.parse(document.getElementById("data").textContent);

function rowsOf(name) {
  const { columns, rows } = tables[name];
  return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));
}

const [totals] = rowsOf("overview");
const runs = rowsOf("runs");

/** The rows of a table, each with its run in place of the run's number. */
function rowsWithRuns(name) {
  return rowsOf(name).map((row) => Object.assign(row, { run: runs[row.run] }));
}

const findings = rowsWithRuns("findings");
const curvesByRun = Map.groupBy(rowsWithRuns("curves"), (curve) => curve.run);

const curvesOf = (run) => curvesByRun.get(run) ?? [];
const isCutDown = (name) => tables[name].rows.length < tables[name].total;
const isEstimate = (run) => run.price_basis === "accelerator_estimate";
const isPartlyTimed = (run) => run.time_coverage === "partial";
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const groupsOf = (rows, key) => [...Map.groupBy(rows, key).values()];
const highest = (items, score) => items.reduce((best, item) => (score(item) > score(best) ? item : best), items[0]);
