// Shows what a failing test expected beside what the code did, with the columns of both kept in line.

import { type Child, el, table, tableRow, textBlock } from "./dom.ts";
import type { FeedbackEvent } from "./types.ts";

const MAX_LINES = 24;
const MAX_LINE_LENGTH = 500;

/** A table of the failing test's expected and actual values, without what the headline has already said. */
export function comparison({ test, headline_has_values }: FeedbackEvent): Child {
  if (!test) return null;
  const { expected, actual, diff, transcript } = test.failure;
  const showsValues = !diff && !headline_has_values;
  const row = (label: string, text: string | null | undefined | false, show = plain) =>
    text && text.trim() ? [tableRow(label, show(shortened(text.trimEnd())))] : [];
  const rows = [
    row("First", test.setup.trim().includes("\n") && test.setup),
    row("The test adds", test.failure.message?.split("\n").slice(1).join("\n")),
    row("Expected", showsValues && expected),
    row("Yours", showsValues && actual),
    row("− expected, + yours", diff, marked),
    row("On the screen", transcript),
    row("It printed", !transcript && test.printed),
  ].flat();
  return rows.length > 0 && table({ class: "compared" }, rows);
}

/** Cuts long lines, and leaves out the middle of a long text. */
function shortened(text: string): string[] {
  const lines = text.split("\n").map((line) =>
    line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line
  );
  const half = MAX_LINES / 2;
  return lines.length > MAX_LINES ? [...lines.slice(0, half), "…", ...lines.slice(-half)] : lines;
}

/** A single line has no columns to keep, so it may wrap. */
function plain(lines: string[]): HTMLElement {
  return lines.length > 1 ? textBlock(lines.join("\n")) : el("pre", {}, lines[0]);
}

/** A diff with its rows coloured, and the part that differs marked in each pair of rows. */
function marked(lines: string[]): HTMLElement {
  const rows = lines.map((line, at) => {
    const sign = line[0];
    if (sign !== "-" && sign !== "+") return `${line}\n`;
    const other = lines[sign === "-" ? at + 1 : at - 1] ?? "";
    const isPair = other[0] === (sign === "-" ? "+" : "-");
    const parts = isPair ? markedAgainst(line.slice(2), other.slice(2)) : [line.slice(2)];
    const style = sign === "-" ? "expected" : "yours";
    return el("span", { class: style }, el("span", { class: "sign" }, line.slice(0, 2)), ...parts, "\n");
  });
  const block = textBlock(el("span", { class: "diff" }, ...rows));
  requestAnimationFrame(() => scrollToDifference(block));
  return block;
}

/** The line, with a mark on what is between the start and the end that it shares with the other. */
function markedAgainst(line: string, other: string): Child[] {
  const [ours, theirs] = [[...line], [...other]];
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start++;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from: number, to?: number) => ours.slice(from, to).join("");
  return [part(0, start), el("mark", {}, part(start, ours.length - end)), part(ours.length - end)];
}

/** In a narrow window, the first difference may be beyond the right edge. */
function scrollToDifference(block: HTMLElement): void {
  const mark = block.querySelector("mark");
  const left = mark ? mark.getBoundingClientRect().left - block.getBoundingClientRect().left : 0;
  if (left > 0.8 * block.clientWidth) block.scrollLeft = left - block.clientWidth / 2;
}
