// The page's side of the protocol: HTTP requests, the WebSocket, and the token that both carry.

import { isClass, token } from "./token.ts";
import type {
  BodyOf,
  ErrorDetail,
  Hello,
  LearnerInput,
  LiveEvent,
  PathOf,
  paths,
  QueryOf,
  ResponseOf,
} from "./types.ts";

/** The banner says what to do about it. See outage.ts. */
export const UNREACHABLE = isClass ? "The class's server does not answer." : "sandtutor does not answer.";
/** The server's own words for these errors are for whoever runs it. */
const CLASS_ERRORS: Record<string, string> = {
  no_sandbox:
    "The server cannot run code just now. Try again in a moment, and if this stays, tell your teacher.",
  broken_exercise: "This exercise has a mistake in it, and your code is not to blame. Tell your teacher.",
};
const TIMEOUT_MS = 30_000;
let refusal: { token: string; error: RequestError } | null = null;

/** What a request found: that the server is there, is not, or does not take this page's token. */
export type Contact = "up" | "down" | "locked_out";
/** The page's listeners: for the outcome of each request, and for a WebSocket that breaks off. */
export const listeners = { onContact: (_contact: Contact) => {}, onBrokenSocket: () => {} };

/** A request that failed, worded for the learner. With no answer, its `status` is 0. `retryAfter` is in seconds. */
export class RequestError extends Error {
  constructor(message: string, readonly status: number, readonly retryAfter = 0) {
    super(message);
  }
}

/** Whether this error is one that the banner of outage.ts explains. */
export function isOutage(error: unknown): boolean {
  return error instanceof RequestError && [0, 401].includes(error.status);
}

/** Calls one of the server's routes, with that route's types. It throws a RequestError. */
export async function request<Path extends keyof paths, Method extends "get" | "put" | "post" | "delete">(
  method: Method,
  path: Path,
  values: PathOf<paths[Path][Method]> & { query?: QueryOf<paths[Path][Method]> },
  ...[body]: BodyOf<paths[Path][Method]>
): Promise<ResponseOf<paths[Path][Method]>> {
  const url = path.replace(
    /{(\w+)}/g,
    (_, name) => encodeURIComponent((values as Record<string, unknown>)[name] as string),
  ) + (values.query ? `?${new URLSearchParams(values.query as Record<string, string>)}` : "");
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
  const error = !response.ok &&
    new RequestError(
      wordsFor(answer.error),
      response.status,
      Number(response.headers.get("Retry-After")) || 0,
    );
  refusal = error && error.status === 401 ? { token: sent, error } : null;
  listeners.onContact(refusal ? "locked_out" : "up");
  if (error) throw error;
  return answer;
}

/** What to tell the learner about one of the server's errors. */
export function wordsFor({ type, message }: ErrorDetail): string {
  return isClass && CLASS_ERRORS[type] || message;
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
  private readonly socket = new WebSocket(`${location.origin.replace("http", "ws")}/live`);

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
