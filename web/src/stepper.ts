// "Step through it": shows a trace one step at a time, with the variables as each step left them.

import type { Workspace } from "./workspace.ts";
import { announce, button, el, enable, fill, paragraph, prose, soft, table, tableRow } from "./dom.ts";
import { sourceLine } from "./editor.ts";
import type { FeedbackEvent, Step } from "./types.ts";

/** Fills `parent` with the stepper. `subject` names what the trace is of, for the heading. */
export function stepper(
  parent: HTMLElement,
  { trace, code }: FeedbackEvent,
  subject: string,
  workspace: Workspace,
): void {
  const steps = trace?.steps ?? [];
  const slider = el("input", { type: "range", min: "1", max: String(steps.length), "aria-label": "Step" });
  const back = button("Back", () => move(-1));
  const next = button("Next", () => move(1));
  const position = el("span", { class: "soft" });
  const body = el("div");

  function move(by: number): void {
    slider.valueAsNumber += by;
    announce(show());
  }

  /** Draws the step that the slider is on, and returns its description for a screen reader. */
  function show(): string {
    const at = slider.valueAsNumber - 1;
    const step = steps[at];
    if (!step) return "";
    const before = step.event === "call"
      ? undefined
      : steps.slice(0, at).reverse().find((one) => one.depth === step.depth);
    const changed = Object.keys(step.variables).filter((name) =>
      before?.variables[name] !== step.variables[name]
    );
    const printed = steps.slice(0, at + 1).map((one) => one.output).join("").trimEnd();
    const isLast = at === steps.length - 1;
    fill(position, `${at + 1} of ${steps.length}`);
    fill(
      body,
      sourceLine(code, step.file, step.line),
      paragraph(
        ...prose(describe(step)),
        isLast && trace?.cut && " The program went on, but these are all the steps kept.",
      ),
      variables(step, changed),
      printed && soft("Printed so far:"),
      printed && el("pre", {}, printed.split("\n").slice(-8).join("\n")),
    );
    enable(back, at > 0);
    enable(next, !isLast);
    workspace.highlight(step.file, step.line, "step");
    const values = changed.map((name) => `${name} is ${step.variables[name]}.`);
    const spoken = [`Step ${at + 1} of ${steps.length}.`, describe(step), ...values].join(" ").replaceAll(
      "`",
      "",
    );
    slider.setAttribute("aria-valuetext", spoken);
    return spoken;
  }

  slider.value = "1";
  slider.addEventListener("input", show);
  const controls = el("div", { class: "row" }, back, next, slider, position);
  const card = el(
    "section",
    { class: "card stepper", "aria-label": "Steps" },
    el("h3", {}, `The steps of ${subject}`),
    controls,
    body,
  );
  fill(parent, card);
  announce(show());
  next.focus({ preventScroll: true });
  card.scrollIntoView({ block: "start" });
}

function describe(step: Step): string {
  if (step.event === "call") return `\`${step.function}\` is called.`;
  if (step.event === "raise") return `Line ${step.line} raises \`${step.value || "an exception"}\`.`;
  if (step.event === "return" && step.value) {
    return `Line ${step.line} has run, and \`${step.function}\` gives \`${step.value}\`.`;
  }
  return `Line ${step.line} has run.`;
}

function variables(step: Step, changed: string[]): HTMLElement {
  const names = [...new Set([...changed, ...Object.keys(step.variables)])];
  const rows = names.map((name) => {
    const row = tableRow(el("code", {}, name), el("code", {}, step.variables[name]));
    if (changed.includes(name)) {
      row.className = "changed";
      row.lastElementChild?.append(el("span", { class: "unseen" }, ", changed"));
    }
    return row;
  });
  if (!rows.length) return soft("There are no variables yet.");
  return table({ "aria-label": "Variables" }, rows);
}
