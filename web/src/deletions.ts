// Notices when much of a file is deleted, at one stroke or by a key that is held down.

import type { Text } from "@codemirror/state";
import type { ViewUpdate } from "@codemirror/view";

/** A deletion is large from this many characters, or from half of the file. White space does not count. */
const LARGE = 80;
/** Less than this is a slip being mended, even if it was all of the file. */
const SMALLEST = 5;

/**
 * Makes a function to call with each change of one file. When deletions in a row first add up to a large one,
 * it returns the text from before them. Anything typed ends the row.
 */
export function watchDeletions(): (update: ViewUpdate) => string | null {
  let row: { before: Text; deleted: number; isReported: boolean } | null = null;
  return ({ changes, startState }) => {
    const present = row ??= { before: startState.doc, deleted: 0, isReported: false };
    const wasDeleted = present.deleted;
    changes.iterChanges((from, to, _from, _to, inserted) => {
      present.deleted += visibleLength(startState.sliceDoc(from, to));
      if (inserted.length) row = null;
    });
    const { before, deleted, isReported } = present;
    // One report is enough, since the text from before the row has all that the row deletes.
    if (isReported || deleted === wasDeleted || deleted < SMALLEST) return null;
    const text = before.toString();
    if (deleted < LARGE && 2 * deleted < visibleLength(text)) return null;
    present.isReported = true;
    return text;
  };
}

function visibleLength(text: string): number {
  return text.replace(/\s+/g, "").length;
}
