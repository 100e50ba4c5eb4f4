// The two lists at the top of the teacher's page: who is stuck, and the commonest mistakes.

import { button, byId, count, el, fill, prose, setText, soft } from "../dom.ts";
import type { Board, CommonMistake, Stuck } from "../types.ts";
import type { ClassState, OpenWork } from "./state.ts";

const MAX_NAMED = 3;

export function showPanels(state: ClassState, board: Board, openWork: OpenWork): void {
  const minutes = `${board.break_minutes} minutes`;
  const nameButton = (learner: string, exercise: string) => {
    const element = button(state.nameOf(learner), () => openWork(learner, exercise), "name");
    element.dataset.id = `${learner}/${exercise}`;
    return element;
  };
  const stuckItem = ({ learner, exercise, since, failures, mistake }: Stuck) =>
    el(
      "li",
      {},
      el("strong", { class: "figure" }, state.since(since)),
      el(
        "div",
        {},
        nameButton(learner, exercise),
        ` on ${state.titleOf(exercise)}`,
        el("small", { class: "soft" }, `${failures} failed tries. `, ...prose(mistake)),
      ),
    );
  const mistakeItem = ({ heading, sightings }: CommonMistake) => {
    const names = sightings.slice(0, MAX_NAMED).map(({ learner }) => state.nameOf(learner)).join(", ");
    const more = sightings.length > MAX_NAMED ? ` and ${sightings.length - MAX_NAMED} more` : "";
    const learners = sightings.map(({ learner, exercise, headline }) =>
      el(
        "li",
        {},
        nameButton(learner, exercise),
        ` on ${state.titleOf(exercise)}`,
        el("small", { class: "soft" }, ...prose(headline)),
      )
    );
    const summary = el(
      "summary",
      { "data-id": heading },
      ...prose(heading),
      el("small", { class: "soft" }, names + more),
    );
    return el(
      "li",
      {},
      el("strong", { class: "figure" }, count(sightings.length, "learner")),
      el("details", {}, summary, el("ul", {}, ...learners)),
    );
  };
  setText(
    byId("stuck-rule"),
    `At work in the last ${minutes}, on an unsolved exercise, after two or more failed checks or runs. ` +
      `The time counts from the first of those, and starts again when more tests pass than before, or after a break of ${minutes}.`,
  );
  setText(
    byId("mistakes-rule"),
    `Each learner's newest failed check or run, in the exercises that they have worked on in the last ${minutes}. ` +
      "It counts until a later check or run shows that it is mended.",
  );
  redraw(
    "stuck",
    board.stuck.length ? el("ol", {}, ...board.stuck.map(stuckItem)) : soft("Nobody is stuck."),
  );
  redraw(
    "mistakes",
    board.mistakes.length
      ? el("ol", {}, ...board.mistakes.map(mistakeItem))
      : soft("There are none right now."),
  );
}

/** Replaces a panel's content if it differs, and keeps what is unfolded, focused or being pressed. */
function redraw(id: string, content: HTMLElement): void {
  const panel = byId(id);
  if (panel.textContent === content.textContent || panel.matches(":active")) return;
  const marked = (root: HTMLElement, selector: string) => [...root.querySelectorAll<HTMLElement>(selector)];
  const unfolded = marked(panel, "[open] > summary").map((one) => one.dataset.id);
  const focused = marked(panel, ":focus")[0]?.dataset.id;
  for (const one of marked(content, "summary")) {
    one.parentElement?.toggleAttribute("open", unfolded.includes(one.dataset.id));
  }
  const { scrollTop } = panel;
  fill(panel, content);
  panel.scrollTop = scrollTop;
  if (!focused) return;
  const same = marked(panel, "[data-id]").find((one) => one.dataset.id === focused);
  same?.focus({ preventScroll: true });
  if (document.activeElement !== same) panel.focus({ preventScroll: true });
}
