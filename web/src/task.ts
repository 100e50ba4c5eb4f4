// Renders a task's text from its parsed Markdown. Its author is not trusted, so tags are allow-listed.

import { type Child, el } from "./dom.ts";
import { coloured } from "./editor.ts";
import type { MarkdownNode } from "./types.ts";

const TAGS = [
  ...["p", "em", "strong", "s", "code", "br", "hr", "blockquote", "ul", "ol", "li"],
  ...["h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"],
];

export function render(node: MarkdownNode | string): Child {
  if (typeof node === "string") return node;
  const { tag, children } = node;
  const value = node.value ?? "";
  if (tag === "pre") {
    const code = children.join("");
    return el("pre", {}, ...(/^py/.test(value) && code.length < 10_000 ? coloured(code) : [code]));
  }
  const inside = children.map(render);
  if (tag === "a" && /^https?:\/\//i.test(value)) {
    return el("a", { href: value, target: "_blank", rel: "noopener noreferrer" }, ...inside);
  }
  const name = tag === "h1" ? "h2" : TAGS.includes(tag) ? tag : "span";
  return el(name as "span", name === "ol" && value ? { start: value } : {}, ...inside);
}
