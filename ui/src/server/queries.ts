// Runs queries. A snapshot never changes, so the views' results are kept for Back.

import { useLayoutEffect, useState } from "preact/hooks";
import { Store } from "../store";
import { type Diagnostic, diagnosticOf, parse, post } from "./api";
import { type Cell, isLink, type Reply, type Result, Row } from "./result";
import { isBuilt, pending, type Scope, type Stage, scopeNames, watching } from "./session";

export interface Query {
  sql: string;
  oql?: boolean;
  parameters?: Record<string, string>;
  scope?: Scope;
  /** Strings, boxes and enum constants come as links too. */
  references?: boolean;
  needs?: Stage;
  /** It goes on when the user leaves its view, since it is slow and the user will be back. */
  isLasting?: boolean;
}

/** A browser has six connections. The others are for progress and the console. */
const MAX_IN_FLIGHT = 4;
const MAX_KEPT_CHARACTERS = 8 << 20;

const inFlight = new Store(0);
const kept = new Map<string, { result: Result; size: number }>();
const lasting = new Map<string, Promise<Result>>();

function request({ sql, oql, parameters, references, scope }: Query) {
  return { sql, oql, parameters, references, ...scopeNames(scope) };
}

type Request = ReturnType<typeof request>;

export function keyOf(query: Query): string {
  return JSON.stringify(request(query));
}

async function send(body: Request, signal?: AbortSignal): Promise<{ result: Result; size: number }> {
  const text = await watching(post("rows", body, signal).then((response) => response.text()));
  const reply = parse<Reply>(text);
  const rename = (cell: Cell): void => {
    if (isLink(cell)) cell.snapshot = cell.snapshot === "before" ? body.baseline : body.snapshot;
    else if (typeof cell === "object" && cell !== null) Object.values(cell).forEach(rename);
  };
  if (body.compare) rename(reply.rows);
  return { result: { ...reply, rows: reply.rows.map((cells) => new Row(reply.columns, cells)) }, size: text.length };
}

/** For the user's own statements, which may make or read views. */
export async function runAfresh(query: Query, signal: AbortSignal): Promise<Result> {
  return (await send(request(query), signal)).result;
}

export async function download(query: Query, format: string, signal: AbortSignal): Promise<Blob> {
  const response = await watching(post("download", { ...request(query), format }, signal));
  return response.headers.get("Content-Type") === "application/json" ? parse(await response.text()) : response.blob();
}

async function runInTurn(query: Query, signal?: AbortSignal): Promise<Result> {
  const [key, body, { needs }] = [keyOf(query), request(query), query];
  await pending.until(() => needs === undefined || isBuilt(needs));
  while (inFlight.value >= MAX_IN_FLIGHT) await inFlight.until((number) => number < MAX_IN_FLIGHT);
  signal?.throwIfAborted();
  inFlight.set(inFlight.value + 1);
  const answer = await send(body, signal).finally(() => inFlight.set(inFlight.value - 1));
  kept.set(key, answer);
  let total = [...kept.values()].reduce((sum, { size }) => sum + size, 0);
  for (const [oldest, { size }] of kept) {
    if (total <= MAX_KEPT_CHARACTERS) break;
    kept.delete(oldest);
    total -= size;
  }
  return answer.result;
}

function recent(key: string): Result | undefined {
  const answer = kept.get(key);
  if (answer && kept.delete(key)) kept.set(key, answer);
  return answer?.result;
}

export async function run(query: Query, signal?: AbortSignal): Promise<Result> {
  const key = keyOf(query);
  const known = recent(key) ?? lasting.get(key);
  if (known || !query.isLasting) return known ?? runInTurn(query, signal);
  const answer = runInTurn(query).finally(() => lasting.delete(key));
  lasting.set(key, answer);
  return answer;
}

/** It has neither while the query runs. */
export interface Outcome {
  result?: Result;
  error?: Diagnostic;
}

/** Leaving the view cancels the query. With `keepsLast`, the last result stands in until the next has come. */
export function useQuery(query: Query | undefined, keepsLast = false): Outcome {
  const key = query && keyOf(query);
  const [outcome, setOutcome] = useState<Outcome & { key?: string }>({});
  useLayoutEffect(() => {
    if (!query) return undefined;
    const control = new AbortController();
    const settle = (next: Outcome) => control.signal.aborted || setOutcome({ ...next, key });
    run(query, control.signal).then(
      (result) => settle({ result }),
      (error) => settle({ error: diagnosticOf(error) }),
    );
    return () => control.abort();
  }, [key]);
  if (outcome.key === key) return outcome;
  return { result: (key ? recent(key) : undefined) ?? (keepsLast ? outcome.result : undefined) };
}
