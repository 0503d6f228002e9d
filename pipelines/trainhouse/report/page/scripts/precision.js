// The arms of one experiment side by side: speed, memory, cost and quality.
"use strict";

const MOST_ARMS = 12;

const times = orUnknown((ratio) => `${ratio.toFixed(2)}×`);
const armsOver = (baseline, arms) => arms.filter((arm) => runs[arm.baseline] === baseline.run);
const matchedAt = (arm) => (arm.matched_epoch === null ? "" : ` at epoch ${arm.matched_epoch}`);
const qualityOf = (arm, metric) => arm.qualities?.find((quality) => quality.metric === metric);

function speedCell(arm, arms) {
  if (arm.baseline === null) return armsOver(arm, arms).length ? "baseline" : UNKNOWN;
  const hasOneBaseline = arms.every((other) => other.baseline === null || other.baseline === arm.baseline);
  const against = hasOneBaseline
    ? matchedAt(arm)
    : `against ${runs[arm.baseline]?.name ?? "its baseline"}${matchedAt(arm)}`;
  return [
    times(arm.slowdown),
    small(arm.missing_reason ?? against),
    small(arm.also_differs_in && `also differs in ${arm.also_differs_in}`),
  ];
}

/** A baseline has a value of its own only when all its arms were matched with it at the same place. */
function qualityCell(arm, arms, metric) {
  const own = qualityOf(arm, metric);
  if (own) {
    const baseline = `baseline ${metricValue(own.baseline_value, own.is_accuracy)}${matchedAt(arm)}`;
    return [metricValue(own.value, own.is_accuracy), small(baseline)];
  }
  const matched = armsOver(arm, arms)
    .map((other) => qualityOf(other, metric))
    .filter(Boolean);
  const values = new Set(matched.map((quality) => quality.baseline_value));
  return values.size === 1 ? metricValue(matched[0].baseline_value, matched[0].is_accuracy) : UNKNOWN;
}

function armTable(arms) {
  const metrics = new Set(arms.flatMap((arm) => arm.qualities ?? []).map((quality) => quality.metric));
  const measures = [
    ["Time for the same work", (arm) => speedCell(arm, arms)],
    ["Time per epoch", (arm) => duration(arm.seconds_per_epoch)],
    ["Samples a second", (arm) => number(arm.run.samples_per_second)],
    ["Peak memory", (arm) => gibibytes(arm.peak_memory_bytes)],
    ["Epochs completed", (arm) => whole(arm.epochs_completed)],
    ["Cost of the whole run", (arm) => runCost(arm.run)],
    ...[...metrics].map((metric) => [metric, (arm) => qualityCell(arm, arms, metric)]),
  ].filter(([, cell]) => arms.some((arm) => cell(arm) !== UNKNOWN));
  const heads = arms.map(({ run }) =>
    element("th.number", { scope: "col" }, element("b.name", {}, run.precision), small(run.name)),
  );
  const rows = measures.map(([title, cell]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, title),
      arms.map((arm) => element("td.number", {}, cell(arm))),
    ),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, element("td"), heads)),
    element("tbody", {}, rows),
  );
}

function drawSlowdowns(arms) {
  const host = byId("precision-chart");
  const isBaseline = (arm) => armsOver(arm, arms).some((other) => other.slowdown !== null);
  const bars = arms.filter((arm) => arm.slowdown !== null || isBaseline(arm));
  if (!bars.length)
    return drawNothing(host, "These arms have no time for the same work, so their speeds cannot be compared.");
  const ratios = bars.map((arm) => arm.slowdown ?? 1);
  const labels = bars.map(({ slowdown }) => (slowdown === null ? "baseline" : `${times(slowdown)} the time`));
  host.style.height = `${30 * bars.length + 20}px`;
  drawChart(host, "Time for the same work, as a multiple of the baseline's", () => ({
    grid: { right: 110, top: 4 },
    xAxis: { show: false, max: "dataMax" },
    yAxis: categoryAxis(
      bars.map(({ run }) => run.precision),
      8,
      { inverse: true },
    ),
    tooltip: barTooltip((index) => tooltipContent(bars[index].run.name, [["Time", times(ratios[index])]])),
    series: [
      {
        type: "bar",
        stack: "all",
        barWidth: 16,
        data: bars.map((arm, index) => ({
          value: ratios[index],
          itemStyle: { color: colour(arm.slowdown === null ? "faint" : "accent") },
        })),
      },
      stackLabels(labels, "right"),
    ],
  }));
}

function drawArms(group) {
  byId("arms").hidden = !group;
  if (!group) {
    const missing =
      "No experiment has runs of two precisions. Where a log does not say, set precision in trainhouse.toml.";
    return drawNothing(byId("precision-chart"), missing);
  }
  // Each baseline is followed by its arms; runs that nothing is compared with come last.
  const families = group
    .filter((arm) => arm.baseline === null)
    .map((baseline) => [baseline, ...armsOver(baseline, group)]);
  const arms = [...new Set([...families.filter((family) => family.length > 1).flat(), ...group])].slice(0, MOST_ARMS);
  drawSlowdowns(arms);
  byId("arms").replaceChildren(armTable(arms));
  byId("precision-note").textContent = joined(
    [
      arms.length < group.length &&
        `The first ${arms.length} of ${whole(group.length)} arms; precision_comparison has all.`,
      arms.some(({ run }) => isEstimate(run) && run.cost_usd !== null) && ESTIMATE_NOTE,
    ],
    " ",
  );
}

function showPrecision() {
  const groups = groupsOf(rowsWithRuns("arms"), (arm) => arm.run.experiment);
  offer(
    byId("precision-group"),
    groups,
    (group) => `${group[0].run.experiment} (${counted(group.length, "arm")})`,
    drawArms,
  );
}
