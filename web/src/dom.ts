// Elements are built, and text is only ever appended as text. The page's policy forbids parsing HTML.

export type Child = Node | string | false | null | undefined;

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

export function add(parent: Element, ...children: Child[]): void {
  for (const child of children) if (child) parent.append(child);
}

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

export function onPress(element: HTMLElement, action: () => unknown): void {
  element.addEventListener("click", () => element.getAttribute("aria-disabled") === "true" || action());
}

/** Unlike `disabled`, this lets a button keep the keyboard's focus. */
export function enable(element: HTMLElement, isEnabled: boolean): void {
  element.setAttribute("aria-disabled", String(!isEnabled));
}

/** One line to type, with its label and button. */
export function lineForm(label: string, action: string, longest: number, send: (words: string) => unknown) {
  const input = el("input", {
    type: "text",
    maxlength: String(longest),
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

export function notice(words: string): HTMLElement {
  return el("p", { class: "notice" }, ...prose(words));
}

/** A sign for the eye, with its meaning for a screen reader. */
export function mark(sign: string, meaning: string, style = ""): HTMLElement {
  return el("span", { class: `mark ${style}`, role: "img", "aria-label": meaning }, sign);
}

export function announce(words: string): void {
  fill(byId("announcer"), el("p", {}, words.replaceAll("`", "")));
}

export function showBanner(words: string | null): void {
  fill(byId("banner"), words && notice(words));
}

export function count(number: number, thing: string): string {
  return `${number} ${thing}${number === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
