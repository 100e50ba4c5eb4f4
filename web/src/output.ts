// Shows a running program's output, the box in which to answer `input()`, and the files that it wrote.

import { add, announce, button, type Child, count, el, fill, textBlock } from "./dom.ts";
import { downloadFile } from "./download.ts";
import * as storage from "./storage.ts";
import type { OutputFile } from "./types.ts";

/** A terminal's codes for colours, and for erasing a line. */
// deno-lint-ignore no-control-regex
const CODES = /\x1b\[[0-9;]{0,40}[mK]/g;
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/svg+xml"];

/** The most that is shown of each end of the output. The server leaves out only what is beyond these. */
const MAX = { lines: 1000, characters: 50_000, spans: 500 };

/** One end of the output, with a span for each run of text in one style. It keeps count of its size. */
class OutputEnd {
  readonly element = el("span");
  private lines = 0;
  private characters = 0;

  /** Adds as much of the text as fits, and returns the rest. */
  fill(text: string, style: string): string {
    if (this.element.childElementCount >= MAX.spans) return text;
    const length = Math.min(afterLines(text, MAX.lines - this.lines), MAX.characters - this.characters);
    this.append(text.slice(0, length), style);
    return text.slice(length);
  }

  /** Adds the text, and drops the oldest to make room. Returns the number of lines dropped, or null if all fits. */
  roll(text: string, style: string): number | null {
    // Chromium lays out visible text again at each change to it. A fresh copy waits for the next frame.
    if (this.lines + countLines(text) > MAX.lines || this.characters + text.length > MAX.characters) {
      for (const span of [this.element.firstChild, this.element.lastChild]) {
        span?.replaceWith(span.cloneNode(true));
      }
    }
    this.append(text, style);
    const { lines, characters } = this;
    while (this.lines > MAX.lines || this.characters > MAX.characters || this.hasExtraSpan) {
      const oldest = this.element.firstChild?.firstChild as Text;
      const length = this.hasExtraSpan
        ? oldest.length
        : Math.max(afterLines(oldest.data, this.lines - MAX.lines), this.characters - MAX.characters);
      this.count(oldest.data.slice(0, length), -1);
      oldest.deleteData(0, length);
      if (!oldest.length) this.element.firstChild?.remove();
    }
    return characters === this.characters ? null : lines - this.lines;
  }

  /** Drops the text after the last newline. Returns whether there is a newline. */
  eraseLine(): boolean {
    for (let span; (span = this.element.lastChild); span.remove()) {
      const text = span.firstChild as Text;
      const from = text.data.lastIndexOf("\n") + 1;
      this.characters -= text.length - from;
      text.deleteData(from, text.length);
      if (from) return true;
    }
    return false;
  }

  /** Drops everything, and returns the number of lines dropped. */
  clear(): number {
    const { lines } = this;
    this.lines = this.characters = 0;
    fill(this.element);
    return lines;
  }

  private get hasExtraSpan(): boolean {
    return this.element.childElementCount > MAX.spans;
  }

  private append(text: string, style: string): void {
    if (!text) return;
    const last = this.element.lastElementChild;
    if (last?.className === style) (last.firstChild as Text).appendData(text);
    else this.element.append(el("span", { class: style }, text));
    this.count(text, 1);
  }

  private count(text: string, sign: number): void {
    this.lines += sign * countLines(text);
    this.characters += sign * text.length;
  }
}

/** The text as it is shown: what follows a carriage return takes the place of its line. */
export function asShown(text: string): string {
  const lines = text.replace(CODES, "").split("\n");
  return lines.map((line) => line.split("\r").filter(Boolean).at(-1) ?? "").join("\n");
}

function countLines(text: string): number {
  return text.split("\n").length - 1;
}

/** The index after the first `lines` lines of the text, or its length if it has fewer. */
function afterLines(text: string, lines: number): number {
  let at = 0;
  for (let line = 0; line < lines && at < text.length; line++) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

/**
 * The program's output and the learner's typed lines, in order, as a terminal would show them.
 * Of a long output it keeps the start and the end, so the browser's work does not grow with the output.
 */
export class OutputPane {
  private readonly start = new OutputEnd();
  private readonly end = new OutputEnd();
  private readonly gap = el("span", { class: "gap", hidden: "" });
  readonly element = el("pre", { class: "output" }, this.start.element, this.gap, this.end.element);
  private isStartFull = false;
  private endsInReturn = false;
  private linesLeftOut = 0;
  private asking: HTMLElement | null = null;
  private unread = "";

  /** The line above the output: the command that was run, and the choice to wrap long lines. */
  header(command: string): HTMLElement {
    const box = el("input", { type: "checkbox" });
    box.checked = this.element.classList.toggle("wrapped", storage.read("wrap") === "true");
    box.addEventListener("change", () => {
      storage.write("wrap", String(this.element.classList.toggle("wrapped", box.checked)));
    });
    return el("div", { class: "ran" }, el("code", {}, command), el("label", {}, box, " Wrap lines"));
  }

  /** Returns what was printed since the last call, for a screen reader to speak. */
  takeUnread(): string {
    const words = this.unread.trim();
    this.unread = "";
    return words;
  }

  write(text: string, style: string): void {
    const plain = (this.endsInReturn ? "\r" : "") + text.replace(CODES, "");
    this.endsInReturn = plain.endsWith("\r");
    if (/^[^\r\n]*\r+[^\r\n]/.test(plain)) this.eraseLine();
    const shown = asShown(plain);
    if (style === "") this.unread = (this.unread + shown).slice(-500);
    const rest = this.isStartFull ? shown : this.start.fill(shown, style);
    if (!rest) return;
    this.isStartFull = true;
    const dropped = this.end.roll(rest, style);
    if (dropped !== null) this.showGap(dropped);
  }

  private eraseLine(): void {
    this.unread = this.unread.slice(0, this.unread.lastIndexOf("\n") + 1);
    if (!this.end.eraseLine() && this.gap.hidden) this.start.eraseLine();
  }

  /** Notes that the server left out some output here. */
  skip(lines: number): void {
    this.isStartFull = true;
    this.showGap(lines + this.end.clear());
  }

  /** If some output is not shown, adds a button that saves all of it. */
  offerAll(text: string): void {
    if (this.gap.hidden || !text) return;
    add(this.gap, " ", button("Download all the output", () => downloadFile({ name: "output.txt", text })));
  }

  private showGap(lines: number): void {
    this.linesLeftOut += lines;
    const what = this.linesLeftOut ? count(this.linesLeftOut, "line") : "Part of a long line";
    fill(this.gap, `${what} ${this.linesLeftOut > 1 ? "are" : "is"} not shown here.`);
    this.gap.hidden = false;
  }

  /** Shows the input box. `send` gets the typed line, or null for the end of the input. */
  ask(send: (line: string | null) => void, takesFocus: boolean): void {
    const label = this.takeUnread() || "Your program is waiting for input";
    const input = el("input", {
      type: "text",
      "aria-label": label,
      autocapitalize: "off",
      spellcheck: "false",
    });
    const answer = (line: string | null) => {
      this.stopAsking();
      if (line !== null) this.write(`${line}\n`, "typed");
      send(line);
    };
    input.addEventListener("keydown", (event) => {
      const isEnd = event.ctrlKey && event.key === "d";
      const isLine = event.key === "Enter" && !event.isComposing && !event.ctrlKey && !event.metaKey;
      if (!isEnd && !isLine) return;
      event.preventDefault();
      answer(isEnd && !input.value ? null : input.value);
    });
    this.stopAsking();
    this.asking = el(
      "span",
      { class: "asking" },
      el("wbr"),
      input,
      el("span", { class: "soft" }, " then Enter"),
      // A tablet's keyboard has no Ctrl+D.
      matchMedia("(pointer: coarse)").matches && button("End the input", () => answer(null), "quiet"),
    );
    this.element.append(this.asking);
    if (takesFocus) input.focus();
    else announce(label);
  }

  stopAsking(): void {
    if (this.asking?.contains(document.activeElement)) {
      this.element.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
    }
    this.asking?.remove();
    this.asking = null;
  }
}

/** A figure for each file: a picture or the start of its text, with a download button. */
export function writtenFiles(files: OutputFile[]): Child[] {
  return files.map((file) => {
    const encoded = file.base64 == null
      ? `,${encodeURIComponent(file.text ?? "")}`
      : `;base64,${file.base64}`;
    const hasContent = file.text != null || file.base64 != null;
    const figure = el("figure");
    if (hasContent && PICTURES.includes(file.media_type)) {
      add(
        figure,
        el("img", { src: `data:${file.media_type}${encoded}`, alt: `Your program's picture, ${file.name}` }),
      );
    } else if (file.text) {
      add(figure, textBlock(file.text.length > 2000 ? `${file.text.slice(0, 2000)}…` : file.text));
    }
    const save = button("Download", () => downloadFile(file), "quiet");
    figure.prepend(
      el(
        "figcaption",
        { class: "soft" },
        `It wrote ${file.name}`,
        hasContent ? save : ", which is too large to show.",
      ),
    );
    return figure;
  });
}
