// Builds the elements for a check's score and tests, and for the feedback on a check or a run.

import type { Workspace } from "./workspace.ts";
import {
  add,
  announce,
  button,
  type Child,
  count,
  el,
  enable,
  icon,
  notice,
  paragraph,
  prose,
} from "./dom.ts";
import { comparison } from "./comparison.ts";
import { comparedDrawings } from "./drawing.ts";
import { sourceLine } from "./editor.ts";
import { stepButton } from "./stepper.ts";
import type { EarlyFeedback, FeedbackEvent, Result } from "./types.ts";

const MAX_LISTED = 12;

/** A heading with ✓ or ✗, or with ? if `isGood` is null because the code could not be judged. */
export function heading(words: string, isGood: boolean | null): HTMLElement {
  const [sign, style] = isGood === null ? ["? ", "unsure"] : isGood ? ["✓ ", "good"] : ["✗ ", "bad"];
  return el("h2", { class: style }, el("span", { "aria-hidden": "true" }, sign), ...prose(words));
}

/** Whether some tests could not be judged and none failed, so that the code may be right or wrong. */
export function isUndecided({ test_results: { failed, unjudged } }: Result): boolean {
  return !failed && !!unjudged?.length;
}

/** The score in words, or null if the code did not get as far as a test. */
export function scoreOf({ status, error, test_results: tests }: Result): string | null {
  const { passed, failed } = tests;
  const unjudged = tests.unjudged?.length ?? 0;
  if (status === "blocked" || (status === "error" && !passed && error)) return null;
  if (status === "passed") return passed === 1 ? "The test passed" : `All ${passed} tests passed`;
  const rest = unjudged ? `, and ${unjudged} could not be judged` : "";
  return `${passed} of ${count(passed + failed + unjudged, "test")} passed${rest}`;
}

/** The visible tests by name, failures first, and then counts of the hidden ones. */
export function testList({ test_results: tests }: Result): Child[] {
  const passes = tests.passes ?? [];
  const failures = tests.failures.filter((one) => !one.hidden).map((one) => one.name);
  const row = (name: string, isGood: boolean) =>
    el("li", {}, isGood ? icon("✓", "Passed:", "good") : icon("✗", "Failed:", "bad"), name);
  const hidden = (number: number, isGood: boolean) => number > 0 && row(count(number, "hidden test"), isGood);
  const visible = [
    ...failures.map((name) => row(name, false)),
    ...(tests.unjudged ?? []).map((name) => el("li", {}, icon("?", "Not judged:", "unsure"), name)),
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

/** The first test that reached a limit, with its cause. The whole feedback later takes its place. */
export function earlyDetails({ test, feedback, code }: EarlyFeedback): HTMLElement {
  const { headline, file, line, explanation } = feedback;
  return el(
    "div",
    { class: "feedback early" },
    el("p", { class: "headline" }, ...prose(headline.includes(test) ? headline : `${test}: ${headline}`)),
    file && line ? sourceLine(code, file, line) : null,
    explanation && el("p", { class: "explanation" }, ...prose(explanation)),
  );
}

/**
 * The feedback, with the cause first: `opening`, the line and the explanation. Values, hints and buttons follow.
 * `subject` names what the trace is of, `tests` go below the buttons, and `more` are further buttons.
 */
export function feedbackDetails(
  event: FeedbackEvent,
  workspace: Workspace,
  subject: string,
  opening: HTMLElement,
  tests: Child,
  ...more: Child[]
): Child[] {
  const { file, line, explanation, question, hints } = event.feedback;
  const list = el("ol", { class: "hints", "aria-label": "Hints" });
  const below = el("div");
  const hint = button("Give me a hint", () => {
    const words = hints[list.children.length] ?? "";
    add(list, el("li", {}, el("strong", {}, `Hint ${list.children.length + 1}: `), ...prose(words)));
    announce(`Hint ${list.children.length} of ${hints.length}. ${words}`);
    hint.textContent = list.children.length < hints.length ? "Another hint" : "No more hints";
    enable(hint, list.children.length < hints.length);
    list.lastElementChild?.scrollIntoView({ block: "nearest" });
  });
  const feedback = el(
    "div",
    { class: "feedback" },
    opening,
    ...(event.test ? comparedDrawings(event.test.failure) : []),
    file && line ? sourceLine(event.code, file, line) : null,
    explanation && el("p", { class: "explanation" }, ...prose(explanation)),
    comparison(event),
    question && paragraph(el("em", {}, ...prose(question))),
    list,
    el(
      "div",
      { class: hints.length ? "row pinned" : "row" },
      ...more,
      hints.length > 0 && hint,
      stepButton(below, event, subject, workspace),
      file && line ? button(`Go to line ${line}`, () => workspace.focus(file, line), "quiet") : null,
    ),
  );
  return [feedback, tests, below, adviceCard(event, workspace)];
}

/** Each piece of advice below its line of code, or null if there is none. */
function adviceCard({ feedback, code, entry }: FeedbackEvent, workspace: Workspace): Child {
  const items = feedback.advice.map(({ file, line, text }) =>
    el(
      "li",
      {},
      sourceLine(code, file ?? entry, line),
      paragraph(...prose(text)),
      button(`Go to line ${line}`, () => workspace.focus(file ?? entry, line), "quiet"),
    )
  );
  if (!items.length) return null;
  const attributes = { class: "card advice", "aria-label": "Advice" };
  return el("section", attributes, el("h3", {}, "Worth a look"), el("ul", {}, ...items));
}
