// Draws one step's frames and objects as boxes in columns, with an arrow for each reference.
//
// An arrow leads either to the next column or to a box in its own, so none has to cross a box. To a screen
// reader the boxes are tables and lists, in which a reference is the name of its object.

import { type Child, count, el, fill, soft } from "./dom.ts";
import { isFrame, type Moment, type Slot } from "./timeline.ts";
import type { Box } from "./types.ts";

const COLUMN_WIDTH = 175;
const LANE_WIDTH = 7;
const MAX_LANES = 5;

/** A reference: the dot that it starts from, and the boxes at its two ends. */
interface Arrow {
  dot: HTMLElement;
  from: Box;
  to: Box;
  isChanged: boolean;
}

export class Diagram {
  readonly element = el("div", { class: "diagram", role: "group", "aria-label": "Frames and objects" });
  private readonly canvas = el("div", { class: "canvas" });
  private moment: Moment | null = null;
  private arrows: Arrow[] = [];
  private readonly drawn = new Map<Box, HTMLElement>();

  constructor() {
    this.element.append(this.canvas);
    let width = 0;
    new ResizeObserver(() => {
      if (width === this.element.clientWidth) return;
      width = this.element.clientWidth;
      requestAnimationFrame(() => this.moment && this.show(this.moment));
    }).observe(this.element);
  }

  show(moment: Moment): void {
    this.moment = moment;
    this.arrows = [];
    this.drawn.clear();
    const last = Math.max(Math.floor(this.element.clientWidth / COLUMN_WIDTH) - 1, 1);
    const places = columnsOf(moment, last);
    const frames: Child[] = moment.frames.map((frame, at) => this.frame(moment, frame, at));
    const { skipped } = moment.step;
    if (skipped) frames.splice(-9, 0, soft(`${count(skipped, "more call")} in between`));
    const columns = [el("div", { class: "column", role: "group", "aria-label": "Variables" }, ...frames)];
    for (let column = 1; column <= last; column++) {
      const objects = moment.objects.filter((box) => places.get(box) === column);
      if (objects.length) {
        columns.push(el("div", { class: "column" }, ...objects.map((box) => this.box(moment, box))));
      }
    }
    fill(this.canvas, ...columns);
    this.canvas.classList.toggle(
      "has-lanes",
      this.arrows.some(({ from, to }) => places.get(from) === places.get(to)),
    );
    this.lineUp(columns);
    this.canvas.append(this.drawArrows());
    this.element.tabIndex = this.element.scrollWidth > this.element.clientWidth ? 0 : -1;
  }

  private frame(moment: Moment, frame: Box, at: number): HTMLElement {
    const isRunning = at === moment.frames.length - 1;
    const line = moment.step.lines[at];
    const element = this.box(moment, frame, !isRunning && line ? `waits at line ${line}` : "");
    element.classList.add("frame");
    element.classList.toggle("running", isRunning);
    return element;
  }

  private box(moment: Moment, box: Box, remark = ""): HTMLElement {
    const title = moment.timeline.titleOf(box);
    const slots = moment.slotsOf(box);
    const names = isFrame(box) ? [] : moment.namesOf(box);
    const isInRow = ["sequence", "set"].includes(box.kind) && !moment.targetsOf(box).length;
    const nothing = isFrame(box) ? "no variables" : box.kind === "fields" ? box.note : "empty";
    const element = el(
      "div",
      { class: "box", role: "group", "aria-label": title },
      el(
        "div",
        { class: "title" },
        el("span", { "aria-hidden": "true" }, title),
        remark && el("small", {}, ` ${remark}`),
      ),
      names.length > 0 && el("span", { class: "unseen" }, `Named ${names.join(" and ")}.`),
      slots.length ? isInRow ? cells(slots) : this.rows(moment, box, slots) : nothing && el("p", {}, nothing),
      box.more > 0 && el("p", {}, `and ${box.more.toLocaleString("en")} more`),
    );
    this.drawn.set(box, element);
    return element;
  }

  private rows(moment: Moment, box: Box, slots: Slot[]): HTMLElement {
    const rows = slots.map((slot) => {
      const to = moment.target(slot.value);
      const dot = to && el("span", { class: "dot" });
      if (to && dot) this.arrows.push({ dot, from: box, to, isChanged: slot.isChanged });
      const value = to
        ? [el("span", { class: "unseen" }, `${to.name} `), el("small", {}, moment.timeline.tagOf(to)), dot]
        : [String(slot.value)];
      return el(
        "tr",
        { class: slot.isChanged ? "changed" : "" },
        box.kind !== "set" && el("th", { scope: "row" }, slot.label),
        el("td", { class: to ? "reference" : "" }, ...value, changeNote(slot)),
      );
    });
    return el("table", {}, el("tbody", {}, ...rows));
  }

  /** Moves each object down to the first arrow that reaches it from the left, which is then straight. */
  private lineUp(columns: HTMLElement[]): void {
    for (const element of columns.slice(1).flatMap((column) => [...column.children] as HTMLElement[])) {
      const first = this.arrows.find(({ to }) => this.drawn.get(to) === element);
      if (!first || element.parentElement!.contains(first.dot)) continue;
      const below = first.dot.getBoundingClientRect().top - element.getBoundingClientRect().top - 6.5;
      element.style.marginTop = `${Math.max(below, 0)}px`;
    }
  }

  /** Measures the boxes where the browser has put them, and joins them. */
  private drawArrows(): SVGElement {
    const origin = this.canvas.getBoundingClientRect();
    const measure = (element: Element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    };
    const routes = this.arrows.flatMap((arrow) => {
      const [from, to] = [this.drawn.get(arrow.from)!, this.drawn.get(arrow.to)];
      if (!to) return [];
      const dot = measure(arrow.dot);
      const start = { x: dot.x + dot.width / 2, y: dot.y + dot.height / 2 };
      const [column, isAlongside] = [from.parentElement!, from.parentElement === to.parentElement];
      return [{ ...arrow, start, column, isAlongside, edge: measure(column).right, end: measure(to) }];
    });

    // Arrows within a column run down its right side. Those to one box share a lane, and short ones lie inside.
    const lanes = new Map<Box, { column: Element; top: number; bottom: number; lane: number }>();
    for (const { to, start, end, column } of routes.filter((route) => route.isAlongside)) {
      const { top, bottom } = lanes.get(to) ?? { top: end.top, bottom: end.top + 12 };
      lanes.set(to, { column, top: Math.min(top, start.y), bottom: Math.max(bottom, start.y), lane: -1 });
    }
    const spans = [...lanes.values()].sort((one, other) => one.bottom - one.top - (other.bottom - other.top));
    for (const span of spans) {
      const beside = spans.filter((one) =>
        one.column === span.column && one.top <= span.bottom && span.top <= one.bottom
      );
      span.lane = [...spans.keys()].find((lane) => beside.every((one) => one.lane !== lane))!;
    }
    const step = LANE_WIDTH * Math.min(1, MAX_LANES / Math.max(...spans.map(({ lane }) => lane + 1), 1));

    const svg = svgElement("svg", { "aria-hidden": "true" });
    for (const { to, start, end, edge, isAlongside, isChanged, column } of routes) {
      const y = end.top + 10;
      let path;
      if (isAlongside) {
        const x = edge + 11 + step * lanes.get(to)!.lane;
        const bend = 5 * Math.sign(y - start.y);
        path = `H${x - 5} q5,0 5,${bend} V${y - bend} q0,${bend} -5,${bend} H${
          end.right + 1
        } m6,-4 l-6,4 l6,4`;
      } else {
        const gap = measure(column.nextElementSibling!).left - edge;
        const tip = end.left - 1;
        path = `H${edge} C${edge + gap * 0.6},${start.y} ${edge + gap * 0.2},${y} ${
          tip - 6
        },${y} H${tip} m-6,-4 l6,4 l-6,4`;
      }
      svg.append(svgElement("path", { d: `M${start.x},${start.y} ${path}`, class: isChanged ? "new" : "" }));
    }
    return svg;
  }
}

/** The column of each object: one to the right of what holds it, as far as `last`, and never to the left. */
function columnsOf(moment: Moment, last: number): Map<Box, number> {
  const places = new Map(moment.objects.map((box) => [box, last]));
  const links = [...moment.frames, ...moment.objects].flatMap((from) =>
    moment.targetsOf(from).filter((to) => places.has(to)).map((to) => [from, to] as const)
  );
  for (let hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (const [from, to] of links) {
      const [left, right] = [places.get(from) ?? 0, places.get(to)!];
      if (right > left + 1) places.set(to, left + 1);
      else if (left > right) places.set(from, right);
      else continue;
      hasMoved = true;
    }
  }
  return places;
}

/** The items of a list, tuple or set that holds no object, side by side. */
function cells(slots: Slot[]): HTMLElement {
  const items = slots.map((slot) =>
    el(
      "li",
      { class: slot.isChanged ? "changed" : "" },
      slot.label && el("small", {}, slot.label, el("span", { class: "unseen" }, ": ")),
      String(slot.value),
      changeNote(slot),
    )
  );
  return el("ul", {}, ...items);
}

function changeNote(slot: Slot): Child {
  return slot.isChanged && el("span", { class: "unseen" }, ", changed");
}

function svgElement(tag: string, attributes: Record<string, string>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
