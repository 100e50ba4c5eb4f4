// Shows one run or check in the results panel, as its events come from the server.

import { linkTo, nextAfter } from "./course.ts";
import { commandLine } from "./command.ts";
import type { Workspace } from "./workspace.ts";
import { add, announce, byId, type Child, el, enable, fill, notice, paragraph, prose, soft } from "./dom.ts";
import type { Draft } from "./draft.ts";
import { DrawingPane } from "./drawing.ts";
import { OutputPane, writtenFiles } from "./output.ts";
import { earlyDetails, feedbackDetails, heading, isUndecided, scoreOf, testList } from "./report.ts";
import { Connection, listeners, UNREACHABLE, wordsFor } from "./server.ts";
import { ModelChat } from "./chat.ts";
import type { EarlyFeedback, FeedbackEvent, LiveEvent, Overview, Result } from "./types.ts";

/** One press of Run or Check, from the request until the feedback is shown. */
export class Attempt {
  private readonly panel = byId("results");
  private readonly output = new OutputPane();
  private readonly drawing = new DrawingPane();
  private readonly status = soft();
  private readonly tests = el("div");
  private readonly connection: Connection;
  private result: Result | null = null;
  private early: { title: HTMLElement; details: HTMLElement } | null = null;
  private chat: ModelChat | null = null;
  private isOver = false;
  private isStale = false;
  private isScrollDue = false;

  constructor(
    private readonly kind: "run" | "check",
    private readonly draft: Draft,
    private readonly workspace: Workspace,
    private readonly overview: Overview,
    private readonly onChecked: () => void,
  ) {
    const { name, files } = draft;
    const { entry, arguments: typed } = workspace.command;
    const request = kind === "run"
      ? { type: kind, name, files, entry, arguments: typed }
      : { type: kind, name, files };
    this.connection = new Connection(request, (event) => this.handle(event), () => this.onEnd());
    fill(this.status, kind === "run" ? "Running…" : "Checking…");
    const output = kind === "run" ? [this.output.header(commandLine(entry, typed)), this.output.element] : [];
    fill(this.panel, ...output, this.drawing.element, this.status);
    workspace.highlight(null, null);
    this.setBusy(true);
    this.panel.scrollIntoView({ block: "nearest" });
  }

  stop(): void {
    this.close();
    this.append(soft("You stopped it."));
    announce("Stopped.");
    this.panel.scrollLeft = 0;
    this.scrollToEnd();
  }

  close(): void {
    this.connection.close();
    this.finish();
  }

  /** Marks the results as out of date, because the learner has edited the code since. */
  codeChanged(): void {
    if (!this.isStale && (this.result || this.early)) this.panel.classList.add("stale");
    this.isStale = true;
  }

  private setBusy(isBusy: boolean): void {
    enable(byId("stop"), isBusy);
    this.panel.setAttribute("aria-busy", String(isBusy && this.kind === "check"));
    if (isBusy) this.panel.classList.remove("stale");
  }

  private finish(): void {
    this.isOver = true;
    this.output.stopAsking();
    this.status.remove();
    this.early?.title.replaceWith(heading("A test was stopped", false));
    this.setBusy(false);
  }

  /** Adds to the panel, and keeps the status line last. */
  private append(...children: Child[]): void {
    add(this.panel, ...children, !this.isOver && this.status);
  }

  private fail(why: string): void {
    this.finish();
    this.append(notice(why));
    announce(why);
  }

  private onEnd(): void {
    this.chat?.end();
    if (!this.isOver) this.fail(UNREACHABLE);
  }

  private handle(event: LiveEvent): void {
    switch (event.type) {
      case "output":
        this.output.write(event.text, event.stream === "stderr" ? "bad" : "");
        return this.scrollToEnd();
      case "skipped":
        return this.output.skip(event.lines);
      case "drawing":
        this.drawing.show(event.drawing);
        return this.scrollToEnd();
      case "input":
        fill(this.status, "Your program is waiting for you.");
        return this.output.ask((text) => {
          fill(this.status, "Running…");
          this.connection.send({ type: "line", text });
        }, !this.isStale || !byId("editor").contains(document.activeElement));
      case "early":
        return this.showEarly(event.early);
      case "result":
        return this.showResult(event.result);
      case "feedback":
        return this.showFeedback(event);
      case "prompt":
        return this.chat?.prompts.add(event);
      case "reply":
        return this.chat?.showReply(event);
      case "warning":
        return this.append(notice(event.message));
      case "error":
        if (event.error.type === "no_token") listeners.onBrokenSocket();
        return this.fail(wordsFor(event.error));
    }
  }

  /** Follows the output, once a frame at most: scrolling makes the browser lay out all of it. */
  private scrollToEnd(): void {
    if (this.isScrollDue) return;
    this.isScrollDue = true;
    requestAnimationFrame(() => {
      this.isScrollDue = false;
      if (!this.result) this.panel.scrollTop = this.panel.scrollHeight;
    });
  }

  private showEarly(early: EarlyFeedback): void {
    const { headline, explanation, file, line } = early.feedback;
    const title = heading("A test was stopped. The others are still running…", false);
    this.early = { title, details: earlyDetails(early) };
    this.panel.classList.toggle("stale", this.isStale);
    this.panel.setAttribute("aria-busy", "false"); // A screen reader may skip a busy region.
    this.append(title, this.early.details);
    if (!this.isStale) this.workspace.highlight(file, line);
    announce(`${headline} ${explanation} The other tests are still running.`);
  }

  private showResult(result: Result): void {
    this.result = result;
    this.panel.classList.toggle("stale", this.isStale);
    this.output.stopAsking();
    const isGood = isUndecided(result) ? null : result.status === "passed";
    const next = this.early ? "Working out the hints…" : "Looking for the cause…";
    fill(this.status, isGood === false ? next : "");
    if (this.kind === "run") {
      if (!this.output.element.textContent) this.output.write(result.stderr, "bad");
      this.output.offerAll(result.stdout);
      this.drawing.show(result.drawing);
      return this.append(...writtenFiles(result.files));
    }
    const score = scoreOf(result);
    this.early?.title.remove();
    if (score) {
      fill(this.tests, ...testList(result));
      this.append(heading(score, isGood), this.early?.details, this.tests);
    }
    this.onChecked();
  }

  private showFeedback(event: FeedbackEvent): void {
    const { result, overview } = this;
    const { feedback, test } = event;
    if (!result) return;
    const hasPassed = result.status === "passed";
    const score = this.kind === "check" ? scoreOf(result) : null;
    const opening = this.opening(feedback.headline, hasPassed && !feedback.cause, score);
    const traced = test?.is_fresh
      ? "your code on this input"
      : test?.failure.name ?? result.test_results.passes?.[0];
    const program = Object.keys(event.code).length > 1 ? event.entry : "your program";
    const subject = this.kind === "run" || !traced ? program : test ? traced : `${traced}, which passed`;
    this.finish();
    this.early?.details.remove();
    const next = hasPassed && score ? this.nextLink() : null;
    this.append(...feedbackDetails(event, this.workspace, subject, opening, this.tests, next));
    if (!this.isStale) this.workspace.highlight(feedback.file, feedback.line);
    const spoken = [
      this.output.takeUnread(),
      this.drawing.spoken,
      score,
      !(hasPassed && score) && feedback.headline,
      feedback.explanation,
      ...feedback.advice.map(({ line, text }) => `Advice on line ${line}: ${text}`),
    ];
    announce(spoken.filter(Boolean).join(". "));
    if (overview.model) {
      this.chat = new ModelChat(overview.model, (message) => this.connection.send(message));
      this.append(this.chat.element);
      if (!hasPassed && !isUndecided(result)) this.chat.request("explain");
    }
    this.bringIntoView(opening, hasPassed);
  }

  /** The first line of the feedback. `isClean` means that it passed, with nothing to point out. */
  private opening(headline: string, isClean: boolean, score: string | null): HTMLElement {
    if (score) {
      return isClean ? paragraph("Well done.") : el("p", { class: "headline" }, ...prose(headline));
    }
    if (!isClean) return heading(headline, false);
    const isSilent = !this.output.element.textContent && !this.result?.files.length && !this.result?.drawing;
    return soft(isSilent ? "Your program ran to the end, and printed nothing." : headline);
  }

  private nextLink(): HTMLElement {
    const next = nextAfter(this.overview, this.draft.name);
    if (!next) return el("strong", {}, "You have solved every exercise.");
    return el("a", { class: "button primary", href: linkTo(next.name) }, `Next: ${next.title}`);
  }

  /** Scrolls to a check's score, or to a run's feedback with the end of the output above it. */
  private bringIntoView(opening: HTMLElement, hasPassed: boolean): void {
    const { panel } = this;
    const room = panel.clientHeight;
    const needed = hasPassed ? room / 3 : opening.parentElement?.offsetHeight ?? 0;
    panel.scrollTo(0, this.kind === "run" ? opening.offsetTop - Math.max(room - needed, 0) : 0);
    if (hasPassed) this.drawing.reveal(panel);
  }
}
