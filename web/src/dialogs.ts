// The page's dialogs: Sandbox, Add a file and History.

import type { Workspace } from "./workspace.ts";
import {
  button,
  byId,
  type Child,
  count,
  el,
  fill,
  lineForm,
  messageOf,
  notice,
  paragraph,
  prose,
  soft,
  table,
  tableRow,
} from "./dom.ts";
import { request } from "./server.ts";
import type { CodeFile, Overview, Version } from "./types.ts";

const MAX_FILE_BYTES = 1_000_000;
const MAX_TOTAL_BYTES = 3_000_000;
const MAX_FILES = 30;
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

/** Puts files into the workspace and closes the dialog, or shows why that failed. */
async function putFiles(
  messages: HTMLElement,
  workspace: Workspace,
  files: () => Promise<CodeFile[]> | CodeFile[],
) {
  try {
    const { draft } = workspace;
    const found = await files();
    if (workspace.draft !== draft) return; // Another lesson was opened meanwhile.
    await workspace.put(found);
    dialog.close();
    workspace.focus();
  } catch (error) {
    fill(messages, notice(messageOf(error)));
  }
}

export function showSandbox({ isolation, missing_layers, problem, policy }: Overview): void {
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
      `It cannot harm this machine, so try anything. The ${isolation.backend} back end holds it with:`,
    ),
    el("ul", {}, ...layers),
    ...Object.entries(missing_layers).map(([name, why]) => soft(...prose(`Not in force: ${name}. ${why}`))),
    paragraph(
      `A run may use ${policy.cpu_seconds} s of processor time, ${policy.memory_mb} MB of memory, `,
      `${policy.output_kb} KB of output and ${policy.disk_mb} MB of files. Whoever starts sandtutor sets these.`,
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
      putFiles(messages, workspace, async () => {
        if (workspace.has(name)) throw new Error(`There is a ${name} already.`);
        return checkedToFit(workspace, [await request("post", "/page/read-file", {}, { name, text: "" })]);
      }),
  );
  const messages = open(
    "Add a file",
    paragraph("Your program can open only the files in its tabs. It gets a copy, so the original is safe."),
    paragraph(el("label", { for: "picker" }, "From this computer: "), picker),
    named.form,
  );
  picker.addEventListener(
    "change",
    () =>
      putFiles(
        messages,
        workspace,
        async () => checkedToFit(workspace, await Promise.all([...picker.files ?? []].map(upload))),
      ),
  );
}

/** Reads a picked file, and has the server check and decode it. */
async function upload(file: File): Promise<CodeFile> {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is over 1 MB, which is the most that a file here can be.`);
  }
  const letters = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte));
  return request("post", "/page/read-file", {}, { name: file.name, base64: btoa(letters.join("")) });
}

/** Returns the files, or throws if one has a provided file's name or they would go over the limits. */
function checkedToFit(workspace: Workspace, files: CodeFile[]): CodeFile[] {
  const all = [...workspace.draft?.files ?? [], ...files];
  const given = files.find((file) => workspace.isProvided(file.name));
  if (given) throw new Error(`${given.name} belongs to the exercise. Give your file another name.`);
  if (all.length > MAX_FILES || new Blob([JSON.stringify(all)]).size > MAX_TOTAL_BYTES) {
    throw new Error(`There may be ${MAX_FILES} files, and 3 MB in all. Remove one first.`);
  }
  return files;
}

export async function showHistory(workspace: Workspace): Promise<void> {
  const { draft } = workspace;
  if (!draft) return;
  const { name } = draft;
  const list = el("div");
  const messages = open(
    "History",
    paragraph("Each check is kept. If you go back to one, the code that you have now is kept here too."),
    list,
    button("Start again from the starter", () => putFiles(messages, workspace, () => draft.lesson.starter)),
  );
  const row = ({ id, saved_at, status, passed, total }: Version) => {
    const when = new Date(saved_at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const rest = status === "unjudged" ? ", and the rest could not be judged" : "";
    const what = status ? `${passed} of ${count(total ?? 0, "test")} passed${rest}` : "Set aside";
    const back = button(
      "Go back to this",
      () =>
        putFiles(
          messages,
          workspace,
          () => request("get", "/page/lessons/{name}/versions/{number}", { name, number: id }),
        ),
      "quiet",
    );
    return tableRow(when, what, back);
  };
  await request("get", "/page/lessons/{name}/versions", { name }).then(
    (versions) => fill(list, versions.length > 0 && table({}, versions.map(row))),
    (error) => fill(messages, notice(messageOf(error))),
  );
}
