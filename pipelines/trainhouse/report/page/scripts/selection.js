// The runs chosen for the curves. A run keeps its colour for as long as it is chosen.
"use strict";

const COLOUR_COUNT = 8;
const CHOSEN_AT_START = 6;

const selection = {
  slots: new Map(),
  listeners: [],

  runs() {
    return [...this.slots.keys()];
  },
  has(run) {
    return this.slots.has(run);
  },
  colourName(run) {
    return `series-${this.slots.get(run)}`;
  },
  /** When all colours are taken, the run chosen first makes way. */
  toggle(run) {
    if (!this.slots.delete(run)) {
      if (this.slots.size === COLOUR_COUNT) this.slots.delete(this.runs()[0]);
      const taken = new Set(this.slots.values());
      this.slots.set(
        run,
        [...Array(COLOUR_COUNT).keys()].find((slot) => !taken.has(slot)),
      );
    }
    this.announce();
  },
  replace(chosen) {
    this.slots = new Map(chosen.slice(0, COLOUR_COUNT).map((run, slot) => [run, slot]));
    this.announce();
  },
  announce() {
    for (const listener of this.listeners) listener();
  },
};

/** All runs if they are few, else the first of the largest comparable group. A diverged run would dwarf the rest. */
function runsToStartWith() {
  const diverged = new Set(findings.filter(({ kind }) => kind === "diverged").map(({ run }) => run));
  const drawable = runs.slice(0, totals.preferred_runs || undefined).filter((run) => curvesByRun.has(run));
  const healthy = drawable.filter((run) => !diverged.has(run));
  const candidates = healthy.length ? healthy : drawable;
  if (candidates.length <= CHOSEN_AT_START) return candidates;
  const groups = groupsOf(candidates, (run) => JSON.stringify([run.experiment, run.dataset, run.metric]));
  return highest(groups, (group) => (group[0].metric ? group.length : 0)).slice(0, CHOSEN_AT_START);
}

function showCurvesOf(chosen) {
  selection.replace(chosen);
  goTo("curves");
}
