// How a version of a lesson's files is listed and shown, for its learner and for the teacher.

import { count, el, soft } from "./dom.ts";
import { coloured } from "./editor.ts";
import { isPython } from "./files.ts";
import type { CodeFile, Version } from "./types.ts";

const MAX_PREVIEW_CHARACTERS = 20_000;
export const REASONS = {
  run: "Run",
  deletion: "Before a large deletion",
  replaced: "Before a file was removed or replaced",
  clash: "Set aside for another tab's edit",
};

export function describe({ reason, status, passed, total }: Version): string {
  if (reason !== "check") return REASONS[reason];
  const rest = status === "unjudged" ? ", and the rest could not be judged" : "";
  return total ? `Check: ${passed} of ${count(total, "test")} passed${rest}` : "Check: no test was run";
}

export function choice({ what, at }: { what: string; at?: number }, onChosen: () => void): HTMLElement {
  const input = el("input", { type: "radio", name: "version" });
  input.addEventListener("change", onChosen);
  const when = at && new Date(at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  return el("label", {}, input, el("span", {}, what, " ", !!when && el("small", { class: "soft" }, when)));
}

export function content({ name, text }: CodeFile): HTMLElement[] {
  if (!text) {
    return [soft(text === "" ? "This file is empty." : "This file is not text, so it is not shown.")];
  }
  const start = text.slice(0, MAX_PREVIEW_CHARACTERS);
  const shown = el("pre", {}, ...isPython(name) ? coloured(start) : [start]);
  return start === text ? [shown] : [shown, soft("The file goes on. Only its start is shown.")];
}
