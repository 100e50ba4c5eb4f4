// Keeps a lesson's files saved, as a queue of edits on top of the server's draft.
//
// An edit stays in the browser's storage until the server has it, so it outlives the tab. Any tab that finds
// it there may send it, because the server applies each edit once. A Draft has one request under way at most,
// so answers cannot overtake each other.

import { messageOf } from "./dom.ts";
import { areSameFiles, edited, isSameFile, namesOf } from "./files.ts";
import { request, RequestError } from "./server.ts";
import * as storage from "./storage.ts";
import { isClass } from "./token.ts";
import type { CodeFile, DraftEdit, Lesson } from "./types.ts";

const PAUSE_MS = 400;
const RETRY_MS = 2000;
/** Tells the browser's other tabs that something was saved or checked, so that they reload it. */
export const otherTabs = new BroadcastChannel("sandtutor");
const drafts = new Map<string, Draft>();
let isAbandoned = false;

export type KeepReason = NonNullable<DraftEdit["keep"]>;
export type SaveState =
  | { kind: "saving" | "saved" | "clashed" }
  | { kind: "failed"; error: unknown }
  | { kind: "refused"; why: string; files: CodeFile[] };

/** An edit that the server may not have yet, with the key of its copy in the browser's storage. */
interface Pending {
  edit: DraftEdit;
  key: string;
  isCopied: boolean;
}

/** A lesson's files, with edits that the server does not have. */
export interface UnsavedWork {
  name: string;
  title: string;
  files: CodeFile[];
}

export function fetchLesson(name: string): Promise<Lesson> {
  return request("get", "/page/lessons/{name}", { name });
}

/** Whether any lesson has an edit that neither the server nor the browser's storage has. */
export function couldLoseWork(): boolean {
  return [...drafts.values()].some((draft) => draft.couldBeLost);
}

/** The learner's files for one lesson. It saves each change after a pause, and retries if that fails. */
export class Draft {
  files: CodeFile[] = [];
  onState: (state: SaveState) => void = () => {};
  /** Called when the files have changed by another tab's edit. */
  onOtherEdit: () => void = () => {};
  private readonly tab = crypto.getRandomValues(new Uint32Array(4)).join("-"); // `randomUUID` needs https.
  private saved: Lesson["draft"];
  private queue: Pending[] = [];
  private follows: Record<string, number> = {};
  private turn = Promise.resolve();
  private isStale = false;
  private timer = 0;
  private editedAt = 0;
  private notBefore = 0;

  private constructor(readonly name: string, public lesson: Lesson) {
    this.saved = lesson.draft;
  }

  /** This tab's one Draft of a lesson, with any edits that other tabs have left in storage. */
  static of(name: string, lesson: Lesson): Draft {
    const draft = drafts.get(lesson.key) ?? new Draft(name, lesson);
    drafts.set(lesson.key, draft);
    draft.lesson = lesson;
    if (lesson.draft.revision > draft.saved.revision) draft.saved = lesson.draft;
    if (!draft.queue.length) draft.takeLeftOvers();
    draft.files = draft.withPending();
    return draft;
  }

  /** Tries to save all of a person's edits in a class, also those that other tabs have left in storage. */
  static async saveAll(person: string): Promise<void> {
    await Promise.all([...drafts.values()].map((draft) => draft.save()));
    for (const [key, name] of lessonsInStorage(person)) {
      const lesson = await fetchLesson(name).catch(() => null);
      if (lesson?.key !== key) continue;
      const draft = drafts.get(key) ?? Draft.of(name, lesson);
      if (!draft.queue.length) draft.takeLeftOvers();
      await draft.sync();
    }
  }

  /** What would be lost with this tab and the browser's storage. */
  static unsaved(person: string): UnsavedWork[] {
    const found = new Map<string, UnsavedWork>();
    const add = (key: string, name: string, pending: Pending[]) => {
      const draft = drafts.get(key);
      const edits = pending.map(({ edit }) => edit).filter((edit) => !edit.keep);
      const files = edits.reduce(edited, draft?.saved.files ?? []);
      if (edits.length) found.set(key, { name, title: draft?.lesson.title ?? name, files });
    };
    for (const [key, name] of lessonsInStorage(person)) add(key, name, leftOvers(key));
    for (const [key, draft] of drafts) add(key, draft.name, draft.queue);
    return [...found.values()];
  }

  /** Stops saving and storing, for a page that is about to be left. */
  static abandonAll(): void {
    isAbandoned = true;
    for (const draft of drafts.values()) draft.queue = [];
  }

  get couldBeLost(): boolean {
    return this.queue.some(({ edit, isCopied }) => !isCopied && edit.keep !== "run");
  }

  /** The versions that are on their way into the history, oldest first. */
  get unsentVersions(): { reason: KeepReason; at: number; files: CodeFile[] }[] {
    return this.queue.flatMap(({ edit }, earlier) =>
      edit.keep ? [{ reason: edit.keep, at: edit.at, files: edited(this.withPending(earlier), edit) }] : []
    );
  }

  /** Writes one file. If the last edit was of that file alone, this one takes its place. */
  write(file: CodeFile): void {
    const last = this.queue.at(-1);
    const isReplaced = last?.edit.tab === this.tab && !last.edit.keep && !last.edit.order?.length &&
      last.edit.files[0]?.name === file.name;
    const added = this.add({ files: [file] }, isReplaced ? last : undefined);
    if (isReplaced && added.isCopied) storage.remove(last.key);
  }

  /** Makes the draft these files and no others, in this order. */
  change(files: CodeFile[]): void {
    const order = namesOf(files);
    const removed = namesOf(this.files).filter((name) => !order.includes(name));
    const written = files.filter((file) => !this.files.some((old) => isSameFile(file, old)));
    this.add({ files: written, removed, order });
  }

  /** Puts the present files into the history, with `instead` in place of those of the same names. */
  keep(reason: KeepReason, instead: CodeFile[] = []): void {
    this.add({ files: instead, keep: reason });
  }

  /** Sends the edits now. It resolves once they are saved, or once that has failed. */
  save(): Promise<void> {
    return this.turn = this.turn.then(() => this.exchange());
  }

  /** Loads what other tabs have saved, and then saves. */
  sync(): Promise<void> {
    this.isStale = true;
    return this.save();
  }

  private takeLeftOvers(): void {
    const found = this.queue = leftOvers(this.lesson.key);
    if (found.length) this.follows = Object.fromEntries(found.map(({ edit }) => [edit.tab, edit.at]));
  }

  /** The saved files, after the first `count` edits of the queue. */
  private withPending(count = Infinity): CodeFile[] {
    return this.queue.slice(0, count)
      .reduce((files, { edit }) => edit.keep ? files : edited(files, edit), this.saved.files);
  }

  private add(change: Pick<DraftEdit, "files"> & Partial<DraftEdit>, replaced?: Pending): Pending {
    // Where an unsaved edit hides a file's newer revision, the learner has not seen that revision.
    const names = touchedBy(change);
    const hiding = this.queue.filter(({ edit }) => touchedBy(edit).some((name) => names.includes(name)));
    const base = Math.min(this.saved.revision, ...hiding.map(({ edit }) => edit.base));
    const at = this.editedAt = Math.max(Date.now() / 1000, this.editedAt + 0.001);
    const edit = { base, at, tab: this.tab, follows: this.follows, is_left_over: false, ...change };
    const key = `unsaved:${this.lesson.key}:${this.tab}:${at}`;
    this.queue = this.queue.filter((one) => one !== replaced);
    // With storage full, a deletion must not be stored without the version that was kept before it.
    const added = {
      edit,
      key,
      isCopied: !isAbandoned && !this.couldBeLost && storage.write(key, JSON.stringify(edit)),
    };
    this.queue.push(added);
    this.files = this.withPending();
    if (!edit.keep) this.onState({ kind: "saving" });
    this.saveIn(PAUSE_MS);
    return added;
  }

  private saveIn(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), milliseconds);
  }

  private async exchange(): Promise<void> {
    if (isAbandoned) return;
    if (performance.now() < this.notBefore) return this.saveIn(this.notBefore - performance.now());
    try {
      if (this.isStale) await this.load();
      while (this.queue[0]) await this.sendNext(this.queue[0]);
    } catch (error) {
      const wait = error instanceof RequestError ? 1000 * error.retryAfter : 0;
      this.notBefore = performance.now() + wait;
      this.isStale = true; // Another server may answer next.
      if (this.queue.some(({ edit }) => edit.keep !== "run")) this.onState({ kind: "failed", error });
      if (this.queue.length) this.saveIn(wait || RETRY_MS);
    }
  }

  private async load(): Promise<void> {
    const { revision } = this.saved;
    this.isStale = false;
    const { key, draft } = await fetchLesson(this.name);
    if (key !== this.lesson.key) {
      const remedy = isClass ? "Tell your teacher." : "Start it again with the one that this is from.";
      throw new Error(`sandtutor now serves another course. ${remedy}`);
    }
    this.adopt(draft, revision);
  }

  /** Sends the first edit. At a class's cap on data, a later one may make room, so all are then tried as one. */
  private async sendNext(first: Pending): Promise<void> {
    try {
      await this.send(first.edit, [first]);
    } catch (error) {
      const all = [...this.queue];
      if (!(isClass && error instanceof RequestError && error.status === 507 && all[1])) throw error;
      const [files, touched] = [this.withPending(), all.flatMap(({ edit }) => touchedBy(edit))];
      const order = namesOf(files);
      await this.send({
        ...all.at(-1)!.edit,
        keep: undefined,
        base: Math.min(...all.map(({ edit }) => edit.base)),
        files: files.filter(({ name }) => touched.includes(name)),
        removed: namesOf(this.saved.files).filter((name) => !order.includes(name)),
        order,
      }, all);
    }
  }

  /** Sends an edit, and takes those that it `covers` off the queue. */
  private async send(edit: DraftEdit, covers: Pending[]): Promise<void> {
    const { revision } = this.saved;
    const answer = await request("put", "/page/lessons/{name}/draft", { name: this.name }, edit)
      .catch((error) => {
        // An edit that no server would ever take must not hold up those behind it.
        if (!(error instanceof RequestError && [400, 413].includes(error.status))) throw error;
        this.onState({ kind: "refused", why: messageOf(error), files: edit.files });
        return null;
      });
    this.queue = this.queue.filter((one) => !covers.includes(one));
    for (const { key } of covers) storage.remove(key);
    this.adopt(answer?.draft ?? this.saved, revision);
    if (answer?.has_clashed) this.onState({ kind: "clashed" });
    if (!this.queue.length) this.onState({ kind: "saved" });
    otherTabs.postMessage(answer?.has_clashed ? { clashed: this.lesson.key } : {});
  }

  /** Takes the server's draft, in answer to a request that was made when `known` was the latest revision. */
  private adopt(draft: Lesson["draft"], known: number): void {
    const shown = this.files;
    if (draft.revision < known) {
      // The server has lost work, as in a new container. This tab still has it.
      this.saved = draft;
      this.add({ files: shown, order: namesOf(shown), base: 0 });
    } else if (draft.revision >= this.saved.revision) this.saved = draft;
    const files = this.withPending();
    if (areSameFiles(files, shown)) return;
    this.files = files;
    this.onOtherEdit();
  }
}

/** The names of the files that an edit writes or removes. */
function touchedBy({ files, removed = [], keep }: Pick<DraftEdit, "files" | "removed" | "keep">): string[] {
  return keep ? [] : [...namesOf(files), ...removed];
}

/** A lesson's edits in the browser's storage, oldest first. */
function leftOvers(lessonKey: string): Pending[] {
  return storage.keysUnder(`unsaved:${lessonKey}:`).flatMap((key) => {
    const edit = parseEdit(storage.read(key));
    return edit ? [{ edit, key, isCopied: true }] : [];
  }).sort((one, other) => one.edit.at - other.edit.at);
}

/** The key and the name of each lesson in which a person of a class has edits in the browser's storage. */
function lessonsInStorage(person: string): Map<string, string> {
  const keys = storage.keysUnder(`unsaved:${person}/`).map((key) => key.split(":").slice(1, -2).join(":"));
  return new Map(keys.map((key) => [key, key.split("/").at(-1)!]));
}

/** An edit from the browser's storage, or null if it is gone or damaged. */
function parseEdit(text: string | null): DraftEdit | null {
  try {
    const { files, base, at, tab = "", removed, order, keep, follows } = JSON.parse(text ?? "");
    return { files: [...files], base, at, tab, removed, order, keep, follows, is_left_over: true };
  } catch {
    return null;
  }
}
