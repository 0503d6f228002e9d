// Two charts of the chosen runs, each of one metric, against a shared axis.
"use strict";

const whyUntimed = (run) => (isPartlyTimed(run) ? "the clock covers only part of the run" : null);
const CURVE_AXES = {
  step: { title: "Step", column: "step", format: (step) => `step ${whole(step)}`, missing: "no steps logged" },
  epoch: { title: "Epoch", column: "epoch", format: (epoch) => `epoch ${number(epoch)}`, missing: "no epochs logged" },
  time: { title: "Time", column: "seconds", format: duration, missing: "no time logged", whyNot: whyUntimed },
  dollars: {
    title: "Dollars",
    column: "seconds",
    format: (usd, run) => dollars(usd, isEstimate(run)),
    missing: "no time logged",
    whyNot: (run) => whyUntimed(run) ?? (run.usd_per_hour === null ? "no price" : null),
    scale: (run) => run.usd_per_hour / 3600,
  },
};
const FIRST_METRICS = [
  ["train_loss", "val_loss"],
  ["val_accuracy", "val_top5_accuracy", "val_loss"],
];
const MOST_MARKED_POINTS = 40;
const SPREAD_FOR_LOG_SCALE = 50;

/** [x, value] pairs. A value that was NaN or infinite is null, and breaks the line. */
function placedPoints(curve, axis) {
  const scale = axis.scale?.(curve.run) ?? 1;
  return (curve[axis.column] ?? []).flatMap((x, index) => (x === null ? [] : [[x * scale, curve.values[index]]]));
}

/** What to draw for a run, or why there is nothing. Of a metric logged by step and by epoch, the finer curve. */
function lineOf(run, metric, axis) {
  const lines = curvesOf(run)
    .filter((curve) => curve.metric === metric)
    .map((curve) => ({ run, curve, points: placedPoints(curve, axis) }));
  if (!lines.length)
    return { run, reason: isCutDown("curves") ? "not logged, or left out of this page" : "not logged" };
  const line = highest(lines, ({ points }) => points.length);
  const reason = axis.whyNot?.(run) ?? (line.points.length ? null : axis.missing);
  return reason ? { run, reason } : line;
}

function curveNote(lines, drawn, axis, isLog) {
  const absences = groupsOf(
    lines.filter((line) => line.reason),
    (line) => line.reason,
  ).map((group) => `${sentence(group[0].reason)}: ${group.map(({ run }) => shortened(run.name, 30)).join(", ")}.`);
  const hasValue = (test) => drawn.some(({ points }) => points.some(([, value]) => test(value)));
  return joined(
    [
      ...absences,
      hasValue((value) => value === null) && "A dashed upright marks a run's first NaN or infinity.",
      isLog && hasValue((value) => value !== null && value <= 0) && "A log scale cannot show values of zero or less.",
      drawn.some(({ curve }) => curve.values.length < curve.point_count) &&
        "Long curves are thinned; their highs and lows are kept.",
      axis === CURVE_AXES.dollars &&
        drawn.some(({ run }) => isEstimate(run)) &&
        "Dotted curves rest on an estimated price.",
    ],
    " ",
  );
}

function curveSeries({ run, points }, axis, unit, isLog) {
  const firstBroken = points.find(([, value]) => value === null);
  return {
    type: "line",
    name: run.name,
    color: colour(selection.colourName(run)),
    data: points.map(([x, value]) => [x / unit, isLog && value <= 0 ? null : value]),
    showSymbol: points.length <= MOST_MARKED_POINTS,
    symbol: "circle",
    symbolSize: 5,
    lineStyle: { width: 1.6, type: axis === CURVE_AXES.dollars && isEstimate(run) ? "dotted" : "solid" },
    markLine: firstBroken && {
      silent: true,
      symbol: "none",
      label: { show: false },
      data: [{ xAxis: firstBroken[0] / unit }],
    },
  };
}

/** Runs seldom log at the same places, so each gives its nearest point, and says where that is. */
function curveTooltip(metric, drawn, axis, x) {
  const rows = drawn.map(({ run, curve, points }) => {
    const [at, value] = highest(points, ([other]) => -Math.abs(other - x));
    const shown = value === null ? "not finite" : metricValue(value, curve.is_accuracy);
    return [`${shortened(run.name, 24)}, ${axis.format(at, run)}`, shown, selection.colourName(run)];
  });
  return tooltipContent(metric, rows);
}

function curveOption(metric, drawn, axis, isLog) {
  const end = Math.max(...drawn.flatMap(({ points }) => points.map(([x]) => x)));
  const unit = axis === CURVE_AXES.time ? timeUnit(end) : { name: axis.title, size: 1 };
  const isAccuracy = drawn.every(({ curve }) => curve.is_accuracy);
  return {
    xAxis: valueAxis(axis === CURVE_AXES.dollars ? dollarTick : tick, {
      name: sentence(unit.name),
      scale: true,
      splitLine: { show: false },
    }),
    yAxis: valueAxis(isAccuracy ? percentTick : tick, { type: isLog ? "log" : "value", scale: true }),
    grid: { bottom: 26 },
    dataZoom: zoomSlider(),
    tooltip: {
      trigger: "axis",
      formatter: ([{ axisValue }]) => curveTooltip(metric, drawn, axis, axisValue * unit.size),
    },
    series: drawn.map((line) => curveSeries(line, axis, unit.size, isLog)),
  };
}

/** Whether a few huge values would press all the others flat. */
function needsLogScale(drawn) {
  const values = drawn.flatMap(({ points }) => points.map(([, value]) => value)).filter((value) => value !== null);
  values.sort((a, b) => a - b);
  return values[0] > 0 && values.at(-1) > SPREAD_FOR_LOG_SCALE * values[Math.floor(values.length / 2)];
}

/** The metrics of the chosen runs, those that most of them have first. */
function chosenMetrics() {
  const names = selection.runs().flatMap((run) => [...new Set(curvesOf(run).map((curve) => curve.metric))]);
  return groupsOf(names, (name) => name)
    .sort((a, b) => b.length - a.length)
    .map(([name]) => name);
}

function curvePanel(side, redraw) {
  let picked = null;
  const select = element("select", { ariaLabel: `Metric of chart ${side + 1}` });
  let pickedLogScale = null;
  const logScale = element("input", { type: "checkbox" });
  const [host, note] = [element("div.chart.tall"), element("p.note")];
  select.onchange = () => {
    picked = select.value;
    pickedLogScale = null;
    redraw();
  };
  logScale.onchange = () => {
    pickedLogScale = logScale.checked;
    redraw();
  };
  const controls = element("div.heading", {}, select, element("label.lead", {}, logScale, " Log scale"));
  byId("curve-panels").append(element("div", {}, controls, host, note));

  return {
    /** The user's metric while a chosen run has it, else a main one that the other chart does not show. */
    chooseMetric(metrics, shownBeside) {
      const wanted = [...FIRST_METRICS[side], ...selection.runs().map((run) => run.metric), ...metrics];
      const fallback = wanted.find((name) => name !== shownBeside && metrics.includes(name));
      const metric = metrics.includes(picked) ? picked : (fallback ?? metrics[0]);
      select.replaceChildren(
        ...metrics.toSorted(compareText).map((name) => new Option(name, name, false, name === metric)),
      );
      controls.hidden = metric === undefined;
      return metric;
    },
    draw(metric, axis) {
      const lines = metric === undefined ? [] : selection.runs().map((run) => lineOf(run, metric, axis));
      const drawn = lines.filter((line) => line.points);
      logScale.checked = pickedLogScale ?? needsLogScale(drawn);
      note.textContent = curveNote(lines, drawn, axis, logScale.checked);
      const subject = `${metric} against ${axis.title.toLowerCase()}`;
      if (drawn.length) drawChart(host, subject, () => curveOption(metric, drawn, axis, logScale.checked));
      else drawNothing(host, lines.length ? `No chosen run has ${subject}.` : whyNoCurves());
    },
  };
}

function whyNoCurves() {
  if (!totals.curves) return "No log has a curve: there are only closing figures, incidents or jobs.";
  if (!selection.runs().length) return "No run is chosen. Tick some in the table above.";
  return `The chosen runs logged no curve${isCutDown("curves") ? ", or this page had no room for theirs" : ""}.`;
}

function chip(run) {
  function remove() {
    selection.toggle(run);
    byId("chosen").querySelector("button")?.focus();
  }
  const name = element("span.name", {}, shortened(run.name, 44));
  return element(
    "button.chip",
    { ariaLabel: `Remove ${run.name}`, title: run.name, onclick: remove },
    swatch(selection.colourName(run)),
    name,
    "×",
  );
}

function showCurves() {
  let pickedAxis = null;
  const panels = [0, 1].map((side) => curvePanel(side, redraw));
  const titles = Object.fromEntries(Object.entries(CURVE_AXES).map(([name, { title }]) => [name, title]));
  byId("curve-axis").append(
    choiceSwitch("Horizontal axis", titles, null, (name) => {
      pickedAxis = name;
      redraw();
    }),
  );

  function redraw() {
    const offered = chosenMetrics();
    const left = panels[0].chooseMetric(offered);
    const metrics = [left, panels[1].chooseMetric(offered, left)];
    const drawable = (name) =>
      sum(
        metrics.map((metric) => selection.runs().filter((run) => lineOf(run, metric, CURVE_AXES[name]).points).length),
      );
    const axis = pickedAxis ?? highest(["epoch", "step", "time"], drawable);
    byId("curve-axis").querySelector(`[value=${axis}]`).checked = true;
    panels.forEach((panel, side) => panel.draw(metrics[side], CURVE_AXES[axis]));
  }

  selection.listeners.push(redraw, () => {
    const clear = element("button.chip", { onclick: () => selection.replace([]) }, "Clear");
    byId("chosen").replaceChildren(...selection.runs().map(chip), selection.runs().length > 1 ? clear : "");
  });
}
