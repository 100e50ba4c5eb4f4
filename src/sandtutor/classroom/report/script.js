// @ts-check
// Sorts and filters the report's list of learners, and follows links into it.
//
// The URL's fragment holds either a learner's id or a filter, such as #part=2&band=7, so that links and Back
// work. overview.py describes the tags that a filter looks for.

const PAGE_ROWS = 300; // A browser takes a second to lay out 2,000.

// This runs while the page still loads, and hides the list so that it is not laid out again and again.
document.documentElement.classList.add("has-script", "is-loading");
if (document.readyState !== "complete") {
  await new Promise((resolve) => addEventListener("load", resolve));
}

/**
 * The first element that matches a selector, which must be of this class.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) {
    throw new Error(`The report has no ${selector}.`);
  }
  return element;
}

/** Text for searching, without capitals or accents. @param {string} words */
function folded(words) {
  return words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

const form = find("#filters", HTMLFormElement);
const list = find("#list", HTMLElement);
const title = find("#learners h2", HTMLElement);
const fields = {
  name: find("[name=name]", HTMLInputElement, form),
  part: find("[name=part]", HTMLSelectElement, form),
  status: find("[name=status]", HTMLSelectElement, form),
  band: find("[name=band]", HTMLSelectElement, form),
  group: find("[name=group]", HTMLSelectElement, form),
};
const sortButtons = [
  ...find("#headings", HTMLElement).querySelectorAll("button"),
];
let learners = [...list.querySelectorAll("details")].map((element) => ({
  element,
  anchor: find("div", HTMLElement, element).id,
  summary: find("summary", HTMLElement, element),
  words: folded(`${element.dataset.name} ${element.dataset.id}`),
  tags: new Set(element.dataset.tags?.split(" ")),
}));
// Without its id, the browser does not also scroll to a row, and take the focus from it.
for (const { element } of learners) find("div", HTMLElement, element).removeAttribute("id");
const collator = new Intl.Collator(undefined, { numeric: true });
let matching = learners, firstRow = 0, pageRows = PAGE_ROWS;

/** Put the page of matching learners that has this row into the list. @param {number} row */
function showPage(row) {
  firstRow = row - row % pageRows;
  const shown = matching.slice(firstRow, firstRow + pageRows), end = firstRow + shown.length;
  list.replaceChildren();
  for (const { element } of shown) list.append(element);
  find("#pages", HTMLElement).hidden = shown.length === matching.length;
  find("#pages span", HTMLElement).textContent = `Rows ${firstRow + 1} to ${end} of ${matching.length}`;
  find("#previous", HTMLButtonElement).disabled = !firstRow;
  find("#next", HTMLButtonElement).disabled = end === matching.length;
}

/** Show only the learners who match the form. */
function filter() {
  const inPart = [fields.status.value, fields.band.value].filter(Boolean);
  const wanted = [...inPart.map((tag) => `${fields.part.value}:${tag}`), fields.group.value].filter(Boolean);
  const searched = folded(fields.name.value).split(/\s+/);
  matching = learners.filter(({ words, tags }) =>
    wanted.every((tag) => tags.has(tag)) && searched.every((word) => words.includes(word))
  );
  showPage(0);
  const menus = [
    ...(inPart.length && fields.part.length > 1 ? [fields.part] : []),
    fields.status,
    fields.band,
  ];
  const chosen = [...menus, fields.group].filter((menu) => menu.value).map((
    menu,
  ) => menu.selectedOptions[0]?.text);
  const about = [fields.name.value.trim(), ...chosen].filter(Boolean).join(
    " · ",
  );
  find("#count", HTMLElement).textContent = `${matching.length} of ${learners.length} learners${
    about && `: ${about}`
  }.`;
}

/** Set the form from a fragment, and filter. An unknown value counts as none. @param {string} fragment */
function setFilter(fragment) {
  const values = new URLSearchParams(fragment);
  for (const [key, field] of Object.entries(fields)) {
    field.value = values.get(key) ?? "";
    if (field instanceof HTMLSelectElement && field.selectedIndex < 0) {
      field.selectedIndex = 0;
    }
  }
  filter();
}

/** Filter after a change in the form, and keep the filter in the URL. */
function onChange() {
  filter();
  const chosen = Object.entries(fields).filter(([, field]) => field.value);
  history.replaceState(
    "seen",
    "",
    `#${new URLSearchParams(chosen.map(([key, { value }]) => [key, value]))}`,
  );
  history.scrollRestoration = "auto";
}

/**
 * Sort by a button's column, or the other way round if that is the order already. Empty values come last.
 * @param {HTMLButtonElement} button
 */
function sortBy(button) {
  const key = button.value,
    sign = button.dataset.order === "ascending" ? -1 : 1;
  const keyed = learners.map((learner) => {
    const { element, summary } = learner;
    const cell = summary.querySelector(
      key === "status" ? ".status" : `[data-key="${key}"]`,
    );
    const words = element.dataset[key] ?? cell?.getAttribute("data-sort") ??
      cell?.textContent ?? "";
    return { learner, words };
  });
  const isText = ["name", "id", "status"].includes(key);
  keyed.sort(({ words: a }, { words: b }) =>
    Number(!a) - Number(!b) ||
    sign * (isText ? collator.compare(a, b) : Number(a) - Number(b))
  );
  learners = keyed.map(({ learner }) => learner);
  filter();
  for (const other of sortButtons) delete other.dataset.order;
  button.dataset.order = sign > 0 ? "ascending" : "descending";
  find("#order", HTMLElement).textContent = `Sorted by ${button.textContent}, ${button.dataset.order}.`;
}

/** The learner that the URL's fragment names, if any. */
function linkedLearner() {
  const anchor = new URLSearchParams(location.hash.slice(1)).keys().next().value; // This decodes any fragment.
  return learners.find((learner) => learner.anchor === anchor);
}

function goToList() {
  title.focus({ preventScroll: true });
  title.scrollIntoView();
}

/** Show what the URL's fragment asks for. @param {boolean} isNew False on coming back to it. */
function follow(isNew) {
  const fragment = location.hash.slice(1), learner = linkedLearner();
  history.replaceState("seen", "");
  history.scrollRestoration = learner ? "manual" : "auto"; // A row's place changes with the filter and the order.
  if (learner) {
    if (!matching.includes(learner)) setFilter("");
    if (!learner.element.isConnected) showPage(matching.indexOf(learner));
    learner.element.open = true;
    learner.summary.focus({ preventScroll: true });
    learner.element.scrollIntoView();
  } else if (fragment.includes("=") || !fragment) {
    setFilter(fragment);
    if (fragment && isNew) goToList();
  }
}

function showAllRows() {
  pageRows = learners.length || 1;
  showPage(0);
}

form.addEventListener("input", onChange);
form.addEventListener("submit", (event) => event.preventDefault());
find("#clear", HTMLElement).addEventListener("click", () => {
  form.reset();
  onChange();
});
for (const button of sortButtons) {
  button.disabled = false;
  button.addEventListener("click", () => sortBy(button));
}
addEventListener("hashchange", () => follow(!history.state));
// A link to the fragment that the URL has already causes no hashchange.
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (
    link && link.hash === location.hash &&
    (link.hash.includes("=") || linkedLearner())
  ) {
    event.preventDefault();
    follow(true);
  }
});
for (const [id, step] of Object.entries({ previous: -PAGE_ROWS, next: PAGE_ROWS })) {
  find(`#${id}`, HTMLElement).addEventListener("click", () => {
    showPage(firstRow + step);
    goToList();
  });
}
find("#all-rows", HTMLElement).addEventListener("click", () => {
  showAllRows();
  goToList();
});
// On paper, nobody can open a group or turn to the next rows.
addEventListener("beforeprint", () => {
  for (const group of document.querySelectorAll(".group")) group.setAttribute("open", "");
  showAllRows();
});
form.hidden = false;
filter();
document.documentElement.classList.remove("is-loading");
follow(!history.state);
