// The run table. Only one page of it is ever in the document, so its length does not matter.
"use strict";

const RUNS_PER_PAGE = 12;
const SEARCHED = [
  "name",
  "id",
  "experiment",
  "owner",
  "model",
  "dataset",
  "status",
  "precision",
  "accelerator",
  "path",
];
const RUN_COLUMNS = [
  { title: "Run", key: "name", cell: (run) => [runLink(run), small(joined([run.experiment, run.owner]))] },
  { title: "Status", key: "status", cell: (run) => badge(run.status) },
  { title: "Hardware", key: "accelerator", cell: (run) => [runHardware(run), small(run.precision)] },
  { title: "Started", key: "started_at", cell: (run) => run.started_at?.slice(0, 10) ?? UNKNOWN },
  { title: "Time", key: "wall_seconds", isNumber: true, cell: runTime },
  { title: "Cost", key: "cost_usd", isNumber: true, cell: runCost },
  {
    title: "Best",
    key: "best_value",
    isNumber: true,
    cell: (run) => [metricValue(run.best_value, run.is_accuracy), small(run.metric)],
  },
  { title: "Findings", key: "finding_count", isNumber: true, cell: (run) => whole(run.finding_count ?? 0) },
];
const compareText = new Intl.Collator("en", { numeric: true }).compare;

/** Unknown values come last in either direction. */
function sortedRuns({ key, isNumber }, direction) {
  const compare = isNumber ? (a, b) => a - b : compareText;
  const known = runs.filter((run) => run[key] !== null).sort((a, b) => direction * compare(a[key], b[key]));
  return known.concat(runs.filter((run) => run[key] === null));
}

function matchingRuns(candidates, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return candidates.filter((run) => {
    run.searched ??= SEARCHED.map((key) => run[key])
      .join("\n")
      .toLowerCase();
    return words.every((word) => run.searched.includes(word));
  });
}

function showRuns() {
  const table = byId("run-table");
  const boxes = new Map();
  let ordered = runs;

  function row(run) {
    const box = { type: "checkbox", ariaLabel: `Draw ${run.name}`, onchange: () => selection.toggle(run) };
    boxes.set(run, element("input", box));
    const cells = RUN_COLUMNS.map((column) => element(column.isNumber ? "td.number" : "td", {}, column.cell(run)));
    return element("tr", {}, element("td", {}, boxes.get(run)), cells);
  }

  function tickChosen() {
    for (const [run, box] of boxes) box.checked = selection.has(run);
  }

  const list = pager(byId("run-pager"), RUNS_PER_PAGE, "run", (page) => {
    const nothing = runs.length ? "No run matches this search." : "The warehouse has no runs.";
    const emptyRow = element("tr", {}, element("td", { colSpan: RUN_COLUMNS.length + 1 }, emptyMessage(nothing)));
    boxes.clear();
    table.tBodies[0].replaceChildren(...(page.length ? page.map(row) : [emptyRow]));
    tickChosen();
  });
  const refresh = () => list(matchingRuns(ordered, byId("search").value));

  function header(column) {
    const cell = element(column.isNumber ? "th.number" : "th", { scope: "col" });
    function sort() {
      const isDescending = cell.ariaSort ? cell.ariaSort === "ascending" : Boolean(column.isNumber);
      for (const other of cell.parentElement.children) other.ariaSort = null;
      cell.ariaSort = isDescending ? "descending" : "ascending";
      ordered = sortedRuns(column, isDescending ? -1 : 1);
      refresh();
    }
    cell.append(element("button.plain", { onclick: sort }, column.title));
    return cell;
  }

  table.tHead.append(element("tr", {}, element("th", { ariaLabel: "Drawn" }), RUN_COLUMNS.map(header)));
  byId("search").oninput = refresh;
  selection.listeners.push(tickChosen);
  refresh();
}
