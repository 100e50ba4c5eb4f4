// The page's entry point: opens the lesson that the address names, and wires up the buttons and keys.

import { Attempt } from "./attempt.ts";
import { linkTo, nextAfter, PLAYGROUND, showCourse } from "./course.ts";
import { CLASHED, Workspace } from "./workspace.ts";
import { addFile, closeDialog, renameFile, showDownloads, showSandbox } from "./dialogs.ts";
import { madeActions } from "./made.ts";
import { byId, el, fill, messageOf, onPress, showBanner, soft } from "./dom.ts";
import { resetList, setUpPanes } from "./panes.ts";
import { Draft, fetchLesson, otherTabs } from "./draft.ts";
import { showHistory } from "./history.ts";
import { watchServer } from "./outage.ts";
import { followLink, showPerson } from "./person.ts";
import { forgetRefusal, isOutage, request } from "./server.ts";
import * as storage from "./storage.ts";
import { renderTask } from "./task.ts";
import type { Overview } from "./types.ts";

const workspace = new Workspace();
const made = madeActions(() => {
  sync();
  otherTabs.postMessage("removed");
});
let overview: Overview | null = null;
let attempt: Attempt | null = null;
let visits = 0;
let refreshes = 0;

/** Fetches the course and the learner's progress, and redraws the list and the sandbox badge. */
async function refresh(): Promise<Overview> {
  const number = ++refreshes;
  const fetched = await request("get", "/page/overview", {});
  // An answer may overtake an earlier one.
  if (overview && (number !== refreshes || JSON.stringify(fetched) === JSON.stringify(overview))) {
    return fetched;
  }
  overview = fetched;
  if (overview.viewer) {
    const back = el("a", { href: "/teacher" }, "Back to the class");
    showPerson(overview.viewer, overview.viewer.is_teacher ? back : "Your teacher can see your work here.");
  }
  const badge = byId("sandbox");
  fill(badge, overview.isolation ? `Sandbox: ${overview.isolation.backend}` : "No sandbox");
  badge.classList.toggle("bad", !overview.isolation);
  badge.hidden = false;
  redrawList();
  return overview;
}

/** Redraws the list once nothing in it is being pressed, since replacing that would swallow the click. */
function redrawList(): void {
  if (byId("course").matches(":active")) setTimeout(redrawList, 100);
  else if (overview) showCourse(overview, workspace.draft?.name ?? "", made);
}

/** Loads changes made elsewhere. If the server is lost, `watchServer` says so. */
function sync(): void {
  refresh().catch(() => {});
  workspace.draft?.sync();
}

function lastLessonKey({ viewer }: Overview): string {
  return viewer ? `last:${viewer.key}` : "last";
}

/** The lesson in the address, or else the last one that was open, or else the first unsolved one. */
function lessonToOpen(course: Overview): string {
  const known = [PLAYGROUND, ...course.exercises.map((item) => item.name)];
  const last = workspace.draft?.name ?? storage.read(lastLessonKey(course));
  return known.find((name) => linkTo(name) === location.hash) ??
    known.find((name) => name === last) ?? nextAfter(course, "")?.name ?? PLAYGROUND;
}

/** Opens a lesson, at the start and whenever the address changes. Of overlapping calls, the last wins. */
async function visit(): Promise<void> {
  const number = ++visits;
  if (followLink()) return;
  const { hash } = location;
  // The address changes a moment before its event starts the next visit.
  const isOvertaken = () => number !== visits || location.hash !== hash;
  try {
    const course = await refresh();
    const name = lessonToOpen(course);
    const lesson = await fetchLesson(name);
    if (isOvertaken()) return;
    show(Draft.of(name, lesson), overview ?? course);
    showBanner(course.problem);
    // Another tab may have saved while the lesson was on its way. From now on, its message reaches the draft.
    workspace.draft?.sync();
  } catch (error) {
    if (isOvertaken()) return;
    if (!isOutage(error)) showBanner(messageOf(error));
    if (workspace.draft) history.replaceState(null, "", linkTo(workspace.draft.name));
  }
}

function show(draft: Draft, course: Overview): void {
  const { name, lesson } = draft;
  const isFirst = !workspace.draft;
  const doing = name === PLAYGROUND
    ? "Run shows what your program does."
    : "Run shows what your program does. Check tests it against the task.";
  attempt?.close();
  attempt = null;
  closeDialog();
  history.replaceState(null, "", linkTo(name));
  storage.write(lastLessonKey(course), name);
  document.title = [lesson.title, course.viewer?.name, "sandtutor"].filter(Boolean).join(" · ");
  fill(byId("title"), lesson.title);
  fill(byId("lesson"), ...renderTask(lesson.task, name));
  fill(byId("results"), soft(doing));
  byId("results").classList.remove("stale");
  byId("work").hidden = false;
  byId("check").hidden = name === PLAYGROUND;
  byId("run").classList.toggle("primary", name === PLAYGROUND);
  byId("task").scrollTop = 0;
  workspace.open(draft);
  showCourse(course, name, made);
  resetList();
  document.querySelector("a[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (!isFirst) byId("title").focus();
}

function start(kind: "run" | "check"): void {
  const { draft } = workspace;
  if (!draft || !overview) return;
  attempt?.close();
  if (kind === "run" || draft.name === PLAYGROUND) draft.keep("run");
  draft.save();
  attempt = new Attempt(draft.name === PLAYGROUND ? "run" : kind, draft, workspace, overview, () => {
    sync();
    otherTabs.postMessage({});
  });
}

workspace.onChange = () => attempt?.codeChanged();
workspace.onSaved = () => {
  const item = overview?.exercises.find(({ name }) => name === workspace.draft?.name);
  if (item?.standing === "new") refresh().catch(() => {});
};
otherTabs.onmessage = ({ data }) => {
  if (data.clashed && data.clashed === workspace.draft?.lesson.key) showBanner(CLASHED);
  sync();
};
watchServer({
  restartCommand: () => overview?.restart_command,
  retry: () => workspace.draft ? sync() : visit(),
});
onPress(byId("run"), () => start("run"));
onPress(byId("check"), () => start("check"));
onPress(byId("stop"), () => attempt?.stop());
onPress(byId("skip"), () => workspace.focus());
onPress(byId("sandbox"), () => overview && showSandbox(overview));
onPress(byId("add-file"), () => addFile(workspace));
onPress(byId("rename-file"), () => renameFile(workspace));
onPress(byId("download"), () => showDownloads(workspace));
onPress(byId("versions"), () => showHistory(workspace));
byId("course").addEventListener("click", (event) => {
  if (!(event.target as Element).closest("a[aria-current]")) return;
  resetList();
  byId("title").focus();
});
addEventListener("focus", () => {
  forgetRefusal();
  sync();
});
addEventListener("hashchange", visit);
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    start(event.shiftKey ? "check" : "run");
  }
});
setUpPanes();
visit();
