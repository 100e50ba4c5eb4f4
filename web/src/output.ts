// Shows a running program's output, the box in which to answer `input()`, and the files that it wrote.

import { add, announce, button, type Child, el } from "./dom.ts";
import type { OutputFile } from "./types.ts";

// deno-lint-ignore no-control-regex
const COLOURS = /\x1b\[[0-9;]{0,40}m/g;
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/svg+xml"];

/** The program's output and the learner's typed lines, in order, as a terminal would show them. */
export class OutputPane {
  readonly element = el("pre", { class: "output" });
  private asking: HTMLElement | null = null;
  private unread = "";

  /** Returns what was printed since the last call, for a screen reader to speak. */
  takeUnread(): string {
    const words = this.unread.trim();
    this.unread = "";
    return words;
  }

  write(text: string, style: string): void {
    const shown = text.replace(COLOURS, "").replace(/\r\n?/g, "\n");
    const last = this.asking ? this.asking.previousElementSibling : this.element.lastElementChild;
    if (last?.className === style) last.append(shown);
    else this.element.insertBefore(el("span", { class: style }, shown), this.asking);
    if (style === "") this.unread = (this.unread + shown).slice(-500);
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
    this.asking = el("span", { class: "asking" }, input, el("span", { class: "soft" }, " then Enter"));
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
      add(figure, el("pre", {}, file.text.length > 2000 ? `${file.text.slice(0, 2000)}…` : file.text));
    }
    const save = button("Download", () => download(file), "quiet");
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

function download(file: OutputFile): void {
  const content = file.text ?? Uint8Array.from(atob(file.base64 ?? ""), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
