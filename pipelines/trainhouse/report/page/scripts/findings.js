// Findings, the gravest first. Each opens to its advice and its source line.
"use strict";

const FINDINGS_PER_PAGE = 6;

function sourceOf({ path, line, quote, why_no_quote: whyNoQuote }) {
  if (path === null) return null;
  const place = element("code", {}, joined([path, line], ":"));
  return element("div.source", {}, place, quote === null ? small(whyNoQuote) : element("pre", {}, quote));
}

function findingItem(finding) {
  const { run } = finding;
  const runName = run && element("small.name", { title: run.name }, shortened(run.name, 34));
  const title = element("span", {}, element("b", {}, sentence(finding.kind)), runName);
  const summary = element("summary", {}, badge(finding.severity), title, element("span", {}, finding.message));
  const curves = curvesByRun.has(run) && element("button", { onclick: () => showCurvesOf([run]) }, "Show its curves");
  return element(
    "details.finding",
    {},
    summary,
    element("div", {}, element("p", {}, finding.advice), sourceOf(finding), curves),
  );
}

function showFindings() {
  const nothing = "Nothing was found: no divergence, spike, slowdown or wrong figure that these logs can show.";
  const list = pager(byId("finding-pager"), FINDINGS_PER_PAGE, "finding", (page) =>
    byId("finding-list").replaceChildren(...(page.length ? page.map(findingItem) : [emptyMessage(nothing)])),
  );
  const kinds = findings.length ? [findings, ...groupsOf(findings, (finding) => finding.kind)] : [];
  const title = (group) => `${group === findings ? "All kinds" : sentence(group[0].kind)} (${whole(group.length)})`;
  byId("finding-pager").hidden = findings.length <= FINDINGS_PER_PAGE;
  offer(byId("finding-kind"), kinds, title, (group) => list(group ?? []));
}
