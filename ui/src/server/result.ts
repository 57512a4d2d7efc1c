// A query's result, as the server writes it for the page.

import type { Address } from "../sql";

/** A reference. One to an object that the snapshot lacks has no class. */
export interface Link {
  $address: Address;
  snapshot?: string;
  class?: string;
  /** For a class object: the class that it stands for. */
  describes?: string;
  length?: number;
  text?: string;
  /** It is a string, a box or an enum constant. */
  isPlain?: boolean;
}

/** An integer that a JavaScript number would round. */
export interface LongInteger {
  $integer: string;
}

export type Struct = { [member: string]: Cell };
export type Cell = null | boolean | number | string | Link | LongInteger | Cell[] | Struct;

export function isLink(cell: Cell): cell is Link {
  return typeof cell === "object" && cell !== null && "$address" in cell && typeof cell.$address === "string";
}

export function isLongInteger(cell: Cell): cell is LongInteger {
  return typeof cell === "object" && cell !== null && "$integer" in cell && typeof cell.$integer === "string";
}

export interface Reply {
  columns: string[];
  types: string[];
  rows: Cell[][];
  truncated: boolean;
  warnings: string[];
}

export interface Result extends Omit<Reply, "rows"> {
  rows: Row[];
}

/** Each getter gives `undefined` for NULL, for another type, and for a column that the result lacks. */
export class Row {
  constructor(
    private readonly columns: string[],
    readonly cells: Cell[],
  ) {}

  cell(column: string): Cell {
    return this.cells[this.columns.indexOf(column)] ?? null;
  }

  text(column: string): string | undefined {
    const cell = this.cell(column);
    return typeof cell === "string" ? cell : undefined;
  }

  number(column: string): number | undefined {
    const cell = this.cell(column);
    return typeof cell === "number" ? cell : undefined;
  }

  flag(column: string): boolean {
    return this.cell(column) === true;
  }

  link(column: string): Link | undefined {
    const cell = this.cell(column);
    return isLink(cell) ? cell : undefined;
  }

  texts(column: string): string[] {
    return [this.cell(column)].flat().filter((item) => typeof item === "string");
  }

  /** The structs in a list. */
  rows(column: string): Row[] {
    const items = [this.cell(column)].flat().filter((item) => typeof item === "object" && item !== null);
    return items.map((item) => new Row(Object.keys(item), Object.values(item)));
  }
}
