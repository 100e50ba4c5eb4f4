// The page's dialogs: Sandbox, Add a file, Rename and Download. History is in history.ts.

import type { Workspace } from "./workspace.ts";
import {
  button,
  byId,
  type Child,
  el,
  fill,
  lineForm,
  messageOf,
  notice,
  paragraph,
  prose,
  soft,
} from "./dom.ts";
import { downloadAll, downloadFile, folderFor } from "./download.ts";
import { MAX_FILES, merged, namesOf, sizeOf } from "./files.ts";
import { request } from "./server.ts";
import type { CodeFile, Overview } from "./types.ts";

const MAX_FILE_BYTES = 1_000_000;
/** Less than a draft may hold, which leaves room for typing. */
const MAX_TOTAL_BYTES = 3_000_000;
const LAYERS: Record<string, string> = {
  seccomp: "no other programs, and no network",
  landlock: "no files but its own",
  limits: "limits on time, memory, output and disk",
  namespaces: "a view of the machine with nothing of yours in it",
  restricted_user: "a user with no rights",
};

export const dialog = byId("dialog") as HTMLDialogElement;

export function closeDialog(): void {
  dialog.close();
}

/** Opens the dialog with this content, and returns the element in which to show its messages. */
export function open(title: string, ...children: Child[]): HTMLElement {
  const messages = el("div", { role: "status" });
  const closing = el("div", { class: "row closing" }, button("Close", () => dialog.close()));
  fill(dialog, el("h2", { id: "dialog-title" }, title), ...children, messages, closing);
  dialog.showModal();
  return messages;
}

/** Waits for the server's `answer`, passes it to `change` and closes the dialog, or shows why that failed. */
async function changeFiles<Answer>(
  messages: HTMLElement,
  workspace: Workspace,
  answer: Promise<Answer>,
  change: (answer: Answer) => void,
): Promise<void> {
  try {
    const { draft } = workspace;
    const found = await answer;
    if (workspace.draft !== draft) return; // Another lesson was opened meanwhile.
    change(found);
    dialog.close();
    workspace.focus();
  } catch (error) {
    fill(messages, notice(messageOf(error)));
  }
}

export function showSandbox({ isolation, missing_layers, problem, policy, viewer }: Overview): void {
  if (!isolation) {
    open("There is no sandbox", paragraph("sandtutor runs no code without one."), notice(problem ?? ""));
    return;
  }
  const layers = isolation.layers.map((name) =>
    el("li", {}, el("code", {}, name), name in LAYERS && `: ${LAYERS[name]}`)
  );
  open(
    "Your code runs in a sandbox",
    paragraph(
      viewer ? "It runs on the class's server, and cannot harm it" : "It cannot harm this machine",
      `, so try anything. The ${isolation.backend} back end holds it with:`,
    ),
    el("ul", {}, ...layers),
    ...Object.entries(missing_layers).map(([name, why]) => soft(...prose(`Not in force: ${name}. ${why}`))),
    paragraph(
      `A run may use ${policy.cpu_seconds} s of processor time, ${policy.memory_mb} MB of memory, `,
      `${policy.output_kb} KB of output and ${policy.disk_mb} MB of files. `,
      viewer ? "These are set for the whole class." : "Whoever starts sandtutor sets these.",
    ),
  );
}

export function addFile(workspace: Workspace): void {
  const picker = el("input", { type: "file", multiple: "", id: "picker" });
  const named = lineForm(
    "Name of a new file, such as shapes.py",
    "Make it",
    100,
    (name) =>
      changeFiles(messages, workspace, emptyFile(name), (file) => {
        if (workspace.has(name)) throw new Error(`There is a ${name} already.`);
        putIfTheyFit(workspace, [file]);
      }),
  );
  const messages = open(
    "Add a file",
    paragraph("Your program can open only the files in its tabs. It gets a copy, so the original is safe."),
    paragraph(el("label", { for: "picker" }, "From this computer: "), picker),
    named.form,
  );
  picker.addEventListener("change", () => {
    const uploads = Promise.all([...picker.files ?? []].map(upload));
    changeFiles(messages, workspace, uploads, (files) => putIfTheyFit(workspace, files));
  });
}

/** An empty file, once the server has found nothing wrong with its name. */
function emptyFile(name: string): Promise<CodeFile> {
  return request("post", "/page/read-file", {}, { name, text: "" });
}

/** Reads a picked file, and has the server check and decode it. */
async function upload(file: File): Promise<CodeFile> {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is over 1 MB, which is the most that a file here can be.`);
  }
  const letters = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte));
  return request("post", "/page/read-file", {}, { name: file.name, base64: btoa(letters.join("")) });
}

function putIfTheyFit(workspace: Workspace, files: CodeFile[]): void {
  const all = merged(workspace.draft?.files ?? [], files);
  if (all.length > MAX_FILES || sizeOf(all) > MAX_TOTAL_BYTES) {
    throw new Error(`There may be ${MAX_FILES} files, and 3 MB in all. Remove one first.`);
  }
  workspace.put(files);
}

export function renameFile(workspace: Workspace): void {
  const from = workspace.openFile;
  const { form, input } = lineForm(
    "New name",
    "Rename it",
    100,
    (to) => changeFiles(messages, workspace, emptyFile(to), () => workspace.rename(from, to)),
  );
  const messages = open(
    `Rename ${from}`,
    paragraph("If your code imports or opens this file, change the name there too."),
    form,
  );
  input.value = from;
  input.setSelectionRange(0, from.includes(".") ? from.lastIndexOf(".") : from.length);
}

export function showDownloads({ draft }: Workspace): void {
  if (!draft) return;
  const { provided } = draft.lesson;
  const files = merged(draft.files, provided.filter((file) => file.text != null));
  const absent = namesOf(provided.filter((file) => file.text == null));
  const row = (file: CodeFile) => {
    const save = button("Download", () => downloadFile(file));
    save.setAttribute("aria-label", `Download ${file.name}`);
    return el("li", {}, el("code", {}, file.name), save);
  };
  const messages = open(
    "Download",
    el("ul", { class: "downloads" }, ...files.map(row)),
    absent.length > 0 &&
      soft(`The exercise's large or binary files are not on this page: ${absent.join(", ")}.`),
  );
  messages.nextElementSibling?.prepend(
    button("Download all as a zip file", () => downloadAll(folderFor(draft.name), files), "primary"),
  );
}
