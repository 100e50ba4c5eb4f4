// What the teacher's page knows of the class. The server sends a learner's scores only when they change.

import { PLAYGROUND } from "../course.ts";
import { count } from "../dom.ts";
import type { Board, LearnerRow, Score } from "../types.ts";

export type Learner = Omit<LearnerRow, "scores"> & { scores: Map<string, Score> };
/** Opens a learner's code, of one exercise or else of their latest. */
export type OpenWork = (learner: string, exercise?: string) => void;

export class ClassState {
  board: Board | null = null;
  learners = new Map<string, Learner>();
  private titles = new Map<string, string>();
  private namesakes = new Set<string>();

  take(board: Board): void {
    const known = this.learners;
    this.board = board;
    this.titles = new Map(board.exercises.map(({ name, title }) => [name, title]));
    this.titles.set(PLAYGROUND, "Playground");
    this.learners = new Map(board.learners.map((row) => {
      const scores = row.scores ? new Map(Object.entries(row.scores)) : known.get(row.key)?.scores;
      return [row.key, { ...row, scores: scores ?? new Map() }];
    }));
    const names = board.learners.map(({ name }) => name).sort();
    this.namesakes = new Set(names.filter((name, at) => name === names[at + 1]));
  }

  /** A learner's name, with their id if another has the same name. */
  nameOf(key: string): string {
    const { name = "", id } = this.learners.get(key) ?? {};
    return this.namesakes.has(name) ? `${name} (${id})` : name;
  }

  titleOf(exercise: string): string {
    return this.titles.get(exercise) ?? exercise;
  }

  isWorking({ active_at }: Pick<Learner, "active_at">): boolean {
    return !!this.board && !!active_at && this.board.now - active_at <= 60 * this.board.break_minutes;
  }

  /** The time since then by the server's clock, such as "5 min". */
  since(at: number): string {
    const minutes = Math.floor(((this.board?.now ?? at) - at) / 60);
    if (minutes < 120) return minutes < 1 ? "under 1 min" : `${minutes} min`;
    const hours = Math.floor(minutes / 60);
    return hours < 48 ? `${hours} h` : count(Math.floor(hours / 24), "day");
  }

  lastActive({ active_at }: Learner): string {
    if (!active_at) return "never";
    return (this.board?.now ?? 0) - active_at < 60 ? "just now" : `${this.since(active_at)} ago`;
  }
}

/** A score in words, such as "2 of 5 tests passed". */
export function standingOf(score: Score | undefined): string {
  if (!score) return "not started";
  if (score.is_solved) return "solved";
  if (score.total === null) return "started";
  return score.total
    ? `${score.passed} of ${count(score.total, "test")} passed`
    : "checked, and no test was run";
}
