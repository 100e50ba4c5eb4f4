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

export const UNREACHABLE =
  `sandtutor does not answer. Start it again with \`sandtutor serve --port ${location.port}\`.`;
let ownToken = "";

/** Moves the token from the address bar into storage, so that it is in no bookmark or screenshot. */
export function takeToken(): void {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  ownToken = decodeURIComponent(token);
  storage.write("token", ownToken);
  history.replaceState(null, "", "/");
}

/** The token, read each time: after a restart, a new tab stores the new one for the old tabs too. */
function token(): string {
  return storage.read("token") ?? ownToken;
}

/** Calls one of the server's routes, with that route's types. It throws an Error worded for the learner. */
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
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
      body: body === undefined ? null : JSON.stringify(body, wellFormed),
    });
    answer = await response.json();
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (!response.ok) throw new Error((answer as ErrorResponse).error.message);
  return answer;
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
    this.socket.onclose = onLost;
  }

  send(message: Hello | LearnerInput): void {
    this.socket.send(JSON.stringify(message, wellFormed));
  }

  close(): void {
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }
}
