// What a grid shows: rows that a query gives a page at a time, each with a source of its own below it.

import type { ComponentChildren } from "preact";
import type { Query } from "../server/queries";
import type { Result, Row } from "../server/result";

export interface Page {
  offset: number;
  size: number;
}

export interface Sort {
  key: string;
  isDescending: boolean;
}

/** The sort holds at every level of a tree, and the filter at its top. */
export interface View {
  sort?: Sort;
  filter: string;
}

export interface Column {
  title: string;
  /** A track of a CSS grid. */
  width: string;
  sort?: string;
  isNumber?: boolean;
  hint?: string;
}

export interface Item {
  /** It is unique among its siblings. */
  key: string;
  /** Those beyond the grid's columns are left out. */
  cells: () => ComponentChildren[];
  /** Where Enter leads. */
  href?: string;
  children?: Children;
  startsOpen?: boolean;
}

export interface Source {
  query(page: Page, view: View): Query;
  items(result: Result, page: Page, view: View): Item[];
  /** The first result has all the rows. */
  isWhole?: boolean;
}

export type Children = Source | Item[] | ((signal: AbortSignal) => Promise<Source>);

/** A source with an item for each row. */
export function rowsOf(query: Source["query"], item: (row: Row, position: number, view: View) => Item): Source {
  return { query, items: (result, page, view) => result.rows.map((row, at) => item(row, page.offset + at, view)) };
}

export function numberColumn(title: string, sort?: string, width = "104px"): Column {
  return { title, sort, width, isNumber: true };
}

export const RETAINED: Column = {
  ...numberColumn("Retained", "retained", "168px"),
  hint: "The bytes that would be freed if it went",
};
export const SHALLOW: Column = { ...numberColumn("Shallow", "shallow"), hint: "Its own bytes" };
