// The page's side of the protocol: HTTP requests, the WebSocket, and the token that both carry.

import * as storage from "./storage.ts";
import type {
  BodyOf,
  ErrorResponse,
  Hello,
  LearnerInput,
  LiveEvent,
  PathOf,
  paths,
  ResponseOf,
} from "./types.ts";

/** The banner says what to do about it. See outage.ts. */
export const UNREACHABLE = "sandtutor does not answer.";
const TIMEOUT_MS = 30_000;
let ownToken = "";
let refusal: { token: string; error: RequestError } | null = null;

/** What a request found: that the server is there, is not, or does not take this page's token. */
export type Contact = "up" | "down" | "locked_out";
/** The page's listeners: for the outcome of each request, and for a WebSocket that breaks off. */
export const listeners = { onContact: (_contact: Contact) => {}, onBrokenSocket: () => {} };

/** A request that failed, worded for the learner. With no answer, its `status` is 0. */
export class RequestError extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

/** Whether this error is one that the banner of outage.ts explains. */
export function isOutage(error: unknown): boolean {
  return error instanceof RequestError && [0, 401].includes(error.status);
}

/** Moves the token from the address bar into storage, so that it is in no bookmark or screenshot. */
export function takeToken(): void {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  ownToken = decodeURIComponent(token);
  if (!storage.write("token", ownToken)) storage.remove("token");
  history.replaceState(null, "", "/");
}

/** The token, read each time: after a restart, a new tab stores the new one for the old tabs too. */
function token(): string {
  return storage.read("token") ?? ownToken;
}

/** Calls one of the server's routes, with that route's types. It throws a RequestError. */
export async function request<Path extends keyof paths, Method extends "get" | "put" | "post">(
  method: Method,
  path: Path,
  values: PathOf<paths[Path][Method]>,
  ...[body]: BodyOf<paths[Path][Method]>
): Promise<ResponseOf<paths[Path][Method]>> {
  const url = path.replace(
    /{(\w+)}/g,
    (_, name) => encodeURIComponent((values as Record<string, string>)[name]!),
  );
  const sent = token();
  // The server logs each refusal, and retries would scroll its new link out of the terminal.
  if (refusal?.token === sent) {
    listeners.onContact("locked_out");
    throw refusal.error;
  }
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      headers: { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" },
      body: body === undefined ? null : JSON.stringify(body, wellFormed),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = await response.json();
  } catch {
    listeners.onContact("down");
    throw new RequestError(UNREACHABLE, 0);
  }
  const error = !response.ok && new RequestError((answer as ErrorResponse).error.message, response.status);
  refusal = error && error.status === 401 ? { token: sent, error } : null;
  listeners.onContact(refusal ? "locked_out" : "up");
  if (error) throw error;
  return answer;
}

/** After a refusal of the token, lets the next request try it again. */
export function forgetRefusal(): void {
  refusal = null;
}

/** Replaces lone surrogates, such as half of an emoji from a bad paste, which UTF-8 cannot encode. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}

/** A WebSocket for one run, check or new exercise. Closing it stops the work on the server. */
export class Connection {
  private readonly socket = new WebSocket(`ws://${location.host}/live`);

  /** `onLost` is called if the connection ends without a call of `close`. */
  constructor(request: Hello["request"], onEvent: (event: LiveEvent) => void, onLost: () => void) {
    this.socket.onopen = () => this.send({ token: token(), request });
    this.socket.onmessage = (message) => (JSON.parse(message.data) as LiveEvent[]).forEach(onEvent);
    this.socket.onclose = (event) => {
      onLost();
      if (event.code !== 1000) listeners.onBrokenSocket();
    };
  }

  send(message: Hello | LearnerInput): void {
    this.socket.send(JSON.stringify(message, wellFormed));
  }

  close(): void {
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }
}
