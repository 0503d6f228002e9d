// The totals, how much of the work they cover, and spend by month, owner and experiment.
"use strict";

const AMOUNT_WIDTH = 80;
const SPEND_MEASURES = {
  dollars: {
    parts: [
      { column: "priced_usd", title: "Billed, set or list price", colour: "accent" },
      { column: "estimated_usd", title: "≈ Estimated", colour: "accent-soft" },
    ],
    format: dollars,
    tick: dollarTick,
    missing: "No run or job has a price. Set accelerator or usd_per_hour in trainhouse.toml.",
  },
  hours: {
    parts: [{ column: "accelerator_hours", title: "Accelerator-hours", colour: "accent" }],
    format: (hours) => `${number(hours)} h`,
    tick,
    missing: "No run has both a clock and a count of accelerators. Set accelerator_count in trainhouse.toml.",
  },
};
const SPEND_DIMENSIONS = {
  month: { unknown: "Undated", missing: "None of this spend has a date. Set started_at in trainhouse.toml." },
  owner: { unknown: "No owner", missing: "None of this spend has an owner. Set owner in trainhouse.toml." },
  experiment: { unknown: "No experiment", missing: "None of this spend has an experiment. Set it in trainhouse.toml." },
};

function tile(title, figure, lines, coveredRuns = null) {
  const filled = element("div");
  filled.style.width = `${(100 * coveredRuns) / (totals.runs || 1)}%`;
  const meter = coveredRuns === null ? null : element("div.meter", {}, filled);
  return element("div.card.tile", {}, element("h3", {}, title), element("strong", {}, figure), meter, lines.map(small));
}

function tiles() {
  const ofAll = (count) => `${whole(count)} of ${counted(totals.runs, "run")}`;
  const ifAny = (count, text) => (count ? text : null);
  const { errors, warnings, notes, estimated_usd: estimated } = totals;
  return [
    tile("Runs", whole(totals.runs), [
      ifAny(totals.experiments, `in ${counted(totals.experiments, "experiment")}`),
      ifAny(totals.failed_runs, `${whole(totals.failed_runs)} failed`),
      ifAny(totals.jobs_without_log, `and ${counted(totals.jobs_without_log, "job")} with no log`),
    ]),
    tile(
      "Spend",
      dollars(totals.cost_usd, estimated > 0),
      [`${ofAll(totals.priced_runs)} priced`, ifAny(estimated, `${dollars(estimated)} of it is estimated`)],
      totals.priced_runs,
    ),
    tile(
      "Running time",
      duration(totals.wall_seconds),
      [
        `${ofAll(totals.timed_runs)} timed`,
        ifAny(totals.partly_timed_runs, `${whole(totals.partly_timed_runs)} of them only in part`),
      ],
      totals.timed_runs,
    ),
    tile(
      "Accelerator-hours",
      number(totals.accelerator_hours),
      [
        `${ofAll(totals.runs_with_hours)} counted`,
        ifAny(totals.unpriced_hours, `${number(totals.unpriced_hours)} hours have no price`),
      ],
      totals.runs_with_hours,
    ),
    tile("Findings", whole(errors + warnings + notes), [
      joined([ifAny(errors, counted(errors, "error")), ifAny(warnings, counted(warnings, "warning"))], ", "),
      ifAny(notes, `${whole(notes)} for information`),
    ]),
  ];
}

function spendLabel(row) {
  if (!row.is_rest) return row.label ?? SPEND_DIMENSIONS[row.dimension].unknown;
  return row.dimension === "month" ? "Earlier" : counted(row.label_count, "other");
}

function drawSpend(dimension, measure) {
  const host = byId(`spend-${dimension}`);
  const known = (row) => measure.parts.filter(({ column }) => row[column] !== null);
  const rows = rowsOf("spend").filter((row) => row.dimension === dimension && known(row).length);
  if (!rows.some((row) => row.label !== null || row.is_rest)) {
    return drawNothing(host, rows.length ? SPEND_DIMENSIONS[dimension].missing : measure.missing);
  }
  const isUpright = dimension === "month";
  const monthOrder = (row) => (row.is_rest ? "0" : (row.label ?? "undated"));
  if (isUpright) rows.sort((a, b) => monthOrder(a).localeCompare(monthOrder(b)));
  const labels = rows.map(spendLabel);
  const amounts = rows.map((row) =>
    measure.format(sum(known(row).map(({ column }) => row[column])), row.estimated_usd > 0),
  );
  const tooltip = (index) =>
    tooltipContent(
      labels[index],
      known(rows[index]).map((part) => [part.title, measure.format(rows[index][part.column]), part.colour]),
    );

  const spoken = labels.map((label, index) => `${label}: ${amounts[index]}`).join("; ");
  if (!isUpright) host.style.height = `${26 * rows.length + 16}px`;
  drawChart(host, `Spend by ${dimension}. ${spoken}`, (width) => ({
    grid: isUpright ? { top: 22 } : { right: AMOUNT_WIDTH },
    xAxis: isUpright ? categoryAxis(labels, 8) : { show: false, max: "dataMax" },
    yAxis: isUpright
      ? valueAxis(measure.tick, { splitNumber: 3 })
      : categoryAxis(labels, width / 17, { inverse: true }),
    tooltip: barTooltip(tooltip),
    series: [
      ...measure.parts.map((part) => ({
        type: "bar",
        stack: "all",
        barMaxWidth: isUpright ? 40 : 16,
        color: colour(part.colour),
        data: rows.map((row) => row[part.column]),
      })),
      ...(isUpright && rows.length * AMOUNT_WIDTH > width ? [] : [stackLabels(amounts, isUpright ? "top" : "right")]),
    ],
  }));
}

function showSpend(measureName) {
  const measure = SPEND_MEASURES[measureName];
  const hasEstimates = measureName === "dollars" && totals.estimated_usd > 0;
  byId("spend-key").replaceChildren(hasEstimates ? colourKey(measure.parts) : "");
  for (const dimension of Object.keys(SPEND_DIMENSIONS)) drawSpend(dimension, measure);
}

function showUnreadFiles() {
  const line = (file) => element("p", {}, badge(file.status), " ", element("code", {}, file.path), small(file.message));
  const { total } = tables.unread_files;
  byId("unread").hidden = total === 0;
  byId("unread").append(
    element("summary", {}, `${counted(total, "file")} could not be read whole`),
    ...rowsOf("unread_files").map(line),
  );
}

function showOverview() {
  byId("built").textContent = joined(
    [`From ${counted(totals.files_read, "file")}`, totals.built_at && `built ${totals.built_at}`],
    ", ",
  );
  byId("omissions").hidden = omissions.length === 0;
  byId("omissions").textContent =
    `To stay small, this page leaves out ${omissions.join("; ")}. The totals cover everything. ` +
    "Choose the runs that stay with trainhouse report --prefer TEXT.";
  byId("tiles").append(...tiles());
  const first = totals.cost_usd === null && totals.accelerator_hours !== null ? "hours" : "dollars";
  byId("spend-measure").append(
    choiceSwitch("Measure", { dollars: "Dollars", hours: "Accelerator-hours" }, first, showSpend),
  );
  showSpend(first);
  const unpriced = totals.runs - totals.priced_runs;
  byId("spend-note").textContent = unpriced
    ? `Not in the dollars: ${counted(unpriced, "run")} with no cost. The commonest reason: ${totals.commonest_missing_reason}`
    : "";
  showUnreadFiles();
}
