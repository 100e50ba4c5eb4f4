// Says what to do while the server is stopped or has a new token, and carries on once it can be used again.

import { byId, showBanner } from "./dom.ts";
import { type Contact, forgetRefusal, listeners } from "./server.ts";
import { isClass, token } from "./token.ts";

const RETRY_MS = 2000;

/** What the page gives the watch on its server. */
interface Page {
  /** The command that starts the server again. It is null if there is none, and undefined before contact. */
  restartCommand(): string | null | undefined;
  /** Makes the page's requests again. */
  retry(): void;
}

/** Follows the outcome of every request. While the server cannot be used, it shows a banner and retries. */
export function watchServer(page: Page): void {
  let contact: Contact = "up";
  let shown: Node | null = null;
  let timer = 0;

  async function tryAgain(): Promise<void> {
    // A refused token is not sent again, so only a file that needs none can tell that the server has stopped.
    if (contact === "locked_out") await fetch("/icon.svg").catch(forgetRefusal);
    if (contact === "up") clearInterval(timer);
    page.retry();
  }

  listeners.onBrokenSocket = page.retry;
  listeners.onContact = (found) => {
    const isShown = !!shown?.isConnected;
    if (found === contact && (isShown || found === "up")) return;
    contact = found;
    if (found === "up") return isShown ? showBanner(null) : undefined;
    clearInterval(timer);
    showBanner(isClass ? classAdvice(found) : advice(found, page.restartCommand()));
    shown = byId("banner").firstChild;
    timer = setInterval(tryAgain, RETRY_MS);
  };
}

function classAdvice(contact: Contact): string {
  if (contact === "locked_out") {
    return token()
      ? "This link does not work, or has been replaced. Ask your teacher for a new one. Your saved work is kept."
      : "You are not signed in. Open your own link, which your teacher gave you.";
  }
  return "The class's server does not answer. Keep this tab open, and your edits are saved once it is back. " +
    "If it takes long, check your network, or tell your teacher.";
}

function advice(contact: Contact, command: string | null | undefined): string {
  if (contact === "locked_out") {
    return command === undefined
      ? "This page needs the link that sandtutor makes each time it starts. Open the link that it printed."
      : "sandtutor has been started again, with a new link. Open the link that it printed, in this browser. " +
        "This tab then carries on, and saves your edits.";
  }
  const how = command
    ? `Start it again in a terminal:\n\`${command}\``
    : `Start it again as you did before, on port ${location.port}. If it ran in a container, start that.`;
  return `sandtutor does not answer. Keep this tab open, and your edits are saved once it is back. ${how}`;
}
