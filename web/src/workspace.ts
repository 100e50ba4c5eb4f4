// The learner's working area: the file tabs, the editor, and the label that says whether the code is saved.

import { RunCommand } from "./command.ts";
import { downloadAll } from "./download.ts";
import { button, byId, type Child, el, fill, messageOf, onPress, showBanner } from "./dom.ts";
import { couldLoseWork, type Draft, type SaveState } from "./draft.ts";
import { Editor, type HighlightKind } from "./editor.ts";
import { isPython, MAX_DRAFT_BYTES, MAX_FILES, merged, namesOf, sizeOf } from "./files.ts";
import { isOutage } from "./server.ts";
import type { CodeFile } from "./types.ts";

export const CLASHED = "This code was also changed in another tab. The other version is kept under History.";
const NOT_TEXT = "This file is large, or is not UTF-8 text, so it is not shown. Your program can open it.";
const TOO_LARGE = `There may be ${MAX_FILES} files, and ${MAX_DRAFT_BYTES / 1e6} MB in all.`;

/** Shows one lesson's Draft at a time, and passes the learner's edits on to it. */
export class Workspace {
  draft: Draft | null = null;
  readonly command = new RunCommand();
  onChange: () => void = () => {};
  onSaved: () => void = () => {};
  private readonly editor = new Editor(byId("editor"), {
    mayGrow: (name, text) => this.mayGrow({ name, text }),
    onLargeDeletion: (name, text) => this.keepBeforeDeletion({ name, text }),
    onEdit: (name, text) => this.edit({ name, text }),
  });
  /** A line above the editor, for what has just happened to a file. */
  private readonly note = el("div", { id: "file-note", role: "status" });
  /** The files that Undo can bring back, each with its place among the tabs. */
  private removed: { file: CodeFile; place: number }[] = [];
  private current = "";
  private hasFailed = false;
  private failure = "";

  constructor() {
    byId("editor").before(this.note);
    byId("tabs").addEventListener("keydown", (event) => this.moveAlongTabs(event));
    onPress(byId("remove-file"), () => this.removeCurrent());
    addEventListener("beforeunload", (event) => couldLoseWork() && event.preventDefault());
    addEventListener("blur", () => this.draft?.save());
    document.addEventListener("visibilitychange", () => document.hidden && this.draft?.save());
  }

  /** The name of the file in the editor. */
  get openFile(): string {
    return this.current;
  }

  open(draft: Draft): void {
    this.draft?.save();
    this.draft = draft;
    this.hasFailed = false;
    this.failure = "";
    this.removed = [];
    draft.onState = (state) => this.draft === draft && this.showState(state);
    draft.onOtherEdit = () => this.draft === draft && this.changed();
    this.editor.forget();
    fill(byId("saved"));
    fill(this.note);
    this.select(draft.files[0]?.name ?? "");
  }

  /** Whether this is one of the exercise's read-only files. */
  isProvided(name: string): boolean {
    return this.draft?.lesson.provided.some((file) => file.name === name) ?? false;
  }

  has(name: string): boolean {
    return this.tabs.some((file) => file.name === name);
  }

  /** Adds these files, or throws. Any file that they replace is kept in the history. */
  put(files: CodeFile[]): void {
    const all = merged(this.draft?.files ?? [], files);
    this.checkNames(namesOf(files), namesOf(all));
    this.change(all, files[0]?.name, files.some((file) => this.has(file.name)));
  }

  /** Makes the files exactly these, or throws. The present ones are kept in the history. */
  restore(files: CodeFile[]): void {
    this.change(files, this.current, true);
    this.removed = [];
    fill(this.note);
  }

  /** Gives a file another name, or throws. */
  rename(from: string, to: string): void {
    const files = this.draft?.files ?? [];
    if (!this.has(from)) throw new Error(`There is no ${from} any more.`);
    if (from === to) return;
    if (this.has(to)) throw new Error(`There is a ${to} already.`);
    if (this.isLastProgram(from) && !isPython(to)) {
      throw new Error("This is your only program, so its name must end in `.py`.");
    }
    const renamed = files.map((file) => file.name === from ? { ...file, name: to } : file);
    this.checkNames([to], namesOf(renamed));
    this.change(renamed, to, false);
  }

  /** Opens the file and highlights the line. With no file or line, it only clears the highlight. */
  highlight(file: string | null | undefined, line: number | null | undefined, kind?: HighlightKind): void {
    this.editor.highlight(null);
    if (!file || !line || !this.has(file)) return;
    if (file !== this.current) this.select(file);
    this.editor.highlight(line, kind);
  }

  focus(file?: string, line?: number): void {
    if (file && this.has(file)) this.select(file);
    this.editor.focus(line);
  }

  private get tabs(): CodeFile[] {
    return merged(this.draft?.files ?? [], this.draft?.lesson.provided ?? []);
  }

  private changed(): void {
    this.select(this.current);
    this.onChange();
  }

  private edit(file: CodeFile): void {
    this.draft?.write(file);
    this.onChange();
  }

  private keepBeforeDeletion(file: CodeFile): void {
    const isStarter = this.draft?.lesson.starter.some((one) =>
      one.name === file.name && one.text === file.text
    );
    if (!isStarter) this.draft?.keep("deletion", [file]);
  }

  private mayGrow(file: CodeFile): boolean {
    const fits = sizeOf(merged(this.draft?.files ?? [], [file])) <= MAX_DRAFT_BYTES;
    if (!fits) this.showNote(`That is too much text, so it was not added. ${TOO_LARGE}`);
    return fits;
  }

  /** Throws if a new name is a provided file's, or is both a file and a folder among `all` the names. */
  private checkNames(names: string[], all: string[]): void {
    const others = [...all, ...namesOf(this.draft?.lesson.provided ?? [])];
    for (const name of names) {
      if (this.isProvided(name)) {
        throw new Error(`${name} belongs to the exercise. Give your file another name.`);
      }
      const other = others.find((one) => one.startsWith(`${name}/`) || name.startsWith(`${one}/`));
      if (other) {
        throw new Error(`${name} cannot be beside ${other}: a file and a folder would share a name.`);
      }
    }
  }

  /** Replaces the list of files and opens one, or throws if they would grow past the limits. */
  private change(files: CodeFile[], toOpen: string | undefined, keepsPresent: boolean): void {
    const { draft } = this;
    if (!draft) return;
    const isTooMany = files.length > Math.max(MAX_FILES, draft.files.length);
    if (isTooMany || sizeOf(files) > Math.max(MAX_DRAFT_BYTES, sizeOf(draft.files))) {
      throw new Error(`${TOO_LARGE} This would be more, so nothing was changed.`);
    }
    if (keepsPresent) draft.keep("replaced");
    draft.change(files);
    this.current = toOpen ?? this.current;
    this.changed();
  }

  private isLastProgram(name: string): boolean {
    return isPython(name) && !this.draft?.lesson.required.length &&
      namesOf(this.draft?.files ?? []).filter(isPython).length === 1;
  }

  private removeCurrent(): void {
    const files = this.draft?.files ?? [];
    const file = files.find((one) => one.name === this.current);
    if (!file) return;
    this.removed.push({ file, place: files.indexOf(file) });
    this.change(files.filter((one) => one !== file), undefined, true);
    this.offerUndo();
    this.note.querySelector("button")?.focus();
  }

  private offerUndo(problem = ""): void {
    const last = this.removed.at(-1);
    if (!last) return fill(this.note);
    this.showNote(problem || `You removed ${last.file.name}.`, button("Undo", () => this.undoRemoval()));
  }

  private undoRemoval(): void {
    const { file, place } = this.removed.at(-1)!;
    const files = [...this.draft?.files ?? []];
    files.splice(place, 0, file);
    try {
      if (this.has(file.name)) throw new Error(`There is a new ${file.name}. Rename it first.`);
      this.checkNames([file.name], namesOf(files));
      this.change(files, file.name, false);
      this.removed.pop();
      this.offerUndo();
    } catch (error) {
      this.offerUndo(messageOf(error));
    }
    this.focus();
  }

  private showNote(words: string, action?: Child): void {
    const dismiss = () => {
      this.removed = [];
      fill(this.note);
      this.focus();
    };
    fill(this.note, el("span", {}, words), action, button("Dismiss", dismiss, "quiet"));
  }

  private select(name: string): void {
    const { tabs } = this;
    const file = tabs.find((one) => one.name === name) ?? tabs[0];
    if (!file) return;
    this.current = file.name;
    const isProvided = this.isProvided(file.name);
    this.editor.show(file.name, file.text ?? NOT_TEXT, isProvided || file.text == null);
    this.showTabs(namesOf(tabs));
    if (this.draft) this.command.update(this.draft.lesson, namesOf(tabs), file.name);
    byId("editor").setAttribute("aria-label", file.name);
    const isFixed = isProvided || !!this.draft?.lesson.required.includes(file.name);
    byId("rename-file").hidden = isFixed;
    byId("remove-file").hidden = isFixed || this.isLastProgram(file.name);
  }

  /** Tabs that stay the same are not replaced: that would take their focus, or swallow a click. */
  private showTabs(names: string[]): void {
    const list = byId("tabs");
    const labels = names.map((name) => this.isProvided(name) ? `${name} (read only)` : name);
    if (labels.join("\n") !== [...list.children].map((tab) => tab.textContent).join("\n")) {
      fill(list, ...names.map((name, at) => button(labels[at]!, () => this.selectByTab(name))));
    }
    list.querySelectorAll("button").forEach((tab, at) => {
      const isCurrent = names[at] === this.current;
      tab.setAttribute("role", "tab");
      tab.setAttribute("aria-controls", "editor");
      tab.setAttribute("aria-selected", String(isCurrent));
      tab.tabIndex = isCurrent ? 0 : -1;
    });
  }

  private selectByTab(name: string): void {
    this.select(name);
    document.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus();
  }

  private moveAlongTabs(event: KeyboardEvent): void {
    const names = this.tabs.map((file) => file.name);
    const at = names.indexOf(this.current);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.selectByTab(names.at(to) ?? "");
  }

  private showState(state: SaveState): void {
    switch (state.kind) {
      case "saving":
        return this.hasFailed ? undefined : this.showLabel("Saving…");
      case "saved":
        this.showLabel("Saved");
        if (this.failure && byId("banner").textContent === this.failure) showBanner(null);
        this.failure = "";
        return this.onSaved();
      case "clashed":
        return showBanner(CLASHED);
      case "refused":
        return this.showNote(
          `An edit could not be saved, and was taken back. ${state.why}`,
          button("Download it", () => downloadAll("unsaved", state.files)),
        );
      case "failed": {
        this.showLabel("Not saved yet", true);
        const words = `${
          messageOf(state.error)
        } Keep this tab open, and your code will be saved when it can be.`;
        if (isOutage(state.error) || byId("banner").textContent === words) return;
        showBanner(this.failure = words);
      }
    }
  }

  private showLabel(words: string, hasFailed = false): void {
    this.hasFailed = hasFailed;
    fill(byId("saved"), words);
    byId("saved").classList.toggle("bad", hasFailed);
  }
}
