// The table of learners by exercises. It has thousands of cells, so only those that change are redrawn.

import { add, button, byId, el, fill, setText } from "../dom.ts";
import type { Board, Column, Score } from "../types.ts";
import { type ClassState, type Learner, type OpenWork, standingOf } from "./state.ts";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** One learner's row, with what it was last drawn from. */
interface Row {
  element: HTMLTableRowElement;
  name: HTMLElement;
  revoked: HTMLElement;
  scores?: Learner["scores"];
  highlights?: string;
}

export class Grid {
  private readonly find = byId("find") as HTMLInputElement;
  private readonly order = byId("order") as HTMLSelectElement;
  private readonly rows = new Map<string, Row>();
  private body = el("tbody");
  private totals: HTMLElement[] = [];
  private columns: Column[] = [];

  constructor(private readonly state: ClassState, private readonly openWork: OpenWork) {
    this.find.addEventListener("input", () => this.arrange());
    this.order.addEventListener("change", () => this.arrange());
  }

  update({ exercises, stuck }: Board): void {
    if (!this.body.isConnected || JSON.stringify(exercises) !== JSON.stringify(this.columns)) {
      this.start(exercises);
    }
    const stuckOn = new Map(stuck.map(({ learner, exercise }) => [learner, exercise]));
    const learners = [...this.state.learners.values()];
    for (const learner of learners) this.draw(learner, stuckOn.get(learner.key));
    exercises.forEach(({ name }, at) =>
      setText(this.totals[at]!, String(learners.filter(({ scores }) => scores.get(name)?.is_solved).length))
    );
    // Rows do not move from under the pointer.
    if (this.body.rows.length !== learners.length || !byId("grid").matches(":hover")) this.arrange();
  }

  private start(exercises: Column[]): void {
    this.columns = exercises;
    this.rows.clear();
    this.body = el("tbody");
    this.totals = exercises.map((_, at) => el("td", { class: this.edge(at) }));
    const titles = exercises.map(({ title, unit }, at) =>
      el(
        "th",
        { scope: "col", class: `exercise ${this.edge(at)}`, title: `${unit}: ${title}` },
        el("span", {}, title),
      )
    );
    const plain = ["Learner", "Last active", "Solved"].map((words) => el("th", { scope: "col" }, words));
    const sums = el("tr", {}, el("th", { scope: "row" }, "Solved by"), el("td"), el("td"), ...this.totals);
    const head = el("thead", {}, el("tr", {}, ...plain, ...titles));
    fill(byId("grid"), el("table", {}, head, this.body, el("tfoot", {}, sums)));
  }

  /** The class of a column that starts a unit. */
  private edge(at: number): string {
    return this.columns[at]?.unit === this.columns[at - 1]?.unit ? "" : "unit";
  }

  private newRow(key: string): Row {
    const name = button("", () => this.openWork(key), "name");
    const revoked = el("small", { class: "bad" }, " link revoked");
    const element = el("tr", {}, el("th", { scope: "row" }, name, revoked), el("td"), el("td"));
    add(element, ...this.columns.map((_, at) => el("td", { class: `square ${this.edge(at)}` })));
    // A shortcut for the pointer. By keyboard, the name leads to a menu of the exercises.
    element.addEventListener("click", ({ target }) => {
      const column = this.columns[((target as Element).closest("td")?.cellIndex ?? 0) - 3];
      if (!column) return;
      name.focus({ preventScroll: true });
      this.openWork(key, column.name);
    });
    const row = { element, name, revoked };
    this.rows.set(key, row);
    return row;
  }

  private draw(learner: Learner, stuckOn: string | undefined): void {
    const row = this.rows.get(learner.key) ?? this.newRow(learner.key);
    const [, active, solved, ...squares] = row.element.cells;
    const current = this.state.isWorking(learner) ? learner.exercise : null;
    setText(row.name, this.state.nameOf(learner.key));
    setText(active!, this.state.lastActive(learner));
    row.revoked.hidden = learner.has_link;
    const highlights = JSON.stringify([current, stuckOn]);
    if (row.scores === learner.scores && row.highlights === highlights) return;
    Object.assign(row, { scores: learner.scores, highlights });
    setText(solved!, String(solvedBy(learner)));
    this.columns.forEach(({ name }, at) => {
      const drawn = mark(learner.scores.get(name), name === current, name === stuckOn);
      if (!drawn?.isEqualNode(squares[at]!.firstChild)) fill(squares[at]!, drawn);
    });
  }

  /** Filters and sorts the rows. */
  private arrange(): void {
    const learners = [...this.state.learners.values()];
    if (this.order.value !== "roster") learners.sort((one, other) => byName(one.name, other.name));
    if (this.order.value === "solved") learners.sort((one, other) => solvedBy(one) - solvedBy(other));
    const wanted = folded(this.find.value).split(/\s+/);
    const focused = document.activeElement as HTMLElement | null;
    let shown = 0;
    learners.forEach(({ key, name, id }, at) => {
      const { element } = this.rows.get(key)!;
      element.hidden = !wanted.every((word) => folded(`${name} ${id}`).includes(word));
      shown += Number(!element.hidden);
      if (this.body.rows[at] !== element) this.body.insertBefore(element, this.body.rows[at] ?? null);
    });
    if (document.activeElement !== focused) focused?.focus({ preventScroll: true });
    setText(
      byId("none"),
      shown ? "" : learners.length ? "No learner matches." : "The class has no learners yet.",
    );
  }
}

function mark(score: Score | undefined, isCurrent: boolean, isStuck: boolean): HTMLElement | null {
  if (!score) return null;
  const [style, sign] = score.is_solved
    ? ["solved", "✓"]
    : score.total === null
    ? ["started", "◐"]
    : ["tried", score.total ? `${score.passed}/${score.total}` : "✗"];
  const words = standingOf(score) + (isStuck ? ", stuck" : isCurrent ? ", working on it now" : "");
  const element = el(
    "span",
    { class: `mark ${style}`, role: "img", "aria-label": words, title: words },
    sign,
  );
  element.classList.toggle("long", sign.length > 3);
  element.classList.toggle("current", isCurrent);
  element.classList.toggle("stuck", isStuck);
  return element;
}

function solvedBy({ scores }: Learner): number {
  return [...scores.values()].filter((score) => score.is_solved).length;
}

/** Text without its case and accents, for searching. */
function folded(words: string): string {
  return words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
