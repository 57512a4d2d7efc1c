// Pieces of SQL. Text from a heap or an address bar enters a statement only through these.

import type { Page, View } from "./grid/source";
import { isBuilt } from "./server/session";

/** An address that is safe to write into a statement. */
export type Address = `0x${string}`;

export function parseAddress(text: string): Address | undefined {
  const digits = /^@?\s*0x([0-9a-f]{1,16})$/i.exec(text.trim())?.[1];
  return digits === undefined ? undefined : `0x${BigInt(`0x${digits}`).toString(16)}`;
}

export function literal(text: string | undefined): string {
  return text === undefined ? "null" : `'${text.replaceAll("'", "''")}'`;
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A condition: one of the expressions has the text in it, in any letter case. There is none for no text. */
export function matches(text: string, ...expressions: string[]): string | undefined {
  const pattern = literal(`%${text.replace(/[\\%_]/g, "\\$&")}%`);
  const any = expressions.map((expression) => `${expression} ilike ${pattern}`).join(" or ");
  return text === "" ? undefined : expressions.length > 1 ? `(${any})` : any;
}

export function where(...conditions: (string | undefined | false)[]): string | undefined {
  const given = conditions.filter(Boolean);
  return given.length > 0 ? `where ${given.join(" and ")}` : undefined;
}

/** `keys` has the expression for each column that the rows can be sorted by. `ties` keeps the pages apart. */
export function orderBy(view: View, keys: Record<string, string>, usual: string | undefined, ties: string) {
  const chosen = view.sort && Object.hasOwn(keys, view.sort.key) && keys[view.sort.key];
  const first = chosen ? `${chosen}${view.sort?.isDescending ? " desc" : ""}` : usual;
  return first === undefined ? undefined : `order by ${first === ties ? first : `${first}, ${ties}`}`;
}

export function limit({ offset, size }: Page): string {
  return offset > 0 ? `limit ${size} offset ${offset}` : `limit ${size}`;
}

export function lines(...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function subquery(statement: string): string {
  return `(\n${statement.trim().replace(/;\s*(--[^\n']*\s*)*$/, "")}\n)`;
}

/** It is NULL until the dominators are known, so that the rest of a view need not wait for them. */
export function retained(reference: string): string {
  return isBuilt("dominators") ? `retained_size(${reference})` : "cast(null as bigint)";
}
