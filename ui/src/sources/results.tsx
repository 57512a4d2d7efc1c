// The rows of any query: its columns get their widths from what is in them.

import { bytes, count, heading, simpleName, visible } from "../format";
import type { Column, Item, Source } from "../grid/source";
import { objectHref } from "../parts/links";
import { Bytes, Change } from "../parts/numbers";
import { Value } from "../parts/value";
import type { Query } from "../server/queries";
import { type Cell, isLink, type Result, type Row } from "../server/result";
import type { SavedQuery } from "../server/session";
import { identifier, limit, lines, matches, orderBy, subquery, where } from "../sql";

const CHARACTER_WIDTH = 7.4;
const PADDING = 36;
const SAMPLED_ROWS = 200;
/** A sort or filter sees so many rows of a saved query. */
const ALL_ROWS = 1_000_000;

function isNumeric(type: string | undefined): boolean {
  return /^(u?int|float|decimal)/.test(type ?? "");
}

function characters(cell: Cell): number {
  if (typeof cell === "string") return cell.length;
  if (!isLink(cell)) return JSON.stringify(cell).length + 2;
  return simpleName(cell.describes ?? cell.class ?? "").length + cell.$address.length + (cell.text?.length ?? 0) + 10;
}

export function resultColumns({ columns, types, rows }: Result): Column[] {
  return columns.map((name, index) => {
    const lengths = rows.slice(0, SAMPLED_ROWS).map((row) => characters(row.cells[index] ?? null));
    const width = Math.round(Math.max(name.length + 2, ...lengths) * CHARACTER_WIDTH) + PADDING;
    const isNumber = isNumeric(types[index]);
    return {
      title: visible(name),
      hint: types[index],
      isNumber,
      width: isNumber || width < 200 ? `${Math.min(width, 240)}px` : `minmax(200px, ${Math.min(width, 1200)}px)`,
    };
  });
}

export function resultCell(result: Result, row: Row, index: number, isWhole = false) {
  return <Value cell={row.cells[index] ?? null} isValue={result.types[index] === "value"} isWhole={isWhole} />;
}

export function savedColumns(result: Result): Column[] {
  const titled = (column: Column, index: number) => ({ ...column, title: heading(column.title), sort: `${index + 1}` });
  return resultColumns(result).map(titled);
}

/** The built-in queries name their columns of bytes alike. */
function savedCell(result: Result, row: Row, index: number) {
  const [cell, name = ""] = [row.cells[index], result.columns[index]];
  if (cell === null) return null;
  if (typeof cell !== "number" || !isNumeric(result.types[index])) return resultCell(result, row, index);
  const isBytes = /_(size|bytes)$/.test(name);
  if (name.startsWith("added_")) return <Change value={cell} format={isBytes ? bytes : count} />;
  return isBytes ? <Bytes value={cell} /> : count(cell);
}

/** The query with its parameters' defaults, apart from those given. */
export function savedWith(saved: SavedQuery, given: Record<string, string> = {}): Query {
  const values = saved.parameters.flatMap(({ name, default: usual }) => {
    const value = given[name] ?? usual;
    return value === null ? [] : [[name, value]];
  });
  return { sql: saved.text, oql: saved.language === "oql", parameters: Object.fromEntries(values) };
}

/** A saved query, which is wrapped in another to sort or filter it. `names` are those of its columns. */
export function savedRows(saved: SavedQuery, options: Partial<Query>, names: string[], texts: string[]): Source {
  const query = (rows: number) => ({ ...options, ...savedWith(saved, { ...options.parameters, limit: `${rows}` }) });
  const isWrapped = (view: { filter: string; sort?: object }) => names.length > 0 && (view.filter || view.sort);
  return {
    query(page, view) {
      if (!isWrapped(view)) return query(page.offset + page.size);
      const keys = Object.fromEntries(names.map((_, index) => [`${index + 1}`, `${index + 1}`]));
      const sql = lines(
        `select * from ${subquery(saved.text)}`,
        texts.length > 0 && where(matches(view.filter, ...texts.map(identifier))),
        orderBy(
          view,
          keys,
          undefined,
          Object.keys(keys)
            .filter((key) => key !== view.sort?.key)
            .join(", ") || "1",
        ),
        limit(page),
      );
      return { ...query(ALL_ROWS), sql };
    },
    items: (result, page, view) =>
      result.rows.slice(isWrapped(view) ? 0 : page.offset).map((row, at): Item => {
        const link = row.cells.find(isLink);
        return {
          key: `${page.offset + at}`,
          href: link && objectHref(link),
          cells: () => row.cells.map((_, index) => savedCell(result, row, index)),
        };
      }),
  };
}
