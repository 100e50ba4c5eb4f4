// The server's types. `python3 start.py lint` generates ../types/schema.ts from them; it is not committed.

import type { paths } from "../types/schema.ts";

export type * from "../types/schema.ts";
export type { File as CodeFile } from "../types/schema.ts";

type Json<Part> = Part extends { content: { "application/json": infer Body } } ? Body : never;

/** The parameters in a route's path. */
export type PathOf<Route> = Route extends { parameters: { path: infer Values } } ? Values : object;
/** The parameters in a route's query. */
export type QueryOf<Route> = Route extends { parameters: { query?: infer Values } } ? Values : never;
/** The body that a route takes, as a list of no arguments or one. */
export type BodyOf<Route> = Route extends { requestBody: infer Body } ? [Json<Body>] : [];
/** The body of a route's successful response. */
export type ResponseOf<Route> = Route extends { responses: { 200: infer Success } } ? Json<Success> : never;

/** Any event that the server sends over the WebSocket. */
export type LiveEvent = ResponseOf<paths["/live"]["get"]>[0];
