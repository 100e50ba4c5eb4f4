// Reads a recording: the frames and objects at any step, what that step changed, and words for both.

import type { Box, RecordedStep, Recording } from "./types.ts";

export type Value = Box["values"][number];

/** One variable, item or attribute of a box. */
export interface Slot {
  label: string;
  value: Value;
  isChanged: boolean;
}

const ENDINGS: Record<Recording["ending"], string> = {
  end: "That was the last step.",
  steps: "The code went on, but no more steps than these are recorded.",
  size: "The code went on, but its values are too large to record more steps.",
  limit: "No more steps were recorded before a limit on time, memory or output stopped the code.",
  lost: "The steps after this one could not be recorded.",
};

export function isFrame(box: Box): boolean {
  return box.kind === "module" || box.kind === "call";
}

/** A recording holds only what each step changed. This puts the steps together again. */
export class Timeline {
  /** The numbers that objects are shown with, in the order in which they appear. */
  private readonly ordinals = new Map<number, number>();

  constructor(readonly recording: Recording, readonly hasSeveralFiles: boolean) {
    for (const box of recording.steps.flatMap((step) => step.boxes)) {
      if (!isFrame(box) && !this.ordinals.has(box.number)) {
        this.ordinals.set(box.number, this.ordinals.size + 1);
      }
    }
  }

  at(index: number): Moment {
    const { steps } = this.recording;
    const before = new Map<number, Box>();
    for (const step of steps.slice(0, index)) for (const box of step.boxes) before.set(box.number, box);
    return new Moment(this, index, before);
  }

  /** Such as `list #2`, or a function's name. */
  titleOf(box: Box): string {
    if (box.kind === "module") return this.hasSeveralFiles ? `Globals of ${box.note}` : "Globals";
    return box.kind === "call" ? box.name : `${box.name} ${this.tagOf(box)}`;
  }

  tagOf(box: Box): string {
    return `#${this.ordinals.get(box.number)}`;
  }
}

/** The program at one step. */
export class Moment {
  readonly step: RecordedStep;
  readonly frames: Box[];
  /** The objects that the frames lead to, each before those that it holds. */
  readonly objects: Box[] = [];
  /** The file of the code that is running. */
  readonly file: string;
  private readonly boxes: Map<number, Box>;

  constructor(readonly timeline: Timeline, private readonly index: number, private before: Map<number, Box>) {
    this.step = timeline.recording.steps[index]!;
    this.boxes = new Map([...before, ...this.step.boxes.map((box) => [box.number, box] as const)]);
    this.frames = this.step.frames.flatMap((number) => this.boxes.get(number) ?? []);
    this.file = this.frames.at(-1)?.note ?? "";
    const seen = new Set<Box>();
    const visit = (box: Box) => {
      for (const target of this.targetsOf(box)) {
        if (seen.has(target) || seen.size >= 100) continue;
        seen.add(target);
        this.objects.push(target);
        visit(target);
      }
    };
    this.frames.forEach(visit);
  }

  /** The object that a value refers to, unless it is text. */
  target(value: Value): Box | undefined {
    const box = typeof value === "number" ? this.boxes.get(value) : undefined;
    return box && !isFrame(box) ? box : undefined;
  }

  targetsOf(box: Box): Box[] {
    return box.values.flatMap((value) => this.target(value) ?? []);
  }

  slotsOf(box: Box): Slot[] {
    const earlier = this.before.get(box.number);
    const keysOf = (one: Box) =>
      one.values.map((value, at) => one.labels[at] ?? (one.kind === "set" ? value : at));
    const held = new Map(earlier && keysOf(earlier).map((key, at) => [key, earlier.values[at]]));
    const keys = keysOf(box);
    const isCompared = earlier !== box && (!!earlier || isFrame(box)); // A new object is marked by its arrow.
    return box.values.map((value, at) => ({
      label: box.kind === "set" ? "" : String(keys[at]) || "return value",
      value,
      isChanged: isCompared && held.get(keys[at]!) !== value,
    }));
  }

  /** What the step is, in sentences. A line is said to have run only once all of it has. */
  get description(): string {
    const { event, at, has_run, error } = this.step;
    const frame = this.frames.at(-1);
    const name = `\`${frame?.name}\``;
    const given = frame?.labels.at(-1) === "" ? this.wordsFor(frame.values.at(-1)!) : "";
    const lines = ([first, last]: number[], one: string, several: string) => {
      const file = this.timeline.hasSeveralFiles ? ` of ${this.file}` : "";
      if (!first) return "";
      return first === last ? `Line ${first}${file} ${one}` : `Lines ${first} to ${last}${file} ${several}`;
    };
    const ran = lines(has_run, "has run.", "have run.");
    const next = lines(at, "is next.", "are next.");
    const sentences = {
      line: [ran, next],
      call: [`${name} is called.`],
      return: [ran, `${name} gives ${given}.`],
      yield: [`${name} yields ${given}, and waits at line ${at[0]}.`],
      resume: [`${name} goes on.`, next],
      raise: [lines(at, "raises", "raise"), `\`${error}\`.`],
      unwind: [`\`${error}\` is not handled here.`],
    }[event];
    const { steps, ending } = this.timeline.recording;
    return [...sentences, this.index === steps.length - 1 && ENDINGS[ending]].filter(Boolean).join(" ");
  }

  /** What the diagram marks as changed, in sentences for a screen reader. */
  get changes(): string[] {
    return [...this.frames, ...this.objects].flatMap((box) => {
      const title = this.timeline.titleOf(box);
      const size = (one?: Box) => one ? one.values.length + one.more : 0;
      const changed = this.slotsOf(box).filter((slot) => slot.isChanged && slot.label !== "return value");
      const sentences = changed.map(({ label, value }) => {
        const subject = isFrame(box) ? label : `In ${title}, ${box.kind === "fields" ? "" : "item "}${label}`;
        const target = this.target(value);
        if (box.kind === "set") return `${title} now has ${this.wordsFor(value)}.`;
        if (!target) return `${subject} is ${value}.`;
        const isNew = !this.before.has(target.number);
        const others = isNew ? [] : this.namesOf(target).filter((name) => !isFrame(box) || name !== label);
        const sharing = others.length ? `, which is also ${others.join(" and ")}` : "";
        return `${subject} is ${isNew ? "a new object, " : ""}${this.wordsFor(value)}${sharing}.`;
      });
      const hasShrunk = !isFrame(box) && size(box) < size(this.before.get(box.number));
      return hasShrunk ? [`${title} is down to a length of ${size(box)}.`] : sentences;
    });
  }

  /** The variables that refer to an object. */
  namesOf(object: Box): string[] {
    const slots = this.frames.flatMap((frame) => this.slotsOf(frame));
    return [...new Set(slots.filter((slot) => slot.value === object.number).map((slot) => slot.label))];
  }

  get printed(): string {
    return this.timeline.recording.steps.slice(0, this.index + 1).map((step) => step.output).join("");
  }

  private wordsFor(value: Value): string {
    const target = this.target(value);
    return target ? this.timeline.titleOf(target) : `\`${value}\``;
  }
}
