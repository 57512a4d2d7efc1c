// Requests to the server, with the token.

import { Store } from "../store";

/** Tabs share it, so that a link opens in a new one. The storage belongs to this port, as a cookie would not. */
const TOKEN = "oopsql.token";

export interface Position {
  line: number;
  column: number;
}

export interface Diagnostic {
  kind: string;
  message: string;
  span?: { start: Position; end: Position } | null;
  hints?: string[];
}

export class Failure extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

export function diagnosticOf(error: unknown): Diagnostic {
  return error instanceof Failure ? error.diagnostic : { kind: "Failed", message: String(error) };
}

export const connection = new Store<"open" | "refused" | "lost">("open");

/** Takes the token, or the ticket that buys it, out of the address. */
export async function signIn(): Promise<void> {
  const [, kind, secret] = /^#(token|ticket)=(\w+)$/.exec(location.hash) ?? [];
  if (secret === undefined) return;
  history.replaceState(null, "", "#/");
  const bought = kind === "ticket" ? await fetch("/api/ticket", { method: "POST", body: secret }) : undefined;
  if (bought?.ok !== false) localStorage.setItem(TOKEN, (await bought?.text()) ?? secret);
}

export async function post(route: string, body: object, signal?: AbortSignal): Promise<Response> {
  const token = localStorage.getItem(TOKEN);
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body), signal };
  const response = token === null ? undefined : await fetch(`/api/${route}`, request).catch(lose);
  if (response === undefined || response.status === 401) {
    connection.set("refused");
    throw new Failure({ kind: "Failed", message: "the server does not know this page's token" });
  }
  connection.set("open");
  if (!response.ok) throw new Failure({ kind: "Failed", message: await response.text() });
  return response;

  function lose(): never {
    signal?.throwIfAborted();
    connection.set("lost");
    throw new Failure({ kind: "Failed", message: "the server does not answer" });
  }
}

export function parse<T>(text: string): T {
  const reply = JSON.parse(text);
  if (reply.error) throw new Failure(reply.error);
  return reply;
}

export async function call<T>(route: string, body: object): Promise<T> {
  return parse(await (await post(route, body)).text());
}
