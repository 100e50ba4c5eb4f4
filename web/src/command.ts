// What Run runs: the file that is named beside the button, and the arguments. Both are kept for each lesson.

import { byId, el, fill, onPress } from "./dom.ts";
import * as storage from "./storage.ts";
import type { Lesson } from "./types.ts";

/** The choice that follows the open tab. No file can have this name. */
const OPEN_FILE = "/open";

/** The controls for the file and the arguments of a run. */
export class RunCommand {
  private readonly menu = byId("run-choice") as HTMLSelectElement;
  private readonly input = byId("arguments") as HTMLInputElement;
  private readonly toggle = byId("show-arguments");
  private lessonKey = "";
  private runnable: string[] = [];
  private chosen = "";
  private lastOpened = "";

  constructor() {
    this.menu.addEventListener("change", () => {
      this.chosen = this.menu.value;
      this.remember("file", this.chosen);
    });
    this.input.addEventListener("input", () => this.remember("arguments", this.input.value));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing && !event.ctrlKey && !event.metaKey) {
        byId("run").click();
      }
    });
    onPress(this.toggle, () => {
      this.showArguments(!this.usesArguments);
      this.remember("uses-arguments", this.usesArguments ? "yes" : "");
      if (this.usesArguments) this.input.focus();
    });
  }

  /** The file to run. */
  get entry(): string {
    return this.menu.value === OPEN_FILE ? this.lastOpened : this.menu.value;
  }

  /** The arguments as typed. While their box is closed, there are none. */
  get arguments(): string {
    return this.usesArguments ? this.input.value.trim() : "";
  }

  /** Follows the tabs. `names` are the lesson's files, and `open` is the one in the editor. */
  update(lesson: Lesson, names: string[], open: string): void {
    const isNew = lesson.key !== this.lessonKey;
    this.lessonKey = lesson.key;
    if (isNew) {
      this.chosen = this.recall("file");
      this.input.value = this.recall("arguments");
      this.showArguments(!!this.recall("uses-arguments"));
    }
    const first = lesson.starter[0]?.name;
    this.runnable = names.filter((name) => name === first || name.endsWith(".py"));
    this.lastOpened = this.firstRunnable(open, isNew ? "" : this.lastOpened, first);
    fill(
      this.menu,
      ...this.runnable.map((name) => el("option", { value: name }, name)),
      el("option", { value: OPEN_FILE }, `${this.lastOpened} (the open file)`),
    );
    this.menu.value = this.chosen === OPEN_FILE ? OPEN_FILE : this.firstRunnable(this.chosen, first);
    this.menu.hidden = this.runnable.length < 2;
    byId("run-file").hidden = !this.menu.hidden;
    this.showEntry();
  }

  private firstRunnable(...names: (string | undefined)[]): string {
    return names.find((name) => name && this.runnable.includes(name)) ?? this.runnable[0] ?? "";
  }

  private get usesArguments(): boolean {
    return this.toggle.getAttribute("aria-expanded") === "true";
  }

  private showArguments(isShown: boolean): void {
    this.toggle.setAttribute("aria-expanded", String(isShown));
    byId("command").hidden = !isShown;
  }

  private showEntry(): void {
    fill(byId("run-file"), this.entry);
    fill(byId("command-start"), commandLine(this.entry, ""));
  }

  private recall(what: string): string {
    return storage.read(`run-${what}:${this.lessonKey}`) ?? "";
  }

  private remember(what: string, value: string): void {
    storage.write(`run-${what}:${this.lessonKey}`, value);
    this.showEntry();
  }
}

/** The command that would run the same at a terminal. */
export function commandLine(entry: string, typed: string): string {
  const quoted = /^[\p{L}\p{N}_./-]+$/u.test(entry) ? entry : `'${entry.replaceAll("'", `'"'"'`)}'`;
  return `python ${quoted} ${typed}`.trim();
}
