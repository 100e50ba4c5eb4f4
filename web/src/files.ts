// Lists of the learner's files: applying an edit, comparing them, and their limits.

import type { CodeFile, DraftEdit } from "./types.ts";

export const MAX_FILES = 30;
/** The server's limit on a draft, as JSON. */
export const MAX_DRAFT_BYTES = 4_000_000;

const sizes = new WeakMap<CodeFile, number>();

/** Both lists of files as one. Where a name is in both, the newer file wins. */
export function merged(files: CodeFile[], newer: CodeFile[]): CodeFile[] {
  return [...new Map([...files, ...newer].map((file) => [file.name, file])).values()];
}

/** The files as they are after the edit. The server's `edited` does the same. */
export function edited(
  files: CodeFile[],
  { files: written, removed = [], order = [] }: DraftEdit,
): CodeFile[] {
  const rank = ({ name }: CodeFile) => order.includes(name) ? order.indexOf(name) : order.length;
  return merged(files.filter((file) => !removed.includes(file.name)), written)
    .sort((one, other) => rank(one) - rank(other));
}

export function namesOf(files: CodeFile[]): string[] {
  return files.map((file) => file.name);
}

export function isSameFile(one: CodeFile, other: CodeFile | undefined): boolean {
  return one.name === other?.name && one.text === other.text && one.base64 === other.base64;
}

export function areSameFiles(some: CodeFile[], others: CodeFile[]): boolean {
  return some.length === others.length && some.every((file, at) => isSameFile(file, others[at]));
}

/** The size of the files as JSON. Each file is measured once, since this runs at every key. */
export function sizeOf(files: CodeFile[]): number {
  return files.reduce((total, file) => {
    if (!sizes.has(file)) sizes.set(file, new TextEncoder().encode(JSON.stringify(file)).length);
    return total + sizes.get(file)! + 1;
  }, 1);
}

/** Whether Run can start from a file of this name. */
export function isPython(name: string): boolean {
  return name.endsWith(".py");
}
