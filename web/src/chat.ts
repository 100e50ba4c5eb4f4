// The conversation with the model about one attempt. The model's words are always labelled as such.

import { add, announce, button, el, enable, fill, lineForm, paragraph, prose, soft } from "./dom.ts";
import { isClass } from "./token.ts";
import type { LearnerInput, ModelInUse, PromptEvent, ReplyEvent } from "./types.ts";

/** A collapsed list of every request to the model, exactly as it was sent. */
export class PromptLog {
  readonly element = el("details", { hidden: "" }, el("summary", {}, "Exactly what the model was sent"));

  add({ url, body: { messages, ...fields } }: PromptEvent): void {
    const turns = (messages as Record<string, string>[]).map(({ role, content }) => `── ${role}\n${content}`);
    add(
      this.element,
      el("pre", { class: "prompt" }, [`POST ${url}`, JSON.stringify(fields), ...turns].join("\n")),
    );
    this.element.hidden = false;
  }
}

/** The card with the model's replies and the question box. */
export class ModelChat {
  readonly element = el("section", { class: "card chat", "aria-label": "The model" });
  readonly prompts = new PromptLog();
  private readonly turns = el("div");
  private readonly waiting = soft("The model is thinking…");
  private readonly probe = button("Ask me a question", () => this.request("probe"), "quiet");
  private readonly box = lineForm("Ask about this attempt", "Ask", 1000, (words) => {
    add(this.turns, paragraph(el("strong", {}, "You: "), words));
    this.box.input.value = "";
    this.request("ask", words);
  });

  constructor(model: ModelInUse, private readonly send: (message: LearnerInput) => void) {
    const own = isClass ? "It runs on the class's server." : "It runs on this machine.";
    const where = model.may_be_remote ? "It may run on another machine." : own;
    this.box.form.append(this.probe);
    fill(
      this.element,
      el("h3", {}, `The model, ${model.name}`),
      soft(`It can be wrong. ${where}`),
      this.turns,
      this.box.form,
      this.prompts.element,
    );
  }

  request(type: "explain" | "probe" | "ask", text?: string): void {
    this.setBusy(true);
    this.send({ type, text });
  }

  showReply({ text, notice }: ReplyEvent): void {
    this.setBusy(false);
    add(this.turns, el("p", { class: text ? "model" : "soft" }, ...prose(text ?? notice ?? "")));
    announce(text ? `The model says: ${text}` : notice ?? "");
  }

  /** Replaces the question box with a note, once the connection is gone. */
  end(): void {
    this.waiting.remove();
    this.box.form.replaceWith(
      soft("This conversation is over. Run or check your code to start another."),
    );
  }

  private setBusy(isBusy: boolean): void {
    if (isBusy) this.turns.append(this.waiting);
    else this.waiting.remove();
    enable(this.box.submit, !isBusy);
    enable(this.probe, !isBusy);
  }
}
