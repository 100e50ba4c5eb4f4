// One run or check, from the order to the last word of feedback.

import { linkTo, nextAfter } from "./course.ts";
import type { Desk } from "./desk.ts";
import { add, announce, byId, type Child, el, enable, fill, notice, prose } from "./dom.ts";
import type { Draft } from "./draft.ts";
import { Screen, writtenFiles } from "./output.ts";
import { advice, heading, isUndecided, scoreOf, testList } from "./report.ts";
import { Connection, UNREACHABLE } from "./server.ts";
import { Talk } from "./talk.ts";
import type { LiveEvent, Overview, Result, Review } from "./types.ts";

export class Attempt {
  private readonly panel = byId("results");
  private readonly screen = new Screen();
  private readonly status = el("p", { class: "soft" });
  private readonly connection: Connection;
  private result: Result | null = null;
  private talk: Talk | null = null;
  private isOver = false;
  private isStale = false;
  private isScrollDue = false;

  constructor(
    private readonly kind: "run" | "check",
    private readonly draft: Draft,
    private readonly desk: Desk,
    private readonly overview: Overview,
    private readonly onChecked: () => void,
  ) {
    const order = { type: kind, name: draft.name, files: draft.files };
    this.connection = new Connection(order, (event) => this.hear(event), () => this.lose());
    fill(this.status, kind === "run" ? "Running…" : "Checking…");
    fill(this.panel, kind === "run" && this.screen.element, this.status);
    desk.mark(null, null);
    this.setBusy(true);
    this.panel.scrollIntoView({ block: "nearest" });
  }

  stop(): void {
    this.close();
    this.say(el("p", { class: "soft" }, "You stopped it."));
    announce("Stopped.");
    this.keepUp();
  }

  close(): void {
    this.connection.close();
    this.finish();
  }

  codeChanged(): void {
    if (!this.isStale && this.result) this.panel.classList.add("stale");
    this.isStale = true;
  }

  private setBusy(isBusy: boolean): void {
    enable(byId("stop"), isBusy);
    this.panel.setAttribute("aria-busy", String(isBusy && this.kind === "check"));
    if (isBusy) this.panel.classList.remove("stale");
  }

  private finish(): void {
    this.isOver = true;
    this.screen.stopAsking();
    this.status.remove();
    this.setBusy(false);
  }

  private say(...children: Child[]): void {
    add(this.panel, ...children, !this.isOver && this.status);
  }

  private fail(why: string): void {
    this.finish();
    this.say(notice(why));
    announce(why);
  }

  private lose(): void {
    this.talk?.end();
    if (!this.isOver) this.fail(UNREACHABLE);
  }

  private hear(event: LiveEvent): void {
    switch (event.type) {
      case "output":
        this.screen.write(event.text, event.stream === "stderr" ? "bad" : "");
        return this.keepUp();
      case "input":
        fill(this.status, "Your program is waiting for you.");
        return this.screen.ask((text) => {
          fill(this.status, "Running…");
          this.connection.send({ type: "line", text });
        }, !this.isStale || !byId("editor").contains(document.activeElement));
      case "result":
        return this.showResult(event.result);
      case "feedback":
        return this.showFeedback(event);
      case "prompt":
        return this.talk?.prompts.add(event);
      case "reply":
        return this.talk?.hear(event.reply);
      case "warning":
        return this.say(notice(event.message));
      case "fault":
        return this.fail(event.error.message);
    }
  }

  /** Once a frame at most, since to scroll makes the browser lay out all of the output. */
  private keepUp(): void {
    if (this.isScrollDue) return;
    this.isScrollDue = true;
    requestAnimationFrame(() => {
      this.isScrollDue = false;
      if (!this.result) this.panel.scrollTop = this.panel.scrollHeight;
    });
  }

  private showResult(result: Result): void {
    this.result = result;
    this.screen.stopAsking();
    const isGood = isUndecided(result) ? null : result.status === "passed";
    fill(this.status, isGood === false ? "Looking for the cause…" : "");
    if (this.kind === "run") {
      if (!this.screen.element.firstChild) this.screen.write(result.stderr, "bad");
      return this.say(...writtenFiles(result.files));
    }
    const score = scoreOf(result);
    if (score) this.say(heading(score, isGood), ...testList(result));
    this.onChecked();
  }

  private showFeedback(review: Review): void {
    const { result, overview } = this;
    const { feedback, test } = review;
    if (!result) return;
    const hasPassed = result.status === "passed";
    const score = this.kind === "check" ? scoreOf(result) : null;
    const opening = this.opening(feedback.headline, hasPassed && !feedback.cause, score);
    const traced = test?.failure.name ?? result.test_results.passes?.[0];
    const subject = this.kind === "run" || !traced
      ? "your program"
      : test
      ? traced
      : `${traced}, which passed`;
    this.finish();
    this.say(opening, ...advice(review, this.desk, subject, hasPassed && score ? this.wayOn() : null));
    if (!this.isStale) this.desk.mark(feedback.file, feedback.line);
    const spoken = [
      this.screen.takeUnread(),
      score,
      !(hasPassed && score) && feedback.headline,
      feedback.explanation,
    ];
    announce(spoken.filter(Boolean).join(". "));
    if (overview.model) {
      this.talk = new Talk(overview.model, (message) => this.connection.send(message));
      this.say(this.talk.element);
      if (!hasPassed && !isUndecided(result)) this.talk.say("explain");
    }
    this.bringIntoView(opening, hasPassed);
  }

  private opening(headline: string, isFine: boolean, score: string | null): HTMLElement {
    if (score) return isFine ? el("p", {}, "Well done.") : el("p", { class: "headline" }, ...prose(headline));
    if (!isFine) return heading(headline, false);
    const isSilent = !this.screen.element.textContent && !this.result?.files.length;
    return el(
      "p",
      { class: "soft" },
      isSilent ? "Your program ran to the end, and printed nothing." : headline,
    );
  }

  private wayOn(): HTMLElement {
    const next = nextAfter(this.overview, this.draft.name);
    if (!next) return el("strong", {}, "You have solved every exercise.");
    return el("a", { class: "button primary", href: linkTo(next.name) }, `Next: ${next.title}`);
  }

  private bringIntoView(opening: HTMLElement, hasPassed: boolean): void {
    const { panel } = this;
    const below = opening.offsetTop - panel.clientHeight / (hasPassed ? 1.5 : 3);
    panel.scrollTop = this.kind === "run" ? below : 0;
  }
}
