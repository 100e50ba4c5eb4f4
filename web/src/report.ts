// A check's score, and the feedback on a check or a run.

import type { Desk } from "./desk.ts";
import { add, announce, button, type Child, count, el, enable, mark, notice, prose } from "./dom.ts";
import { sourceLine } from "./editor.ts";
import { stepper } from "./stepper.ts";
import type { Result, Review } from "./types.ts";

const MAX_LISTED = 12;

/** `isGood` is null for what could not be judged. */
export function heading(words: string, isGood: boolean | null): HTMLElement {
  const [sign, style] = isGood === null ? ["? ", "unsure"] : isGood ? ["✓ ", "good"] : ["✗ ", "bad"];
  return el("h2", { class: style }, el("span", { "aria-hidden": "true" }, sign), ...prose(words));
}

/** Whether some tests could not be judged and none failed, so that the code may be right or wrong. */
export function isUndecided({ test_results: { failed, unjudged = [] } }: Result): boolean {
  return !failed && unjudged.length > 0;
}

/** Null if the code did not get as far as a test. */
export function scoreOf({ status, error, test_results: tests }: Result): string | null {
  const { passed, failed, unjudged = [] } = tests;
  if (status === "blocked" || (status === "error" && !passed && error)) return null;
  if (status === "passed") return passed === 1 ? "The test passed" : `All ${passed} tests passed`;
  const rest = unjudged.length ? `, and ${unjudged.length} could not be judged` : "";
  return `${passed} of ${count(passed + failed + unjudged.length, "test")} passed${rest}`;
}

export function testList({ test_results: tests }: Result): Child[] {
  const passes = tests.passes ?? [];
  const failures = tests.failures.filter((one) => !one.hidden).map((one) => one.name);
  const row = (name: string, isGood: boolean) =>
    el("li", {}, isGood ? mark("✓", "Passed:", "good") : mark("✗", "Failed:", "bad"), name);
  const hidden = (number: number, isGood: boolean) => number > 0 && row(count(number, "hidden test"), isGood);
  const visible = [
    ...failures.map((name) => row(name, false)),
    ...(tests.unjudged ?? []).map((name) => el("li", {}, mark("?", "Not judged:", "unsure"), name)),
    ...passes.map((name) => row(name, true)),
  ];
  const rest = visible.splice(MAX_LISTED);
  return [
    el(
      "ul",
      { class: "tests", "aria-label": "Tests" },
      ...visible,
      hidden(tests.failed - failures.length, false),
      hidden(tests.passed - passes.length, true),
    ),
    rest.length > 0 &&
    el(
      "details",
      {},
      el("summary", {}, count(rest.length, "more test")),
      el("ul", { class: "tests" }, ...rest),
    ),
    ...(tests.notes ?? []).map(notice),
  ];
}

/** All that follows the headline. `more` are further buttons, and `steps` is what the trace is of. */
export function advice(review: Review, desk: Desk, steps: string, ...more: Child[]): Child[] {
  const { file, line, explanation, question, hints } = review.feedback;
  const list = el("ol", { class: "hints", "aria-label": "Hints" });
  const below = el("div");
  const hint = button("Give me a hint", () => {
    const words = hints[list.children.length] ?? "";
    add(list, el("li", {}, el("strong", {}, `Hint ${list.children.length + 1}: `), ...prose(words)));
    announce(`Hint ${list.children.length} of ${hints.length}. ${words}`);
    hint.textContent = list.children.length < hints.length ? "Another hint" : "No more hints";
    enable(hint, list.children.length < hints.length);
    hint.scrollIntoView({ block: "nearest" });
  });
  const step = button("Step through it", () => {
    const opens = !below.firstChild;
    step.setAttribute("aria-expanded", String(opens));
    if (opens) stepper(below, review, steps, desk);
    else {
      below.replaceChildren();
      desk.mark(file, line);
    }
  });
  step.setAttribute("aria-expanded", "false");
  return [
    ...comparison(review),
    file && line ? sourceLine(review.code, file, line) : null,
    explanation && el("p", {}, ...prose(explanation)),
    question && el("p", {}, el("em", {}, ...prose(question))),
    list,
    el(
      "div",
      { class: "row" },
      ...more,
      hints.length > 0 && hint,
      review.trace && step,
      file && line ? button(`Go to line ${line}`, () => desk.focus(file, line), "quiet") : null,
    ),
    below,
  ];
}

/** What the headline has not already said of the failing test. */
function comparison({ test, feedback }: Review): Child[] {
  if (!test) return [];
  const { expected, actual, diff, transcript } = test.failure;
  const isTold = (value: string | null) =>
    !value || feedback.headline.includes(value.replace(/^raises /, "").replace(/\\n'$/, "'"));
  const showsValues = !diff && !(isTold(expected) && isTold(actual));
  const rows: [string, string | null | undefined | false][] = [
    ["First", test.setup.trim().includes("\n") && test.setup],
    ["Expected", showsValues && expected],
    ["Yours", showsValues && actual],
    ["− expected, + yours", diff],
    ["On the screen", transcript],
    ["It printed", !transcript && test.printed],
  ];
  const shown = rows.flatMap(([label, value]) =>
    value && value.trim()
      ? el(
        "tr",
        {},
        el("th", { scope: "row" }, label),
        el("td", {}, el("pre", {}, bothEnds(value.trimEnd()))),
      )
      : []
  );
  return shown.length ? [el("table", { class: "compared" }, el("tbody", {}, ...shown))] : [];
}

function bothEnds(text: string): string {
  const lines = text.split("\n").map((line) => (line.length > 500 ? `${line.slice(0, 500)}…` : line));
  return (lines.length > 16 ? [...lines.slice(0, 8), "…", ...lines.slice(-8)] : lines).join("\n");
}
