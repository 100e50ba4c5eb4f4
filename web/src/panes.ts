// The page's panes: the dividers that resize them, and the list of exercises that folds away.

import { byId, onPress } from "./dom.ts";
import * as storage from "./storage.ts";

const KEY_STEP_PX = 24;
/** Where the list has room to stay beside the task. Elsewhere it closes when a lesson is chosen. */
const roomForList = matchMedia("(min-width: 78rem) and (min-height: 30rem)");

export function setUpPanes(): void {
  for (const divider of document.querySelectorAll<HTMLElement>(".divider")) makeDraggable(divider);
  const list = byId("course");
  onPress(byId("menu"), () => {
    const opens = !list.classList.contains("open");
    if (roomForList.matches) storage.write("list", opens ? "open" : "folded");
    showList(opens);
    if (opens) list.querySelector("a[aria-current]")?.scrollIntoView({ block: "nearest" });
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || roomForList.matches || document.querySelector("dialog[open]")) return;
    if (list.contains(document.activeElement)) byId("menu").focus();
    showList(false);
  });
  roomForList.addEventListener("change", resetList);
  resetList();
}

/** Folds the list, unless it has room and the learner has not folded it. */
export function resetList(): void {
  showList(roomForList.matches && storage.read("list") !== "folded");
}

function showList(isOpen: boolean): void {
  byId("course").classList.toggle("open", isOpen);
  byId("menu").setAttribute("aria-expanded", String(isOpen));
}

/**
 * Lets a divider resize the pane that it controls. The size goes into the CSS variable `--ID-size`, as a share
 * of the window. The style sheet has its default, and the limits that keep every pane in view.
 */
function makeDraggable(divider: HTMLElement): void {
  const pane = byId(divider.getAttribute("aria-controls") ?? "");
  const isWidth = divider.getAttribute("aria-orientation") === "vertical";
  const [variable, key] = [`--${pane.id}-size`, `size:${pane.id}`];
  const { style } = document.documentElement;
  const whole = () => (isWidth ? innerWidth : innerHeight);
  const size = () => pane.getBoundingClientRect()[isWidth ? "width" : "height"];
  const percent = (pixels: number) => (100 * pixels) / whole();
  const apply = (share: number) => style.setProperty(variable, `${share}${isWidth ? "vw" : "dvh"}`);
  const position = (event: PointerEvent) => (isWidth ? event.clientX : event.clientY);

  function resize(pixels: number): void {
    apply(percent(Math.max(pixels, 0)));
    const allowed = percent(size());
    apply(allowed);
    storage.write(key, String(allowed));
  }

  function reset(): void {
    style.removeProperty(variable);
    storage.remove(key);
  }

  let offset = 0;
  divider.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    offset = size() - position(event);
    divider.setPointerCapture(event.pointerId);
  });
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resize(position(event) + offset);
  });
  divider.addEventListener("dblclick", reset);
  divider.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [less, more] = isWidth ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
    const to =
      { [less]: size() - KEY_STEP_PX, [more]: size() + KEY_STEP_PX, Home: 0, End: whole() }[event.key];
    if (to !== undefined) resize(to);
    else if (event.key === "Enter") reset();
    else return;
    event.preventDefault();
  });
  divider.title = "Drag to resize. Double-click to reset.";
  new ResizeObserver(() => divider.setAttribute("aria-valuenow", percent(size()).toFixed())).observe(pane);
  const stored = Number(storage.read(key));
  if (stored > 0 && stored <= 100) apply(stored);
}
