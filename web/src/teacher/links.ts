// The dialogs that add a learner, and replace or revoke a link.

import { closeDialog, dialog, open } from "../dialogs.ts";
import { button, el, enable, fill, messageOf, notice, paragraph } from "../dom.ts";
import { request } from "../server.ts";
import type { NewLink } from "../types.ts";
import type { Learner } from "./state.ts";

export function addLearner(onChanged: () => void): void {
  const box = () => el("input", { type: "text", maxlength: "200", spellcheck: "false" });
  const [name, id] = [box(), box()];
  const submit = el("button", { class: "primary" }, "Add and make a link");
  const form = el(
    "form",
    { class: "fields", autocomplete: "off" },
    el("label", {}, "Name", name),
    el("label", {}, "Id in your gradebook, if you have one", id),
    submit,
  );
  const messages = open("Add a learner", form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(submit, messages, async () => {
      showLink(await request("post", "/teacher/learners", {}, { name: name.value, id: id.value }));
      onChanged();
    });
  });
}

export function replaceLink({ key, has_link }: Learner, name: string, onChanged: () => void): void {
  const effect = has_link ? "The present link stops working at once, also in a page that is open. " : "";
  confirm(
    `Make a new link for ${name}?`,
    `${effect}The new link opens all of their work.`,
    "Make a new link",
    async () => {
      showLink(await request("post", "/teacher/learners/{learner}/link", { learner: key }));
      onChanged();
    },
  );
}

export function revokeLink({ key }: Learner, name: string, onChanged: () => void): void {
  const effect =
    "It stops working at once, also in a page that is open. Their work stays and is still graded, " +
    "and you can make them a new link later.";
  confirm(`Revoke the link of ${name}?`, effect, "Revoke the link", async () => {
    await request("delete", "/teacher/learners/{learner}/link", { learner: key });
    closeDialog();
    onChanged();
  });
}

function confirm(question: string, effect: string, answer: string, action: () => Promise<void>): void {
  const messages = open(question, paragraph(effect));
  const cancel = button("Cancel", closeDialog);
  const yes = button(answer, () => attempt(yes, messages, action), "primary");
  fill(messages.nextElementSibling!, yes, cancel);
  cancel.focus();
}

/** Carries out a button's action once at a time, and shows why it failed. */
async function attempt(
  pressed: HTMLElement,
  messages: HTMLElement,
  action: () => Promise<void>,
): Promise<void> {
  if (pressed.getAttribute("aria-disabled") === "true") return;
  enable(pressed, false);
  await action().catch((error) => fill(messages, notice(messageOf(error))));
  enable(pressed, true);
}

function showLink({ name, link }: NewLink): void {
  const box = el("input", { type: "text", readonly: "", "aria-label": "The link" });
  box.value = link;
  const copy = button("Copy", () => {
    box.select();
    // Unlike `navigator.clipboard`, this works without https.
    fill(
      messages,
      paragraph(document.execCommand("copy") ? "Copied." : "The link is selected. Copy it from there."),
    );
    copy.focus();
  }, "primary");
  const messages = open(
    `The link for ${name}`,
    paragraph(
      "Copy it now: this page shows it only once. Whoever has it can see and change this learner's work.",
    ),
    el("div", { class: "row" }, box, copy),
  );
  copy.focus();
  dialog.addEventListener("close", () => box.remove(), { once: true });
}
