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
/** A WebSocket that has been idle for longer may have died unnoticed, as when a laptop sleeps. */
const KEEP_MS = 60_000;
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

/** The WebSocket of the last request that was served to its end, until the next request takes it. */
let kept: { socket: WebSocket; since: number } | null = null;

function takeKeptSocket(): WebSocket | null {
  const last = kept;
  kept = null;
  if (last?.socket.readyState === WebSocket.OPEN && Date.now() - last.since < KEEP_MS) return last.socket;
  last?.socket.close();
  return null;
}

/** One run, check or new exercise, over a WebSocket. Closing it stops the work on the server. */
export class Connection {
  private socket: WebSocket | null = null;

  /** `onEnd` is called when no more events will come, unless that is because of `close`. */
  constructor(
    private readonly request: Hello["request"],
    private readonly onEvent: (event: LiveEvent) => void,
    private readonly onEnd: () => void,
  ) {
    this.start(takeKeptSocket());
  }

  send(message: Hello | LearnerInput): void {
    this.socket?.send(JSON.stringify(message, wellFormed));
  }

  close(): void {
    this.release()?.close();
  }

  private start(reused: WebSocket | null): void {
    const socket = this.socket = reused ?? new WebSocket(`${location.origin.replace("http", "ws")}/live`);
    const greet = () => this.send({ token: token(), request: this.request });
    let isAnswered = false;
    if (reused) greet();
    else socket.onopen = greet;
    socket.onmessage = (message) => {
      isAnswered = true;
      for (const event of JSON.parse(message.data) as LiveEvent[]) {
        if (event.type === "end") this.keepSocket();
        else this.onEvent(event);
      }
    };
    socket.onclose = (event) => {
      // A server that closes a kept socket in good order has not taken the request. After a break it may have.
      if (reused && !isAnswered && event.code === 1000) return this.start(null);
      this.onEnd();
      if (event.code !== 1000) listeners.onBrokenSocket();
    };
  }

  private keepSocket(): void {
    const socket = this.release();
    if (!socket) return;
    kept?.socket.close();
    kept = { socket, since: Date.now() };
    this.onEnd();
  }

  /** Stops using the socket, and returns it. */
  private release(): WebSocket | null {
    const { socket } = this;
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    this.socket = null;
    return socket;
  }
}
