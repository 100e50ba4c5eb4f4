// Keeps a lesson's files saved. Until the server has an edit, the browser holds a copy of it too.

import { messageOf } from "./dom.ts";
import { request } from "./server.ts";
import * as storage from "./storage.ts";
import type { CodeFile, DraftEdit, Lesson } from "./types.ts";

const PAUSE_MS = 400;
const RETRY_MS = 2000;
/** Tells the browser's other tabs that something was saved or checked, so that they reload it. */
export const otherTabs = new BroadcastChannel("sandtutor");

export type SaveState = { kind: "saving" | "saved" | "clashed" } | { kind: "failed"; why: string };

function put(name: string, edit: DraftEdit) {
  return request("put", "/page/lessons/{name}/draft", { name }, edit);
}

export function fetchLesson(name: string): Promise<Lesson> {
  return request("get", "/page/lessons/{name}", { name });
}

/**
 * Fetches a lesson, after sending the server any edits that a closed tab or a stopped server left in storage.
 * If the newest of those cannot be saved, it is returned as `unsaved`.
 */
export async function openLesson(
  name: string,
): Promise<{ lesson: Lesson; hasClashed: boolean; unsaved?: DraftEdit }> {
  const lesson = await fetchLesson(name);
  const leftOver = storage.keysUnder(`unsaved:${lesson.key}:`)
    .map((key) => ({ key, text: storage.read(key) }))
    .flatMap(({ key, text }) => (text ? { key, text, save: JSON.parse(text) as DraftEdit } : []))
    .sort((one, other) => one.save.at - other.save.at);
  let hasClashed = false;
  let unsaved;
  for (const { key, text, save } of leftOver) {
    const saved = await put(name, { ...save, is_left_over: true }).catch(() => null);
    unsaved = saved ? undefined : save;
    hasClashed ||= saved?.has_clashed ?? false;
    if (saved && storage.read(key) === text) storage.remove(key);
  }
  return { lesson: leftOver.length ? await fetchLesson(name) : lesson, hasClashed, unsaved };
}

/** The learner's files for one lesson. It saves each change after a pause, and retries if that fails. */
export class Draft {
  files: CodeFile[] = [];
  revision = 0;
  onState: (state: SaveState) => void = () => {};
  private readonly copyKey: string;
  private isDirty = false;
  private isCopied = false;
  private isSaving = false;
  private keepsLast = false;
  private timer = 0;
  private editedAt = 0;

  constructor(readonly name: string, readonly lesson: Lesson) {
    this.copyKey = `unsaved:${lesson.key}:${crypto.randomUUID()}`;
    this.adopt(lesson);
  }

  /** Takes the server's draft, over the starter: a teacher may have added a file since it was saved. */
  adopt({ draft, starter }: Lesson): void {
    this.files = merged(starter, draft?.files ?? []);
    this.revision = draft?.revision ?? 0;
  }

  /** Continues from an edit that could not be saved before the page was reloaded. */
  resume({ files, base }: DraftEdit): void {
    this.revision = base;
    this.change(merged(this.lesson.starter, files));
  }

  get isSaved(): boolean {
    return !this.isDirty;
  }

  /** Whether there is an edit that neither the server nor the browser's storage has. */
  get couldBeLost(): boolean {
    return this.isDirty && !this.isCopied;
  }

  change(files: CodeFile[]): void {
    this.files = files;
    this.isDirty = true;
    this.editedAt = Date.now() / 1000;
    this.copy();
    this.onState({ kind: "saving" });
    this.saveIn(PAUSE_MS);
  }

  /** Overwrites files, and keeps the present version in the history. Throws if that cannot be saved first. */
  async replace(files: CodeFile[]): Promise<void> {
    while (this.isSaving) await new Promise((resume) => setTimeout(resume, 20));
    await this.save();
    if (this.isDirty) throw new Error("Your code is not saved yet, so it was left as it is.");
    this.keepsLast = true;
    this.change(merged(this.files, files));
  }

  private get pending(): DraftEdit {
    return {
      files: this.files,
      base: this.revision,
      at: this.editedAt,
      keep_last: this.keepsLast,
      is_left_over: false,
    };
  }

  /** Keeps the unsaved edit in the browser's storage. */
  private copy(): void {
    this.isCopied = storage.write(this.copyKey, JSON.stringify(this.pending));
    if (!this.isCopied) storage.remove(this.copyKey); // An older copy must not pass for the newest.
  }

  private saveIn(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), milliseconds);
  }

  async save(): Promise<void> {
    if (!this.isDirty || this.isSaving) return;
    if (this.isCopied && storage.read(this.copyKey) === null) {
      this.isDirty = false; // Another tab has opened this lesson since, and sent our copy to the server.
      return this.onState({ kind: "saved" });
    }
    const sent = this.pending;
    this.isSaving = true;
    try {
      const saved = await put(this.name, sent);
      this.revision = saved.revision;
      this.keepsLast = false;
      this.isDirty = this.files !== sent.files;
      if (this.isDirty) this.change(this.files);
      else storage.remove(this.copyKey);
      this.onState({ kind: saved.has_clashed ? "clashed" : this.isDirty ? "saving" : "saved" });
      otherTabs.postMessage("saved");
    } catch (error) {
      this.onState({ kind: "failed", why: messageOf(error) });
      this.saveIn(RETRY_MS);
    } finally {
      this.isSaving = false;
    }
  }
}

/** Both lists of files as one. Where a name is in both, the newer file wins. */
export function merged(files: CodeFile[], newer: CodeFile[]): CodeFile[] {
  return [...new Map([...files, ...newer].map((file) => [file.name, file])).values()];
}
