// Small functions for building elements. Text is only ever added as text: the page may not parse HTML.

/** What an element can be given. False, null and undefined are skipped, so `condition && child` works. */
export type Child = Node | string | false | null | undefined;

/** Creates an element. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  add(element, ...children);
  return element;
}

/** Appends the children. */
export function add(parent: Element, ...children: Child[]): void {
  for (const child of children) if (child) parent.append(child);
}

/** Replaces all that is in `parent` with the children. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  add(parent, ...children);
}

export function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

export function button(label: string, action: () => unknown, style = ""): HTMLButtonElement {
  const element = el("button", { type: "button", class: style }, label);
  onPress(element, action);
  return element;
}

/** Calls `action` on a click, unless `enable` has turned the element off. */
export function onPress(element: HTMLElement, action: () => unknown): void {
  element.addEventListener("click", () => element.getAttribute("aria-disabled") === "true" || action());
}

/** Turns a button on or off. Unlike `disabled`, this lets it keep the keyboard's focus. */
export function enable(element: HTMLElement, isEnabled: boolean): void {
  element.setAttribute("aria-disabled", String(!isEnabled));
}

/** A form with one text box and a button. */
export function lineForm(label: string, action: string, maxLength: number, send: (words: string) => unknown) {
  const input = el("input", {
    type: "text",
    maxlength: String(maxLength),
    "aria-label": label,
    placeholder: label,
  });
  const submit = el("button", {}, action);
  const form = el("form", { class: "row", autocomplete: "off" }, input, submit);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim() && submit.getAttribute("aria-disabled") !== "true") send(input.value.trim());
  });
  return { form, input, submit };
}

/** A sentence of feedback, in which backticks mark code. */
export function prose(words: string): Child[] {
  return words.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", {}, part) : part));
}

export function paragraph(...children: Child[]): HTMLElement {
  return el("p", {}, ...children);
}

/** A paragraph in muted text. */
export function soft(...children: Child[]): HTMLElement {
  return el("p", { class: "soft" }, ...children);
}

/** Text whose columns stay in line. While it is wide enough to scroll, the keyboard can reach it. */
export function textBlock(...children: Child[]): HTMLElement {
  const block = el("pre", { class: "columns", tabindex: "0" }, ...children);
  new ResizeObserver(() => (block.tabIndex = block.scrollWidth > block.clientWidth ? 0 : -1)).observe(block);
  return block;
}

export function table(attributes: Record<string, string>, rows: HTMLElement[]): HTMLElement {
  return el("table", attributes, el("tbody", {}, ...rows));
}

/** A row with a heading, and a cell for each of the other children. */
export function tableRow(heading: Child, ...cells: Child[]): HTMLElement {
  return el("tr", {}, el("th", { scope: "row" }, heading), ...cells.map((cell) => el("td", {}, cell)));
}

/** A warning in a box. */
export function notice(words: string): HTMLElement {
  return el("p", { class: "notice" }, ...prose(words));
}

/** A symbol such as ✓, with its meaning for a screen reader. */
export function icon(sign: string, meaning: string, style = ""): HTMLElement {
  return el("span", { class: `icon ${style}`, role: "img", "aria-label": meaning }, sign);
}

/** Has a screen reader speak these words. */
export function announce(words: string): void {
  fill(byId("announcer"), paragraph(words.replaceAll("`", "")));
}

/** Shows a message at the top of the page, or with null clears it. */
export function showBanner(words: string | null): void {
  fill(byId("banner"), words && notice(words));
}

/** A number with its noun, such as "1 test" or "3 tests". */
export function count(number: number, thing: string): string {
  return `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Sets an element's text. The same text is left alone, so that it stays selected and is not spoken again. */
export function setText(element: Element, words: string): void {
  if (element.textContent !== words) element.textContent = words;
}
