// The snapshots that the server has, the one in view, and how far its index has come.

import { parameter } from "../router";
import { Store } from "../store";
import { call } from "./api";

export interface SavedQuery {
  name: string;
  language: "sql" | "oql";
  summary: string;
  details: string;
  text: string;
  parameters: { name: string; default: string | null; description: string }[];
}

export interface Catalog {
  version: string;
  snapshots: string[];
  isFleet: boolean;
  tables: { name: string; description: string; columns: { name: string; type: string; description: string }[] }[];
  functions: { call: string; description: string }[];
  queries: SavedQuery[];
}

/** The parts of the index, in the order in which they are built. */
export const STAGES = ["addresses", "dominators", "paths", "totals"] as const;
export type Stage = (typeof STAGES)[number];

export interface Facts {
  gaps: { facet: string; reason: string }[];
  warnings: string[];
}

export interface Phase {
  name: string;
  done: number;
  total: number;
  /** The time left in words, once the pace tells it. */
  left: string | null;
}

/**
 * What a query reads: the snapshot in view; the same, whose findings take growth since the baseline as evidence;
 * the two, as `after` and `before`; or all snapshots.
 */
export type Scope = "snapshot" | "evidence" | "comparison" | "all";

const POLL_MILLISECONDS = 200;

export let catalog: Catalog;
export const facts = new Store<Facts>({ gaps: [], warnings: [] });
export const pending = new Store<readonly Stage[]>([]);
export const phase = new Store<Phase | null>(null);
let unanswered = 0;

export async function loadCatalog(): Promise<void> {
  catalog = await call("catalog", {});
  setTimeout(poll, POLL_MILLISECONDS);
}

/** Of several snapshots, the last is taken for the latest. */
export function snapshot(): string {
  return parameter("snapshot") ?? catalog.snapshots.at(-1) ?? "";
}

export function baseline(): string | undefined {
  const chosen = parameter("baseline") ?? catalog.snapshots[catalog.snapshots.indexOf(snapshot()) - 1];
  return chosen && chosen !== snapshot() ? chosen : undefined;
}

export function scopeNames(scope: Scope = "snapshot"): { snapshot?: string; baseline?: string; compare?: boolean } {
  if (!catalog.isFleet || scope === "all") return {};
  const before = scope === "snapshot" ? undefined : baseline();
  return { snapshot: snapshot(), baseline: before, compare: before !== undefined && scope === "comparison" };
}

export async function openSnapshot(): Promise<void> {
  const name = snapshot();
  const opened = await watching(call<Facts & { pending: Stage[] }>("open", scopeNames()));
  if (name !== snapshot()) return;
  pending.set(opened.pending);
  facts.set(opened);
}

/** The server then builds the baseline's index too, which would stop with each query that is cancelled. */
export async function openBaseline(name: string): Promise<void> {
  await pending.until((stages) => stages.length === 0);
  if (name === baseline()) await call("open", { snapshot: name });
}

export function isBuilt(stage: Stage): boolean {
  return !pending.value.includes(stage);
}

export function offers(facet: "FieldValues" | "Contents" | "Superclasses" | "Loaders" | "Threads" | "Stacks"): boolean {
  return !facts.value.gaps.some((gap) => gap.facet === facet);
}

export function savedQuery(name: string): SavedQuery | undefined {
  return catalog.queries.find((query) => query.name === name);
}

/** The server's progress is followed while it works on the request. */
export function watching<T>(request: Promise<T>): Promise<T> {
  unanswered++;
  return request.finally(() => unanswered--);
}

async function poll(): Promise<void> {
  const name = snapshot();
  const isBusy = unanswered > 0 || pending.value.length > 0;
  const status = isBusy
    ? await call<{ pending: Stage[]; phase: Phase | null }>("status", scopeNames()).catch(() => undefined)
    : undefined;
  const left = pending.value.filter((stage) => status?.pending.includes(stage));
  if (name === snapshot() && left.length < pending.value.length) pending.set(left);
  // Between two phases of a build, the last one stays in view.
  if (status?.phase || left.length === 0) phase.set(status?.phase ?? null);
  setTimeout(poll, POLL_MILLISECONDS);
}
