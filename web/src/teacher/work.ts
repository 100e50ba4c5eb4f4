// The dialog with one learner's code and history. It follows their edits, and can change nothing of them.

import { PLAYGROUND } from "../course.ts";
import { dialog, open } from "../dialogs.ts";
import { add, button, el, fill, messageOf, notice, prose, setText, soft } from "../dom.ts";
import { downloadAll, folderFor } from "../download.ts";
import { request } from "../server.ts";
import type { CodeFile, Work } from "../types.ts";
import { choice, content, describe } from "../versions.ts";
import { replaceLink, revokeLink } from "./links.ts";
import { type ClassState, standingOf } from "./state.ts";

export class WorkDialog {
  private readonly about = soft();
  private readonly menu = el("select", { "aria-label": "Exercise" });
  private readonly told = el("p", { class: "told" });
  private readonly list = el("div", { class: "versions", role: "radiogroup", "aria-label": "Versions" });
  private readonly preview = el("section", { class: "preview", "aria-label": "Code", tabindex: "0" });
  private messages: HTMLElement = el("div");
  private learner = "";
  /** When the learner was last active, as of the work that is shown or on its way. */
  private loadedFor: number | null | undefined;
  private loads = 0;
  private work: Work | null = null;
  /** The id of the version that is shown, or null for the draft. */
  private chosen: number | null = null;
  private shown: CodeFile[] | null = null;

  constructor(private readonly state: ClassState, private readonly onLinkChanged: () => void) {
    this.menu.addEventListener("change", () => this.restart());
  }

  open(key: string, exercise?: string): void {
    const learner = this.state.learners.get(key);
    if (!learner || !this.state.board) return;
    const names = [...this.state.board.exercises.map(({ name }) => name), PLAYGROUND];
    const name = this.state.nameOf(key);
    this.learner = key;
    fill(this.menu, ...names.map((value) => el("option", { value })));
    this.menu.value = exercise ?? learner.exercise ?? names[0]!;
    this.messages = open(
      name,
      this.about,
      el("div", { class: "row" }, this.menu, button("Download", () => this.download())),
      this.told,
      el("div", { class: "history" }, this.list, this.preview),
    );
    const replace = () => replaceLink(learner, name, this.onLinkChanged);
    this.messages.nextElementSibling?.prepend(
      button(learner.has_link ? "Replace the link" : "Make a new link", replace),
      ...learner.has_link
        ? [button("Revoke the link", () => revokeLink(learner, name, this.onLinkChanged))]
        : [],
    );
    this.restart();
  }

  /** Follows the board, and fetches the work again only if the learner has done something since. */
  update(): void {
    const learner = this.state.learners.get(this.learner);
    if (!learner || !dialog.open || !this.list.isConnected) return;
    const id = learner.id === learner.name ? "" : `Id: ${learner.id}. `;
    setText(this.about, `${id}Last active: ${this.state.lastActive(learner)}.`);
    for (const option of this.menu.options) {
      const standing = option.value === PLAYGROUND ? "" : `: ${standingOf(learner.scores.get(option.value))}`;
      setText(option, this.state.titleOf(option.value) + standing);
    }
    if (this.loadedFor === learner.active_at) return;
    this.loadedFor = learner.active_at;
    this.load();
  }

  private get address() {
    return { learner: this.learner, name: this.menu.value };
  }

  private restart(): void {
    this.loadedFor = undefined;
    this.work = this.chosen = this.shown = null;
    for (const one of [this.list, this.told]) fill(one);
    fill(this.preview, soft("Loading…"));
    this.update();
  }

  private async load(): Promise<void> {
    const number = ++this.loads;
    const work = await request("get", "/teacher/learners/{learner}/lessons/{name}", this.address).catch(
      messageOf,
    );
    if (number !== this.loads) return;
    if (typeof work === "string") {
      this.loadedFor = undefined;
      if (!this.messages.textContent) fill(this.messages, notice(work));
      return;
    }
    const last = this.work;
    this.work = work;
    fill(this.messages);
    fill(this.told, ...work.headline ? ["Last feedback: ", ...prose(work.headline)] : []);
    if (JSON.stringify(last?.versions) !== JSON.stringify(work.versions)) this.showList(work);
    if (this.chosen === null) this.choose(null);
  }

  private showList({ versions }: Work): void {
    const hadFocus = this.list.contains(document.activeElement);
    const entries = [
      { id: null, what: "The code as it is now" },
      ...versions.map((version) => ({ id: version.id, what: describe(version), at: version.saved_at })),
    ];
    fill(this.list, ...entries.map((entry) => choice(entry, () => this.choose(entry.id))));
    const input = this.list.querySelectorAll("input")[entries.findIndex(({ id }) => id === this.chosen)];
    if (input) input.checked = true;
    if (hadFocus) (input ?? this.preview).focus({ preventScroll: true });
  }

  private async choose(number: number | null): Promise<void> {
    const { address, work } = this;
    if (!work) return;
    if (number !== this.chosen) this.shown = null;
    this.chosen = number;
    if (number === null) {
      return this.show(work.files, !work.is_edited && "This is the starter: nothing is edited yet.");
    }
    const path = "/teacher/learners/{learner}/lessons/{name}/versions/{number}";
    const files = await request("get", path, { ...address, number }).catch(messageOf);
    if (this.chosen !== number || JSON.stringify(address) !== JSON.stringify(this.address)) return;
    if (typeof files === "string") fill(this.preview, notice(files));
    else this.show(files, false);
  }

  private show(files: CodeFile[], remark: string | false): void {
    if (JSON.stringify(files) === JSON.stringify(this.shown)) return;
    const scrollTop = this.shown ? this.preview.scrollTop : 0;
    this.shown = files;
    fill(this.preview, remark && soft(remark));
    for (const file of files) add(this.preview, el("h3", {}, file.name), ...content(file).map(numbered));
    this.preview.scrollTop = scrollTop;
  }

  private download(): void {
    const id = this.state.learners.get(this.learner)?.id.replace(/[^\p{L}\p{N}]+/gu, "_");
    if (this.shown) downloadAll(`${id}-${folderFor(this.menu.value)}`, this.shown);
  }
}

/** Code with its lines' numbers beside it, since feedback names lines. */
function numbered(block: HTMLElement): HTMLElement {
  if (block.tagName !== "PRE") return block;
  const numbers = (block.textContent ?? "").replace(/\n$/, "").split("\n").map((_, at) => at + 1);
  return el("div", { class: "numbered" }, el("pre", { "aria-hidden": "true" }, numbers.join("\n")), block);
}
