// The dialog in which the model makes an exercise.

import { PromptLog } from "./chat.ts";
import { linkTo } from "./course.ts";
import { dialog, open } from "./dialogs.ts";
import { add, enable, fill, lineForm, notice, paragraph, prose, soft } from "./dom.ts";
import { Connection, UNREACHABLE } from "./server.ts";

export function makeExercise(): void {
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
