// The History dialog: the versions of a lesson's files, a preview of the chosen one, and the way back to it.

import { closeDialog, open } from "./dialogs.ts";
import { add, button, el, enable, fill, messageOf, notice, paragraph, soft } from "./dom.ts";
import { downloadAll, folderFor } from "./download.ts";
import type { Draft } from "./draft.ts";
import { isSameFile, namesOf } from "./files.ts";
import { request } from "./server.ts";
import type { CodeFile } from "./types.ts";
import { choice, content, describe, REASONS } from "./versions.ts";
import type { Workspace } from "./workspace.ts";

/** One choice in the list. */
interface Entry {
  what: string;
  at?: number;
  files: () => Promise<CodeFile[]> | CodeFile[];
}

export async function showHistory(workspace: Workspace): Promise<void> {
  const { draft } = workspace;
  if (!draft) return;
  const list = el("div", { class: "versions", role: "radiogroup", "aria-label": "Versions" });
  const preview = el(
    "section",
    { class: "preview", "aria-label": "Preview", tabindex: "0" },
    soft("Loading…"),
  );
  let chosen: Entry | null = null;
  let previewed: CodeFile[] = [];
  const back = button("Go back to this", () => {
    try {
      workspace.restore(previewed);
      closeDialog();
      workspace.focus();
    } catch (error) {
      fill(messages, notice(`${messageOf(error)} You can download this version instead.`));
    }
  }, "primary");
  const download = button("Download this", () => downloadAll(folderFor(draft.name), previewed));
  const setReady = (isReady: boolean) => [back, download].forEach((one) => enable(one, isReady));
  const messages = open(
    "History",
    paragraph("If you go back to a version, the code that you have now is kept here too."),
    el("div", { class: "history" }, list, preview),
  );
  messages.nextElementSibling?.prepend(back, download);
  setReady(false);

  async function choose(entry: Entry): Promise<void> {
    chosen = entry;
    setReady(false);
    const files = await Promise.resolve(entry.files()).catch(messageOf);
    if (chosen !== entry) return; // Another was chosen while this one was on its way.
    if (typeof files === "string") return fill(preview, notice(files));
    previewed = files;
    showPreview(preview, files, draft!.files);
    setReady(true);
  }

  const entries = await entriesOf(
    draft,
    (why) => fill(messages, notice(`${why} Older versions are not listed.`)),
  );
  fill(list, ...entries.map((entry) => choice(entry, () => choose(entry))));
  const first = list.querySelector("input")!;
  first.click();
  first.focus();
}

/** The versions, newest first, and then the starter. Those that this tab holds are there without a server. */
async function entriesOf(draft: Draft, onFailure: (why: string) => void): Promise<Entry[]> {
  const { name } = draft;
  await draft.sync();
  const unsent = draft.unsentVersions.reverse();
  const saved = await request("get", "/page/lessons/{name}/versions", { name }).catch((error) => {
    onFailure(messageOf(error));
    return [];
  });
  return [
    ...unsent.map(({ reason, at, files }) => ({ what: REASONS[reason], at, files: () => files })),
    ...saved.map((version) => ({
      what: describe(version),
      at: version.saved_at,
      files: () => request("get", "/page/lessons/{name}/versions/{number}", { name, number: version.id }),
    })),
    { what: "The starter", files: () => draft.lesson.starter },
  ];
}

/** Shows a version's files, those first that differ from the `present` ones, and what going back removes. */
function showPreview(preview: HTMLElement, files: CodeFile[], present: CodeFile[]): void {
  const isUnchanged = (file: CodeFile) => present.some((one) => isSameFile(file, one));
  const dropped = namesOf(present).filter((name) => !namesOf(files).includes(name));
  fill(preview, dropped.length > 0 && soft(`Going back removes ${dropped.join(", ")}.`));
  for (const file of [...files.filter((one) => !isUnchanged(one)), ...files.filter(isUnchanged)]) {
    const standing = isUnchanged(file) && el("span", { class: "soft" }, " (as it is now)");
    add(preview, el("h3", {}, file.name, standing), ...content(file));
  }
  preview.scrollTop = 0;
}
