// Hands the learner's files to the browser as downloads. It needs no server.

import { zipSync } from "fflate";
import { el } from "./dom.ts";
import type { CodeFile } from "./types.ts";

export function downloadFile(file: CodeFile): void {
  save(file.name.split("/").at(-1)!, bytesOf(file));
}

/** Downloads a zip file, which unpacks into one folder of that name. */
export function downloadAll(folder: string, files: CodeFile[]): void {
  const entries = files.map((file) => [`${folder}/${file.name}`, bytesOf(file)]);
  save(`${folder}.zip`, zipSync(Object.fromEntries(entries)));
}

/** The name of a lesson as that of a folder. The playground's starts with a dot, which would hide it. */
export function folderFor(lesson: string): string {
  return lesson.replace(/^\./, "");
}

function bytesOf({ text, base64 }: CodeFile): Uint8Array {
  if (base64 == null) return new TextEncoder().encode(text ?? "");
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

function save(name: string, bytes: Uint8Array): void {
  const href = URL.createObjectURL(new Blob([new Uint8Array(bytes)], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
