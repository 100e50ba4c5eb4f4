// Draws a task from the tree that the server made of it. Its author is not trusted: the server keeps only the
// tags and attributes on its allowlist, and the page's content policy lets none of them load or run anything.

import temml from "temml";
import { type Child, el, messageOf, onPress, showBanner, textBlock } from "./dom.ts";
import { downloadFile } from "./download.ts";
import { coloured } from "./editor.ts";
import { request } from "./server.ts";
import type { TaskNode } from "./types.ts";

const MAX_COLOURED = 10_000;
const SHORT_CELL = 24;

/** The elements of the task of the exercise `name`. */
export function renderTask(nodes: (TaskNode | string)[], name: string): Child[] {
  const macros = {}; // As in Jupyter, a command that one formula defines holds for the later ones.

  async function contentOf(file: string): Promise<string> {
    const values = { name, number: Number(file) };
    return (await request("get", "/page/lessons/{name}/linked/{number}", values)).base64 ?? "";
  }

  function render(node: TaskNode | string): Child {
    if (typeof node === "string") return node;
    const { tag, children } = node;
    const { align, language, ...attributes } = node.attributes ?? {};
    if (tag === "math") return formula(children.join(""), "display" in attributes, macros);
    if (tag === "img") return picture(attributes, contentOf);
    if (language?.startsWith("py") && children.join("").length < MAX_COLOURED) {
      return textBlock(...coloured(children.join("")));
    }
    const inside = children.map(render);
    if (tag === "pre") return textBlock(...inside);
    if (tag === "a") return link(attributes, inside, contentOf);
    const element = el(tag as "span", attributes, ...inside);
    if (align) element.classList.add(`align-${align}`);
    if (element.matches("td, th")) {
      const words = element.textContent ?? "";
      element.classList.toggle("whole", isUnbreakable(words));
      element.classList.toggle("long", words.length > SHORT_CELL);
    }
    return tag === "table" ? scrolling("Table", element) : element;
  }

  return nodes.map(render);
}

/** Whether a table's cell would be misread if it went over two lines, as `1 000 000` or `-3.5 kg` would. */
function isUnbreakable(words: string): boolean {
  return /\d/.test(words) && (words.length <= SHORT_CELL || !/\p{L}{2}/u.test(words));
}

/** A box that scrolls sideways if its content is too wide. Only then does the Tab key stop at it. */
function scrolling(label: string, ...content: Child[]): HTMLElement {
  const box = el("span", { class: "scrolling", role: "group", "aria-label": label }, ...content);
  new ResizeObserver(() => box.tabIndex = box.scrollWidth > box.clientWidth ? 0 : -1).observe(box);
  return box;
}

/** TeX as MathML. A formula that cannot be read is shown as it was written. */
function formula(tex: string, displayMode: boolean, macros: Record<string, string>): HTMLElement {
  const holder = el("span", { class: "formula" });
  // Temml lacks LaTeX's older `eqnarray`, and keeps only global definitions.
  const source = tex.replace(/(?<=\\begin\{)eqnarray\*?/g, "darray}{rcl").replace(
    /(?<=\\end\{)eqnarray\*?/g,
    "darray",
  )
    .replace(/\\(?:re)?newcommand\{?(\\[a-zA-Z]+)\}?(?:\[(\d)\])?/g, (_, command, count = 0) => {
      return `\\gdef${command}${"#1#2#3#4#5#6#7#8#9".slice(0, 2 * count)}`;
    });
  try {
    temml.render(source, holder, { displayMode, macros, throwOnError: true, maxSize: [20, 200] });
    holder.querySelectorAll("[id]").forEach((labelled) => labelled.removeAttribute("id"));
  } catch {
    holder.replaceChildren(el("code", {}, tex));
  }
  return displayMode ? scrolling("Formula", holder) : holder;
}

type Attributes = Record<string, string>;
type Fetcher = (file: string) => Promise<string>;

/** A picture from the exercise's folder, or else its description. An SVG in an `img` runs no script. */
function picture({ file, name, type, src, href, alt, ...rest }: Attributes, contentOf: Fetcher): HTMLElement {
  const words = `Picture${href ? " on the web" : " not shown"}${alt ? `: ${alt}` : ""}`;
  const instead = el("span", { class: "no-picture" }, href ? webLink({ href }, [words]) : words);
  if (!file && !src) return instead;
  const image = el("img", { ...rest, alt: alt || name || "Picture" });
  const giveUp = () => image.replaceWith(instead);
  image.addEventListener("error", giveUp);
  if (rest.width) image.removeAttribute("height");
  if (file) contentOf(file).then((content) => image.src = `data:${type};base64,${content}`, giveUp);
  else image.src = src!;
  return image;
}

/** A link to the web, to a heading of the task, or to a file, which is saved and never opened. */
function link({ file, name = "", href, ...rest }: Attributes, inside: Child[], contentOf: Fetcher): Child {
  if (href && !href.startsWith("#")) {
    const made = webLink({ ...rest, href }, inside);
    made.querySelectorAll("a").forEach((inner) => inner.replaceWith(...inner.childNodes));
    return made;
  }
  if (!file && !href) return el("span", {}, ...inside);
  const made = el("a", { ...(file && { title: `Download ${name}` }), ...rest, href: "#" }, ...inside);
  made.addEventListener("click", (event) => event.preventDefault());
  onPress(made, () => {
    if (!file) return goToHeading(href!);
    contentOf(file).then((base64) => downloadFile({ name, base64 }), (error) => showBanner(messageOf(error)));
  });
  return made;
}

function webLink(attributes: Attributes, inside: Child[]): HTMLElement {
  return el("a", { ...attributes, target: "_blank", rel: "noopener noreferrer" }, ...inside);
}

/** Jupyter and GitHub each name a heading in their own way, so only its letters and digits are compared. */
function goToHeading(fragment: string): void {
  const letters = (words: string) => words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = letters(new URLSearchParams(`to=${fragment}`).get("to") ?? "");
  const headings = [...document.querySelectorAll<HTMLElement>("#task :is(h1, h2, h3, h4, h5, h6)")];
  const heading = headings.find((one) => letters(one.textContent ?? "") === wanted);
  heading?.setAttribute("tabindex", "-1");
  heading?.focus();
}
