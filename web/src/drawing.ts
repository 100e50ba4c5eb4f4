// Paints turtle drawings on canvases, from the data that the server has checked.

import { button, type Child, el, fill, notice } from "./dom.ts";
import type { Drawing, Failure, Stroke } from "./types.ts";

const PIXELS_PER_SECOND = 500; // The pen's speed, unless the drawing would then take too long.
const MAX_SECONDS = 3;
const MARK_LENGTH = 20; // A dot, a stamp or a text takes as long as a line of this length.
const MAX_SIDE = 900; // Of the picture, in CSS pixels.
const MAX_ZOOM = 2;
const [LINE_HEIGHT, DESCENT] = [1.2, 0.25]; // Of a font's size.

/** The drawing of one run. It is empty until `show` is called, which may be many times. */
export class DrawingPane {
  readonly element = el("div", { class: "drawn" });
  private readonly canvas = el("canvas", { role: "img" });
  private readonly title = el("span");
  private readonly notes = el("div", { class: "notes" });
  private drawing: Drawing | null = null;
  private length = 0;
  private drawn = 0; // How far along the strokes the pen has come.
  private isMoving = false;

  /** Shows the drawing. The pen goes on from where it had got to in the last one. */
  show(drawing: Drawing | null | undefined): void {
    if (!drawing) return;
    if (!this.drawing) {
      const again = button("Draw again", () => this.replay(), "quiet again");
      const save = button("Download", () => this.download(), "quiet");
      const caption = el("figcaption", { class: "soft" }, this.title, again, save);
      fill(this.element, el("figure", { class: "drawing" }, caption, this.canvas), this.notes);
    }
    if (String(drawing.notes) !== String(this.drawing?.notes)) fill(this.notes, ...drawing.notes.map(notice));
    fill(this.title, drawing.title || "Your drawing");
    this.drawing = drawing;
    this.length = drawing.strokes.reduce((sum, stroke) => sum + durationOf(stroke), 0);
    this.move();
  }

  /** Scrolls `panel` back to the top of the drawing, if that has gone out of view. */
  reveal(panel: HTMLElement): void {
    if (this.drawing) panel.scrollTop = Math.min(panel.scrollTop, this.element.offsetTop);
  }

  /** The drawing in words, for a screen reader to speak. */
  get spoken(): string {
    return this.drawing ? [this.drawing.description, ...this.drawing.notes].join(" ") : "";
  }

  private replay(): void {
    this.drawn = 0;
    this.move();
  }

  private move(): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.drawn = this.length;
    this.paint();
    if (this.isMoving) return;
    this.isMoving = true;
    let last = performance.now();
    const frame = () => {
      const now = performance.now();
      this.drawn += (now - last) / 1000 * Math.max(PIXELS_PER_SECOND, this.length / MAX_SECONDS);
      last = now;
      this.paint();
      this.isMoving = this.drawn < this.length && this.canvas.isConnected;
      if (this.isMoving) requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  private paint(): void {
    this.drawn = Math.min(this.drawn, this.length);
    const isDone = this.drawn === this.length;
    this.canvas.setAttribute("aria-busy", String(!isDone));
    if (this.drawing) paint(this.canvas, this.drawing, isDone ? Infinity : this.drawn);
  }

  private download(): void {
    this.drawn = this.length;
    this.paint();
    el("a", { href: this.canvas.toDataURL(), download: "drawing.png" }).click();
  }
}

/** The expected drawing beside the learner's, if the test failed on its drawing. */
export function comparedDrawings({ expected_drawing: expected, actual_drawing: actual }: Failure): Child[] {
  if (!expected || !actual) return [];
  const figure = (label: string, drawing: Drawing) => {
    const canvas = el("canvas", { role: "img" });
    paint(canvas, drawing, Infinity, `${label}: `);
    return el("figure", { class: "drawing" }, el("figcaption", { class: "soft" }, label), canvas);
  };
  const pair = el("div", { class: "drawings" }, figure("Expected", expected), figure("Yours", actual));
  return [pair, ...actual.notes.map(notice)];
}

/** Paints the strokes until their durations add up to `until`. */
function paint(canvas: HTMLCanvasElement, drawing: Drawing, until: number, label = ""): void {
  const [left, bottom, right, top] = drawing.view;
  const zoom = Math.min(MAX_ZOOM, MAX_SIDE / Math.max(right - left, top - bottom));
  const density = Math.max(devicePixelRatio, 2);
  const scale = zoom * density;
  const [width, height] = [right - left, top - bottom].map((side) => Math.ceil(side * scale));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.style.setProperty("--width", `${canvas.width / density}px`);
  canvas.style.setProperty("--ratio", String(canvas.width / canvas.height));
  canvas.setAttribute("aria-label", label + drawing.description);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.resetTransform();
  pen.fillStyle = drawing.background;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, scale, -left * scale, top * scale);
  pen.lineCap = pen.lineJoin = "round";
  const thinnest = Math.max(right - left, top - bottom) / 300; // So that a line shows in a small picture.
  let rest = until;
  for (const stroke of drawing.strokes) {
    // A filling lies below its outline, so it comes first, and waits until the pen has gone around it.
    const wait = stroke.kind === "turtle" ? Infinity : isFilling(stroke) ? lengthOf(stroke.points) * 0.99 : 0;
    if (rest >= wait) paintStroke(pen, stroke, rest, Math.min(thinnest, 1.5 / zoom));
    rest -= durationOf(stroke);
    if (rest < 0) return;
  }
}

/** Paints one stroke. Of a line, only the first `length` is painted. */
function paintStroke(pen: CanvasRenderingContext2D, stroke: Stroke, length: number, thinnest: number): void {
  const { kind, points, colour, size = 1 } = stroke;
  let [x = 0, y = 0] = points;
  pen.fillStyle = stroke.fill ?? colour ?? "transparent";
  pen.beginPath();
  if (kind === "text") {
    pen.font = `${stroke.italic ? "italic " : ""}${stroke.bold ? "bold " : ""}${size}px ${
      stroke.font ?? "sans-serif"
    }`;
    pen.textAlign = stroke.align ?? "left";
    const lines = (stroke.text ?? "").split("\n").reverse();
    return lines.forEach((line, above) => pen.fillText(line, x, -y - size * (DESCENT + LINE_HEIGHT * above)));
  }
  if (kind === "dot" || (kind === "line" && !lengthOf(points))) { // A canvas skips a line of no length.
    pen.arc(x, -y, size / 2, 0, 2 * Math.PI);
    return pen.fill();
  }
  let rest = kind === "line" ? length : Infinity;
  pen.moveTo(x, -y);
  for (let at = 2; at < points.length && rest > 0; at += 2) {
    const [across, up] = [points[at]! - x, points[at + 1]! - y];
    const distance = Math.hypot(across, up);
    const share = Math.min(1, rest / distance);
    [x, y, rest] = [x + across * share, y + up * share, rest - distance];
    pen.lineTo(x, -y);
  }
  if (kind !== "line") pen.closePath();
  if (stroke.fill) pen.fill("evenodd");
  pen.strokeStyle = colour ?? "transparent";
  pen.lineWidth = Math.max(size, thinnest);
  pen.stroke();
}

/** Whether it is the inside of a shape. A stamp has an outline too. */
function isFilling({ kind, colour }: Stroke): boolean {
  return kind === "polygon" && !colour;
}

/** How long the pen takes over a stroke, as a length. */
function durationOf(stroke: Stroke): number {
  if (stroke.kind === "line") return lengthOf(stroke.points);
  return stroke.kind === "turtle" || isFilling(stroke) ? 0 : MARK_LENGTH;
}

function lengthOf(points: number[]): number {
  let length = 0;
  for (let at = 2; at < points.length; at += 2) {
    length += Math.hypot(points[at]! - points[at - 2]!, points[at + 1]! - points[at - 1]!);
  }
  return length;
}
