// The list of exercises, with how far the learner has come.

import { button, byId, el, fill, icon, paragraph, soft } from "./dom.ts";
import type { CourseItem, Overview } from "./types.ts";

export const PLAYGROUND = ".playground";

export function linkTo(name: string): string {
  return `#/${encodeURIComponent(name)}`;
}

/** What the list's buttons do for the exercises that a model makes. */
export interface MadeActions {
  make(): void;
  remove(item: CourseItem): void;
  showRemoved(overview: Overview): void;
}

/** Redraws the list, and keeps the keyboard's focus where it was. */
export function showCourse(overview: Overview, current: string, made: MadeActions): void {
  const { exercises } = overview;
  const nav = byId("course");
  const solved = exercises.filter((item) => item.standing === "solved").length;
  const score = `${solved} of ${exercises.length} solved`;
  const arrow = el("span", { class: "icon soft", "aria-hidden": "true" }, "›");
  const focused = [...nav.querySelectorAll("a, button")].findIndex((one) => one === document.activeElement);
  const hasRemoved = overview.made.some((one) => one.is_removed);
  const exerciseRow = (item: CourseItem) => {
    const element = row(item, standingIcon(item), current);
    if (overview.made.some((one) => one.name === item.name)) {
      const remove = button("×", () => made.remove(item), "quiet");
      remove.title = `Remove ${item.title}`;
      remove.setAttribute("aria-label", remove.title);
      element.classList.add("made");
      element.append(remove);
    }
    return element;
  };
  fill(
    nav,
    paragraph(el("strong", {}, overview.title)),
    soft(score),
    el("progress", { value: String(solved), max: String(exercises.length), "aria-label": score }),
    ...list("On your own", [row({ name: PLAYGROUND, title: "Playground" }, arrow, current)]),
    overview.model && !overview.viewer && button("Make me an exercise", () => made.make(), "quiet"),
    hasRemoved && button("Removed exercises", () => made.showRemoved(overview), "quiet"),
    ...[...new Set(exercises.map((item) => item.unit))].flatMap((unit) =>
      list(
        unit,
        exercises.filter((item) => item.unit === unit).map(exerciseRow),
      )
    ),
  );
  nav.querySelectorAll<HTMLElement>("a, button")[focused]?.focus({ preventScroll: true });
}

function list(unit: string, rows: HTMLElement[]): HTMLElement[] {
  return [
    el("div", { class: "unit", "aria-hidden": "true" }, unit),
    el("ul", { "aria-label": unit }, ...rows),
  ];
}

function standingIcon(item: CourseItem): HTMLElement {
  if (item.standing === "solved") return icon("✓", "Solved:", "good");
  return item.standing === "started" ? icon("◐", "Started:", "soft") : icon("○", "Not started:", "soft");
}

function row(item: { name: string; title: string }, sign: HTMLElement, current: string): HTMLElement {
  const link = el("a", { href: linkTo(item.name) }, sign, item.title);
  if (item.name === current) link.setAttribute("aria-current", "page");
  return el("li", {}, link);
}

/** The next unsolved exercise after `name`, wrapping round to the start of the course. */
export function nextAfter({ exercises }: Overview, name: string): CourseItem | undefined {
  const at = exercises.findIndex((item) => item.name === name);
  const inTurn = [...exercises.slice(at + 1), ...exercises.slice(0, Math.max(at, 0))];
  return inTurn.find((item) => item.standing !== "solved");
}
