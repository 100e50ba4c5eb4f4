// The entry point of the teacher's page: asks for the board every two seconds, and passes it to the parts.

import { closeDialog } from "../dialogs.ts";
import { byId, count, el, fill, messageOf, onPress, setText, showBanner } from "../dom.ts";
import { followLink, showPerson } from "../person.ts";
import { request, RequestError } from "../server.ts";
import { token } from "../token.ts";
import { Grid } from "./grid.ts";
import { addLearner } from "./links.ts";
import { showPanels } from "./panels.ts";
import { ClassState } from "./state.ts";
import { WorkDialog } from "./work.ts";

const POLL_MS = 2000;
const state = new ClassState();
const work = new WorkDialog(state, poll);
const grid = new Grid(state, (learner, exercise) => work.open(learner, exercise));
let turn = Promise.resolve();
let timer = 0;
let problem: string | null = null;
let hasGreeted = false;

/** Fetches the board now, after any request that is under way, and then again after a pause. */
function poll(): void {
  turn = turn.then(async () => {
    clearTimeout(timer);
    if (document.hidden && state.board) return;
    try {
      await update();
      showProblem(null);
    } catch (error) {
      showProblem(explain(error));
      if (error instanceof RequestError && [401, 403].includes(error.status)) return lockOut();
    }
    timer = setTimeout(poll, POLL_MS);
  });
}

async function update(): Promise<void> {
  const board = await request("get", "/teacher/board", { query: { known: state.board?.revision ?? "" } });
  state.take(board);
  const working = board.learners.filter((one) => state.isWorking(one)).length;
  setText(byId("title"), board.title);
  setText(
    byId("summary"),
    `${
      count(board.learners.length, "learner")
    }, and ${working} at work in the last ${board.break_minutes} minutes. This page updates itself.`,
  );
  byId("class").hidden = false;
  showPanels(state, board, (learner, exercise) => work.open(learner, exercise));
  grid.update(board);
  work.update();
  if (hasGreeted) return;
  const { viewer, problem } = await request("get", "/page/overview", {});
  hasGreeted = true;
  if (viewer) showPerson(viewer, el("a", { href: "/" }, "Open the course as a learner"));
  if (problem) byId("summary").before(el("p", { class: "notice" }, `No learner can run code. ${problem}`));
}

function explain(error: unknown): string {
  const status = error instanceof RequestError ? error.status : null;
  if (status === 403) {
    return "This is the teacher's page, and your link is a learner's. Open your link again.";
  }
  if (status === 401) {
    return token()
      ? "This link does not work, or has been replaced. Open the teacher's newest link."
      : "You are not signed in. Open the teacher's link.";
  }
  const when = state.board && new Date(state.board.now * 1000).toLocaleTimeString();
  return `${messageOf(error)} This page keeps trying.${
    when ? ` It shows the class as it was at ${when}.` : ""
  }`;
}

/** A screen reader speaks the banner each time that it is filled. */
function showProblem(words: string | null): void {
  if (words !== problem) showBanner(problem = words);
}

function lockOut(): void {
  closeDialog();
  byId("class").hidden = true;
  for (const id of ["stuck", "mistakes", "grid"]) fill(byId(id));
}

onPress(byId("add"), () => addLearner(poll));
addEventListener("hashchange", followLink);
document.addEventListener("visibilitychange", poll);
poll();
