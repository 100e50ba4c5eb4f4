// "Step through it": has the code recorded, and shows its frames and objects one step at a time.

import type { Workspace } from "./workspace.ts";
import { Diagram } from "./diagram.ts";
import {
  announce,
  button,
  byId,
  el,
  enable,
  fill,
  messageOf,
  notice,
  paragraph,
  prose,
  soft,
  textBlock,
} from "./dom.ts";
import { coloured } from "./editor.ts";
import { asShown } from "./output.ts";
import { request } from "./server.ts";
import { type Moment, Timeline } from "./timeline.ts";
import type { FeedbackEvent, Recording } from "./types.ts";

const MAX_SPOKEN_CHANGES = 8;
const LINES_AROUND = 40;
const PRINTED_LINES = 8;
const DIFFERS =
  "To record these steps, your code was run again. That time it printed or raised something else.";

/** The button that opens and closes the stepper in `parent`. `subject` names what the steps are of. */
export function stepButton(
  parent: HTMLElement,
  { steps: key, code, feedback }: FeedbackEvent,
  subject: string,
  workspace: Workspace,
): HTMLElement | null {
  if (!key) return null;
  let recording: Promise<Recording> | null = null;
  const toggle = button("Step through it", async () => {
    const opens = !parent.firstChild;
    toggle.setAttribute("aria-expanded", String(opens));
    if (!opens) {
      fill(parent);
      return workspace.highlight(isInEditor(code, workspace) ? feedback.file : null, feedback.line);
    }
    const status = soft("Recording the steps…");
    fill(parent, status);
    try {
      const recorded = await (recording ??= request("get", "/page/steps/{key}", { key }));
      if (!recorded.steps.length) throw new Error("No step of this code could be recorded.");
      if (status.isConnected) new Stepper(recorded, code, workspace).open(parent, subject);
    } catch (error) {
      recording = null;
      status.replaceWith(notice(messageOf(error)));
      announce(messageOf(error));
    }
  });
  toggle.setAttribute("aria-expanded", "false");
  return toggle;
}

/** Whether the editor still has the code that was run, so that its line numbers mean the same. */
function isInEditor(code: Record<string, string>, workspace: Workspace): boolean {
  const plain = (text?: string | null) => text?.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n").trimEnd();
  return Object.entries(code).every(([name, text]) =>
    workspace.isProvided(name) ||
    plain(workspace.draft?.files.find((file) => file.name === name)?.text) === plain(text)
  );
}

class Stepper {
  private readonly timeline: Timeline;
  private readonly slider = el("input", { type: "range", min: "1", "aria-label": "Step" });
  private readonly back = button("Back", () => this.move(-1));
  private readonly next = button("Next", () => this.move(1));
  private readonly position = el("span", { class: "soft position" });
  private readonly listing = el("pre", {
    class: "listing",
    role: "group",
    "aria-label": "The code that was run",
    tabindex: "0",
  });
  private readonly description = paragraph();
  private readonly controls = el(
    "div",
    { class: "controls" },
    el("div", { class: "row" }, this.back, this.next, this.slider, this.position),
    this.description,
  );
  private readonly diagram = new Diagram();
  private readonly printed = el("div");
  private readonly card = el("section", { class: "card stepper", "aria-label": "Steps" });
  private runningFrame: number | undefined;

  constructor(
    recording: Recording,
    private readonly code: Record<string, string>,
    private readonly workspace: Workspace,
  ) {
    const files = recording.steps.flatMap((step) => step.boxes.filter((box) => box.kind === "module"));
    this.timeline = new Timeline(recording, new Set(files.map((box) => box.note)).size > 1);
    this.slider.max = String(recording.steps.length);
    this.slider.value = "1";
    this.slider.addEventListener("input", () => this.show());
  }

  open(parent: HTMLElement, subject: string): void {
    const { card } = this;
    fill(
      card,
      el("h2", {}, `The steps of ${subject}`),
      this.timeline.recording.differs && notice(DIFFERS),
      this.controls,
      el("p", { class: "soft edited" }, "This is the code that was run. The editor has changed since."),
      this.listing,
      this.diagram.element,
      this.printed,
    );
    fill(parent, card);
    card.style.minHeight = `${byId("results").clientHeight - 50}px`; // The controls then stay where they are.
    new ResizeObserver(() => this.centreListing()).observe(this.listing);
    const edits = new MutationObserver(() => {
      if (!card.isConnected) edits.disconnect();
      else if (card.classList.contains("is-edited") === isInEditor(this.code, this.workspace)) this.show();
    });
    edits.observe(byId("editor"), { subtree: true, childList: true, characterData: true });
    announce(this.show());
    this.next.focus({ preventScroll: true });
    card.scrollIntoView({ block: "start" });
  }

  private move(by: number): void {
    this.slider.valueAsNumber += by;
    announce(this.show());
  }

  /** Draws the step that the slider is on, and returns its description for a screen reader. */
  private show(): string {
    const { steps, ending } = this.timeline.recording;
    const number = this.slider.valueAsNumber;
    const moment = this.timeline.at(number - 1);
    const { at, has_run, output } = moment.step;
    const total = `${ending === "end" ? "" : "the first "}${steps.length.toLocaleString("en")}`;
    const position = `${number.toLocaleString("en")} of ${total}`;
    const isEdited = !isInEditor(this.code, this.workspace);
    this.card.classList.toggle("is-edited", isEdited);
    this.workspace.highlight(isEdited ? null : moment.file, at[0], "step");
    enable(this.back, number > 1);
    enable(this.next, number < steps.length);
    fill(this.position, position);
    this.showCode(moment, at[0] || has_run[0]);
    fill(this.description, ...prose(moment.description));
    this.diagram.show(moment);
    this.follow(moment.step.frames.at(-1));
    const printed = asShown(moment.printed).trimEnd().split("\n").slice(-PRINTED_LINES).join("\n").slice(
      -2000,
    );
    fill(this.printed, printed && soft("Printed so far:"), printed && textBlock(printed));
    const spoken = [
      `Step ${position}.`,
      moment.description,
      ...moment.changes.slice(0, MAX_SPOKEN_CHANGES),
      output.trim() && `Printed: ${output.slice(0, 200)}`,
    ].join(" ").replaceAll("`", "").trim();
    this.slider.setAttribute("aria-valuetext", spoken);
    return spoken;
  }

  /** Scrolls to the running frame after a call or a return, and otherwise leaves the learner's view alone. */
  private follow(frame: number | undefined): void {
    const box = this.card.querySelector(".running")?.getBoundingClientRect();
    if (box && this.runningFrame !== undefined && frame !== this.runningFrame) {
      const panel = byId("results");
      const above = box.top - this.controls.getBoundingClientRect().bottom - 8;
      const below = box.bottom - panel.getBoundingClientRect().bottom + 30;
      panel.scrollTop += Math.min(above, Math.max(below, 0));
    }
    this.runningFrame = frame;
  }

  /** Lists the code around a line, and marks the statement that has run and the one that the step is at. */
  private showCode({ file, step }: Moment, line: number): void {
    const first = Math.max(line - LINES_AROUND, 1);
    const lines = (this.code[file] ?? "").trimEnd().split("\n").slice(first - 1, line + LINES_AROUND);
    const rows = lines.map((text, index) => {
      const isIn = ([from, to]: [number, number]) => from <= first + index && first + index <= to;
      const marks = [isIn(step.has_run) && "has-run", isIn(step.at) && "at"].filter(Boolean).join(" ");
      const number = el("span", { class: "number" }, String(first + index));
      return el("span", { class: `line ${marks}` }, number, ...coloured(text.slice(0, 300)));
    });
    fill(this.listing, ...rows);
    this.centreListing();
  }

  private centreListing(): void {
    const row = this.listing.querySelector<HTMLElement>(".at") ?? this.listing.querySelector(".has-run");
    if (row) this.listing.scrollTop = row.offsetTop - (this.listing.clientHeight - row.offsetHeight) / 2;
  }
}
