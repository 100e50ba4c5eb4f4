// The learner's working area: the file tabs, the editor, and the label that says whether the code is saved.

import { RunCommand } from "./command.ts";
import { byId, el, fill, onPress, showBanner } from "./dom.ts";
import { Draft, fetchLesson, merged, type SaveState } from "./draft.ts";
import { Editor, type HighlightKind } from "./editor.ts";
import type { CodeFile } from "./types.ts";

export const CLASHED = "This code was also changed in another tab. That version is kept under History.";
const NOT_TEXT = "This file is large, or is not UTF-8 text, so it is not shown. Your program can open it.";

/** Shows one lesson's Draft at a time, and passes the learner's edits on to it. */
export class Workspace {
  draft: Draft | null = null;
  onChange: () => void = () => {};
  onFirstSave: () => void = () => {};
  readonly command = new RunCommand();
  private readonly editor = new Editor(byId("editor"), (name, text) => this.edit({ name, text }));
  private current = "";
  private hasFailed = false;

  constructor() {
    byId("tabs").addEventListener("keydown", (event) => this.moveAlongTabs(event));
    onPress(byId("remove-file"), () => this.removeCurrent());
    addEventListener("beforeunload", (event) => this.draft?.couldBeLost && event.preventDefault());
    addEventListener("blur", () => this.draft?.save());
  }

  open(draft: Draft): void {
    this.draft?.save();
    this.draft = draft;
    this.hasFailed = false;
    draft.onState = (state) => this.draft === draft && this.showState(state);
    this.editor.forget();
    fill(byId("saved"));
    this.select(draft.files[0]?.name ?? "");
  }

  /** Loads what another browser tab has saved, unless this one has unsaved edits. */
  async sync(): Promise<void> {
    const { draft } = this;
    if (!draft?.isSaved) return;
    const lesson = await fetchLesson(draft.name);
    if (this.draft !== draft || !draft.isSaved || (lesson.draft?.revision ?? 0) <= draft.revision) return;
    draft.adopt(lesson);
    this.changed();
  }

  /** Whether this is one of the exercise's read-only files. */
  isProvided(name: string): boolean {
    return this.draft?.lesson.provided.some((file) => file.name === name) ?? false;
  }

  has(name: string): boolean {
    return this.tabs.some((file) => file.name === name);
  }

  /** Adds these files. Any file that they replace is kept in the history. */
  async put(files: CodeFile[]): Promise<void> {
    const { draft } = this;
    if (files.some((file) => this.has(file.name))) await draft?.replace(files);
    else draft?.change(merged(draft.files, files));
    this.current = files[0]?.name ?? this.current;
    this.changed();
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
    this.draft?.change(merged(this.draft.files, [file]));
    this.onChange();
  }

  private async removeCurrent(): Promise<void> {
    const { draft, current } = this;
    await draft?.replace([]).then(
      () => draft.change(draft.files.filter((file) => file.name !== current)),
      (error) => showBanner(error.message),
    );
    this.changed();
    this.focus();
  }

  private select(name: string): void {
    const { tabs } = this;
    const file = tabs.find((one) => one.name === name) ?? tabs[0];
    if (!file) return;
    this.current = file.name;
    const isProvided = this.isProvided(file.name);
    this.editor.show(file.name, file.text ?? NOT_TEXT, isProvided || file.text == null);
    fill(byId("tabs"), ...tabs.map((one) => this.tab(one.name)));
    if (this.draft) this.command.update(this.draft.lesson, tabs.map((one) => one.name), file.name);
    byId("editor").setAttribute("aria-label", file.name);
    byId("remove-file").hidden = isProvided ||
      !!this.draft?.lesson.starter.some((one) => one.name === file.name);
  }

  private tab(name: string): HTMLElement {
    const isCurrent = name === this.current;
    const tab = el(
      "button",
      { type: "button", role: "tab", "aria-controls": "editor", "aria-selected": String(isCurrent) },
      this.isProvided(name) ? `${name} (read only)` : name,
    );
    tab.tabIndex = isCurrent ? 0 : -1;
    onPress(tab, () => this.selectByTab(name));
    return tab;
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
    const words =
      { saving: "Saving…", saved: "Saved", clashed: "Saved", failed: "Not saved yet" }[state.kind];
    if (state.kind === "saving" && this.hasFailed) return;
    fill(byId("saved"), words);
    byId("saved").classList.toggle("bad", state.kind === "failed");
    if (state.kind === "failed" && !this.hasFailed) {
      showBanner(`${state.why} Keep this tab open, and your code will be saved when it can be.`);
    } else if (state.kind === "clashed") showBanner(CLASHED);
    else if (state.kind === "saved" && this.hasFailed) showBanner(null);
    this.hasFailed = state.kind === "failed";
    if (state.kind === "saved" && this.draft?.revision === 1) this.onFirstSave();
  }
}
