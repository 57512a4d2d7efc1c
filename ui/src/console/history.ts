// The queries that the user has run, kept in the browser.

import type { Query } from "../server/queries";

const KEY = "oopsql.history";
const MAX_QUERIES = 100;
const MAX_CHARACTERS = 20_000;

/** The latest comes first. */
export function pastQueries(): Query[] {
  return JSON.parse(localStorage.getItem(KEY) ?? "[]");
}

export function addToHistory(query: Query): void {
  if (JSON.stringify(query).length > MAX_CHARACTERS) return;
  const others = pastQueries().filter((past) => past.sql !== query.sql);
  localStorage.setItem(KEY, JSON.stringify([query, ...others].slice(0, MAX_QUERIES)));
}

export function clearHistory(): void {
  localStorage.removeItem(KEY);
}
