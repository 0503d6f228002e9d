// Building blocks. Text always goes in as text nodes, so nothing from a log is ever parsed as HTML.
"use strict";

const byId = (id) => document.getElementById(id);

/** `element("p.note", {title: "…"}, child, …)`. Children that are null or false are skipped. */
function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const badge = (word) => element(`span.badge.${word}`, {}, word);
const emptyMessage = (text) => element("p.empty", {}, text);
const small = (text) => (text ? element("small", { title: text }, text) : null);

function swatch(colourName) {
  const node = element("span.swatch");
  node.style.background = `var(--${colourName})`;
  return node;
}

const colourKey = (entries) =>
  element(
    "div.key",
    {},
    entries.map(({ title, colour }) => element("span", {}, swatch(colour), title)),
  );

/** Radio buttons, so that arrow keys move between them. `choices` maps each value to its title. */
function choiceSwitch(label, choices, chosen, onChoose) {
  const options = Object.entries(choices).map(([value, title]) => {
    const radio = { type: "radio", name: label, value, checked: value === chosen, onchange: () => onChoose(value) };
    return element("label", {}, element("input", radio), title);
  });
  return element("fieldset.switch", { ariaLabel: label }, options);
}

/** Fill a `select` with items, and show the first at once. */
function offer(select, items, title, show) {
  select.replaceChildren(...items.map((item) => element("option", {}, title(item))));
  select.hidden = items.length === 0;
  select.onchange = () => show(items[select.selectedIndex]);
  show(items[0]);
}

/** Returns a function that takes the items and draws their first page. */
function pager(host, pageSize, noun, drawPage) {
  let items = [];
  let start = 0;
  const status = element("span", { role: "status" });
  const previous = element("button", { onclick: () => turnTo(start - pageSize) }, "Previous");
  const next = element("button", { onclick: () => turnTo(start + pageSize) }, "Next");
  host.append(element("div.pager", {}, status, previous, next));

  function turnTo(first) {
    if (first < 0 || (first > 0 && first >= items.length)) return;
    start = first;
    const end = Math.min(start + pageSize, items.length);
    const fits = items.length <= pageSize;
    status.textContent = (fits ? "" : `${whole(start + 1)}–${whole(end)} of `) + counted(items.length, noun);
    previous.hidden = next.hidden = fits;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = end === items.length;
    drawPage(items.slice(start, end));
  }

  return (newItems) => {
    items = newItems;
    turnTo(0);
  };
}

function goTo(sectionId) {
  const section = Object.assign(byId(sectionId), { tabIndex: -1 });
  section.scrollIntoView();
  section.focus({ preventScroll: true, focusVisible: false });
}
