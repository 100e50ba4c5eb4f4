// Where the page keeps the token of its link.
//
// With one learner, every tab shares it. A class's computers are shared, so there it belongs to one tab, and a
// page keeps the token that it was loaded with: nothing in its memory can ever be sent as someone else.

import * as storage from "./storage.ts";

/** Whether a class's server sent this page. */
export const isClass = document.querySelector<HTMLMetaElement>("meta[name=server]")?.content === "class";
/** A browser that reopens a closed tab brings its sessionStorage back. Only a reload follows this closely. */
const RELOAD_MS = 10_000;
let ownToken = "";

if (isClass) {
  const leftAt = Number(storage.ofTab.read("left") ?? Infinity);
  const kept = performance.timeOrigin - leftAt < RELOAD_MS ? storage.ofTab.read("token") : null;
  ownToken = takeFromAddress() ?? kept ?? "";
  storage.ofTab.write("token", ownToken);
  storage.ofTab.remove("left");
  addEventListener("pagehide", () => storage.ofTab.write("left", String(Date.now())));
  // Back may bring a page out of the browser's cache, after its person has gone.
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    document.body.hidden = true;
    location.reload();
  });
}

/** Takes a link's token out of the address bar, so that it is in no bookmark or screenshot. */
function takeFromAddress(): string | undefined {
  // A mail program may take the full stop after a class's link for a part of it.
  const found = location.hash.match(isClass ? /^#token=([\w-]*)/ : /^#token=(.+)/)?.[1];
  if (found === undefined) return;
  history.replaceState(null, "", location.pathname);
  return decodeURIComponent(found);
}

/** Takes any token from the address. In a class, it returns one that is not this page's, and does not use it. */
export function takeToken(): string | undefined {
  const found = takeFromAddress();
  if (found === undefined || isClass) return found === ownToken ? undefined : found;
  ownToken = found;
  if (!storage.write("token", ownToken)) storage.remove("token");
}

/** The token. With one learner it is read each time: after a restart, a new tab stores the new one for all. */
export function token(): string {
  return isClass ? ownToken : storage.read("token") ?? ownToken;
}

/** Keeps this tab from being signed in when it is next loaded. */
export function forgetToken(): void {
  storage.ofTab.remove("token");
}
