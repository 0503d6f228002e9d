// What all charts share: the page's colours, axes, tooltips, and redrawing when the theme or the width changes.
"use strict";

const charts = new Map();

/** A colour of base.css, resolved for the current theme. */
function colour(name) {
  const probe = document.body.appendChild(element("span", { hidden: true }));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

const widthWatcher = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (charts.has(target) && charts.get(target).width !== target.clientWidth) paint(target);
  }
});

/** `makeOption(width)` gives ECharts options; `description` stands in for the picture in a screen reader. */
function drawChart(host, description, makeOption) {
  if (!charts.has(host)) host.replaceChildren();
  const chart = charts.get(host)?.chart ?? echarts.init(host, null, { renderer: "svg" });
  charts.set(host, { chart, makeOption });
  Object.assign(host, { role: "img", ariaLabel: description });
  widthWatcher.observe(host);
  paint(host);
  return chart;
}

function drawNothing(host, whatIsMissing) {
  charts.get(host)?.chart.dispose();
  charts.delete(host);
  Object.assign(host, { role: null, ariaLabel: null });
  host.replaceChildren(emptyMessage(whatIsMissing));
}

function paint(host) {
  const drawn = Object.assign(charts.get(host), { width: host.clientWidth });
  const option = drawn.makeOption(drawn.width);
  const tooltip = { confine: true, backgroundColor: colour("card"), borderColor: colour("line") };
  drawn.chart.resize();
  drawn.chart.setOption(
    {
      animation: false,
      textStyle: { fontFamily: getComputedStyle(host).fontFamily },
      ...option,
      grid: { left: 2, right: 8, top: 8, bottom: 6, outerBoundsMode: "same", ...option.grid },
      tooltip: { ...tooltip, textStyle: { color: colour("text"), fontSize: 12.5 }, ...option.tooltip },
    },
    { notMerge: true },
  );
}

function repaintCharts() {
  for (const host of charts.keys()) paint(host);
}

function valueAxis(formatter, options = {}) {
  return {
    type: "value",
    nameLocation: "middle",
    nameGap: 26,
    nameTextStyle: { color: colour("muted") },
    axisLabel: { color: colour("muted"), formatter, hideOverlap: true },
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: colour("line") } },
    ...options,
  };
}

function categoryAxis(labels, letters, options = {}) {
  return {
    type: "category",
    data: labels,
    axisLabel: {
      color: colour("text"),
      formatter: (label) => shortened(label, Math.floor(letters)),
      hideOverlap: true,
    },
    axisLine: { lineStyle: { color: colour("faint") } },
    axisTick: { show: false },
    ...options,
  };
}

/** Not the mouse wheel, which would stop the page from scrolling over a chart. */
function zoomSlider() {
  return {
    type: "slider",
    height: 6,
    bottom: 8,
    showDetail: false,
    showDataShadow: false,
    brushSelect: false,
    borderColor: "transparent",
    backgroundColor: colour("sunken"),
    fillerColor: colour("line"),
    handleIcon: "circle",
    handleSize: 14,
    handleStyle: { color: colour("card"), borderColor: colour("muted") },
  };
}

/** An element, never a string: ECharts would parse a string as HTML. Each row is [name, value, colour name]. */
function tooltipContent(title, rows) {
  const line = ([name, value, colourName]) =>
    element("div", {}, element("span", {}, colourName ? swatch(colourName) : null, name), element("b", {}, value));
  return element("div.tooltip", {}, element("b", {}, title), rows.map(line));
}

const barTooltip = (content) => ({
  trigger: "axis",
  axisPointer: { type: "none" },
  formatter: ([{ dataIndex }]) => content(dataIndex),
});

/** A series of no size at the end of a stack of bars, which carries the label for the whole bar. */
const stackLabels = (labels, position) => ({
  type: "bar",
  stack: "all",
  data: labels.map(() => 0),
  label: { show: true, position, color: colour("muted"), formatter: ({ dataIndex }) => labels[dataIndex] },
});
