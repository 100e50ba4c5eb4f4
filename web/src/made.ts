// The dialogs for the exercises that the model makes: making one, removing it, and putting it back.

import { PromptLog } from "./chat.ts";
import { linkTo, type MadeActions, PLAYGROUND } from "./course.ts";
import { dialog, open } from "./dialogs.ts";
import {
  add,
  announce,
  button,
  byId,
  enable,
  fill,
  lineForm,
  messageOf,
  notice,
  paragraph,
  prose,
  soft,
  table,
  tableRow,
} from "./dom.ts";
import { Connection, request, UNREACHABLE } from "./server.ts";
import type { CourseItem, Overview } from "./types.ts";

/** The actions for the list of exercises. `onChange` is called once that list is out of date. */
export function madeActions(onChange: () => void): MadeActions {
  return {
    make: makeExercise,
    remove: (item) => confirmRemoval(item, onChange),
    showRemoved: (overview) => showRemoved(overview, onChange),
  };
}

function confirmRemoval({ name, title }: CourseItem, onChange: () => void): void {
  const remove = async () => {
    if (!await setRemoved(name, true, messages)) return;
    onChange();
    announce(`Removed ${title}.`);
    byId("title").focus();
    if (location.hash === linkTo(name)) location.hash = linkTo(PLAYGROUND);
  };
  const messages = open(
    `Remove “${title}”?`,
    paragraph("Your code for it is kept. To get both back, open Removed exercises in the list."),
    button("Remove it", remove),
  );
}

function showRemoved({ made }: Overview, onChange: () => void): void {
  const rows = made.filter((one) => one.is_removed).map(({ name, title }) => {
    const back = button("Put it back", async () => {
      if (!await setRemoved(name, false, messages)) return;
      onChange();
      location.hash = linkTo(name);
    });
    return tableRow(title, back);
  });
  const messages = open(
    "Removed exercises",
    paragraph("Each comes back with your code and its history."),
    table({ class: "removed" }, rows),
  );
}

/** Tells the server and closes the dialog, or shows why that failed. Returns whether it worked. */
async function setRemoved(name: string, isRemoved: boolean, messages: HTMLElement): Promise<boolean> {
  try {
    await request("put", "/page/made/{name}", { name }, { is_removed: isRemoved });
    dialog.close();
    return true;
  } catch (error) {
    fill(messages, notice(messageOf(error)));
    return false;
  }
}

function makeExercise(): void {
  const prompts = new PromptLog();
  const working = soft("The model is writing. This can take a few minutes; Close stops it.");
  const topic = lineForm("A topic, such as while loops", "Make it", 200, (words) => {
    let isAnswered = false;
    const end = (why: string) => {
      if (!isAnswered) add(messages, notice(why));
      isAnswered = true;
      working.remove();
      enable(topic.submit, true);
    };
    enable(topic.submit, false);
    fill(messages, working);
    const connection = new Connection({ type: "generate", topic: words }, (event) => {
      if (event.type === "prompt") prompts.add(event);
      else if (event.type === "draft_dropped") {
        working.before(paragraph(...prose(`A draft was dropped. ${event.message}`)));
      } else if (event.type === "error") end(event.error.message);
      else if (event.type === "generated" && !event.name) {
        end("No draft was good enough. Try again, or try a narrower topic.");
      } else if (event.type === "generated" && event.name) {
        dialog.close();
        location.hash = linkTo(event.name);
      }
    }, () => end(UNREACHABLE));
    dialog.addEventListener("close", () => connection.close(), { once: true });
  });
  const messages = open(
    "Make me an exercise",
    paragraph(
      "The model writes one, and it is tested in the sandbox before you see it. It can still have mistakes.",
    ),
    topic.form,
    prompts.element,
  );
}
