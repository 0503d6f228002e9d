// Cost, or time where there is no price, against the best value, for one group of comparable runs.
"use strict";

const MOST_BEST_BUYS = 50;
const MOST_BEATEN_RUNS = 1000;
const SPREAD_FOR_LOG_AXIS = 30;

const isByCost = (point) => point.basis === "cost";
const restsOnEstimate = (point) => isByCost(point) && isEstimate(point.run);
const outlayOf = (point) => (isByCost(point) ? dollars(point.outlay, isEstimate(point.run)) : duration(point.outlay));
const bestOf = (point) => metricValue(point.best_value, point.is_accuracy);
const compared = (group) => group.filter((point) => point.outlay !== null);

function evenSample(items, size) {
  if (items.length <= size) return items;
  return Array.from({ length: size }, (_, index) => items[Math.floor((index * items.length) / size)]);
}

function frontierOption(points, bestBuys) {
  const [first] = points;
  const [least, most] = [-1, 1].map((sign) => highest(points, (point) => sign * point.outlay).outlay);
  const unit = isByCost(first) ? { name: "dollars", size: 1 } : timeUnit(most);
  const isLog = least > 0 && most / least > SPREAD_FOR_LOG_AXIS;
  const place = (point) => [point.outlay / unit.size, point.best_value];
  const hollow = { color: colour("card") };
  const dots = (shown, colourName, symbolSize) => ({
    type: "scatter",
    symbolSize,
    color: colour(colourName),
    itemStyle: { opacity: 1, borderColor: colour(colourName), borderWidth: 1.6 },
    data: shown.map((point) => ({ value: place(point), itemStyle: restsOnEstimate(point) ? hollow : {} })),
    tooltip: {
      formatter: ({ dataIndex }) => {
        const point = shown[dataIndex];
        return tooltipContent(point.run.name, [
          [point.metric, bestOf(point)],
          ["Took", outlayOf(point)],
        ]);
      },
    },
  });
  return {
    xAxis: valueAxis(isByCost(first) ? dollarTick : tick, {
      type: isLog ? "log" : "value",
      scale: true,
      name: `${sentence(unit.name)} to the best value${isLog ? " (log scale)" : ""}`,
    }),
    yAxis: valueAxis(first.is_accuracy ? percentTick : tick, { scale: true }),
    series: [
      {
        type: "line",
        z: 1,
        step: "end",
        silent: true,
        symbol: "none",
        color: colour("accent-soft"),
        data: bestBuys.map(place),
      },
      dots(
        evenSample(
          points.filter((point) => !point.is_on_frontier),
          MOST_BEATEN_RUNS,
        ),
        "faint",
        7,
      ),
      dots(bestBuys, "accent", 11),
    ],
  };
}

function bestBuyTable(bestBuys) {
  const cells = (tag, name, ...figures) =>
    element(
      "tr",
      {},
      element(tag, {}, name),
      figures.map((figure) => element(`${tag}.number`, {}, figure)),
    );
  const rows = bestBuys
    .slice(0, MOST_BEST_BUYS)
    .map((point) => cells("td", runLink(point.run, 34), bestOf(point), outlayOf(point)));
  const titles = cells("th", "On the frontier", "Best", isByCost(bestBuys[0]) ? "Cost" : "Time");
  return element("div.scroller", {}, element("table", {}, element("thead", {}, titles), element("tbody", {}, rows)));
}

function drawFrontier(group) {
  const host = byId("frontier-chart");
  byId("best-buys").hidden = !group;
  if (!group)
    return drawNothing(host, "A frontier needs runs with a validation or test metric and a clock. No run has both.");
  const points = compared(group);
  const [first] = points;
  const bestBuys = points.filter((point) => point.is_on_frontier).sort((a, b) => a.outlay - b.outlay);
  const beaten = points.length - bestBuys.length;
  const absent = group.length - points.length;
  drawChart(host, `Best ${first.metric} against ${first.basis}`, () => frontierOption(points, bestBuys));
  const toCurves = element(
    "button.plain.note",
    { onclick: () => showCurvesOf(bestBuys.map(({ run }) => run)) },
    "Show their curves ›",
  );
  byId("best-buys").replaceChildren(bestBuyTable(bestBuys), toCurves);
  byId("frontier-note").textContent = joined(
    [
      `${first.higher_is_better ? "Higher" : "Lower"} is better.`,
      points.length === 1 ? "This run has none to be compared with." : "No run beats a blue one for less.",
      !isByCost(first) && "Too few of these runs have a price, so time stands in for cost.",
      absent > 0 && `Not drawn: ${counted(absent, "run")} with no ${first.basis} to the best value.`,
      beaten > MOST_BEATEN_RUNS &&
        `Of the ${whole(beaten)} runs behind the frontier, ${whole(MOST_BEATEN_RUNS)} are drawn.`,
      points.some(restsOnEstimate) && "Hollow points and ≈ mark an estimated price.",
      bestBuys.length > MOST_BEST_BUYS && `The list has the first ${MOST_BEST_BUYS} of ${bestBuys.length}.`,
    ],
    " ",
  );
}

function showFrontier() {
  const comparable = (point) =>
    JSON.stringify([point.run.experiment, point.run.dataset, point.metric, point.higher_is_better]);
  const weight = (group) => compared(group).length + (group.some((point) => point.is_main) ? 0.5 : 0);
  const groups = groupsOf(rowsWithRuns("frontier"), comparable)
    .filter((group) => group.some((point) => point.is_on_frontier))
    .sort((a, b) => weight(b) - weight(a));
  const title = (group) =>
    `${joined([...new Set([group[0].run.experiment, group[0].run.dataset, group[0].metric])])} (${counted(compared(group).length, "run")})`;
  offer(byId("frontier-group"), groups, title, drawFrontier);
}
