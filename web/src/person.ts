// Whose page this is in a class: the line that says so, signing out, and changing to another person's link.

import { open } from "./dialogs.ts";
import { button, byId, el, fill, paragraph } from "./dom.ts";
import { downloadAll, folderFor } from "./download.ts";
import { couldLoseWork, Draft, type UnsavedWork } from "./draft.ts";
import * as storage from "./storage.ts";
import { forgetToken, takeToken } from "./token.ts";
import type { Viewer } from "./types.ts";

/** How long signing out, and changing to another link, wait for a server that does not answer. */
const SIGN_OUT_MS = 15_000;
const CHANGE_MS = 3000;
const signOuts = new BroadcastChannel("sandtutor-sign-out");
let person: Viewer | null = null;
let isLeaving = false;

/** Names the person in the header, and saves any edits that they left in this browser. */
export function showPerson(viewer: Viewer, ...beside: (Node | string)[]): void {
  if (person) return;
  person = viewer;
  const leave = button("Sign out", async () => {
    leave.textContent = "Saving…";
    await signOut(viewer);
    leave.textContent = "Sign out";
  }, "quiet");
  fill(byId("person"), el("span", {}, el("strong", {}, viewer.name), " ", ...beside), leave);
  byId("person").hidden = false;
  signOuts.onmessage = ({ data }) => {
    if (data.key !== viewer.key) return;
    // The other tab has saved or given up all that was in storage, and knows of nothing else.
    if (couldLoseWork()) signOut(viewer);
    else close(viewer);
  };
  Draft.saveAll(viewer.key);
}

/** If the address has another link than this page's, loads the page afresh for it, and returns true. */
export function followLink(): boolean {
  const other = takeToken();
  if (other === undefined) return isLeaving;
  isLeaving = true;
  hideAll();
  // What is not saved by then stays in storage, under its person's key, until they come back.
  tryToSave(CHANGE_MS).then(() => {
    const change = () => {
      hideAll();
      Draft.abandonAll();
      history.replaceState(null, "", `#token=${other}`);
      location.reload();
    };
    if (!person || !couldLoseWork()) return change();
    isLeaving = document.body.hidden = false;
    askAbout(Draft.unsaved(person.key), "Open the other link", change);
  });
  return true;
}

function tryToSave(milliseconds: number): Promise<unknown> {
  const timeout = new Promise((resolve) => setTimeout(resolve, milliseconds));
  return Promise.race([person && Draft.saveAll(person.key), timeout]);
}

function hideAll(): void {
  forgetToken();
  document.body.hidden = true;
  document.title = "sandtutor";
}

async function signOut(viewer: Viewer): Promise<void> {
  const closeAll = () => {
    signOuts.postMessage({ key: viewer.key });
    close(viewer);
  };
  await tryToSave(SIGN_OUT_MS);
  const unsaved = Draft.unsaved(viewer.key);
  if (unsaved.length) askAbout(unsaved, "Sign out", closeAll);
  else closeAll();
}

/** Removes all that this browser has of the person, and loads the page with nobody signed in. */
function close({ key }: Viewer): void {
  isLeaving = true;
  hideAll();
  Draft.abandonAll();
  storage.keysUnder("").filter((one) => one.includes(key)).forEach(storage.remove);
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function askAbout(unsaved: UnsavedWork[], leaving: string, leave: () => void): void {
  const files = unsaved.flatMap(({ name, files }) =>
    files.map((file) => ({ ...file, name: `${folderFor(name)}/${file.name}` }))
  );
  const messages = open(
    "Some of your work is not saved",
    paragraph(`The server has not saved your last edits of: ${unsaved.map((one) => one.title).join(", ")}.`),
    paragraph("Download them, or close this box and wait until they are saved."),
  );
  const download = button("Download them", () => downloadAll("unsaved", files), "primary");
  messages.nextElementSibling?.prepend(download, button(`${leaving} and lose them`, leave));
  download.focus();
}
