// All that the page knows of one run, in a dialog.
"use strict";

const PRICE_BASES = {
  billed: "as billed",
  config: "as set in the settings",
  log: "as stated in the log",
  instance_list_price: "the instance's list price",
  accelerator_estimate: "an estimate, the accelerator's median list price",
};

function runFacts(run) {
  const price = `${dollars(run.usd_per_hour, isEstimate(run))} an hour, ${PRICE_BASES[run.price_basis] ?? run.price_basis}`;
  return Object.entries({
    Status: run.status,
    Experiment: run.experiment,
    Owner: run.owner,
    Model: run.model,
    "Data set": run.dataset,
    Hardware: runHardware(run),
    Precision: run.precision,
    Started: run.started_at,
    Time: runTime(run),
    Price: run.usd_per_hour !== null && price,
    Cost: runCost(run),
    Best: run.metric && `${metricValue(run.best_value, run.is_accuracy)} ${run.metric}`,
    "Samples a second": number(run.samples_per_second),
    "Tokens a second": number(run.tokens_per_second),
    Log: run.path,
    Id: run.id,
  }).filter(([, value]) => value && value !== UNKNOWN);
}

function showRun(run) {
  const dialog = byId("run-details");
  const close = element("button", { onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(
    element("div.heading", {}, element("h2", { id: "run-title" }, run.name), close),
    element(
      "dl",
      {},
      runFacts(run).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
    ),
    ...findings
      .filter((found) => found.run === run)
      .map((found) => element("p", {}, badge(found.severity), " ", found.message)),
    element("p.note", {}, "For more, and why a figure is missing: ", element("code", {}, `trainhouse show ${run.id}`)),
  );
  dialog.showModal();
}

const runLink = (run, letters = 42) =>
  element("button.plain.name", { title: run.name, onclick: () => showRun(run) }, shortened(run.name, letters));
