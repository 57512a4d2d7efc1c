// What is in an object: its fields, its elements or its entries. Each reference opens into the same.

import type { ComponentChildren } from "preact";
import { simpleName, visible } from "../format";
import { type Children, type Column, type Item, RETAINED, rowsOf, type Source, type View } from "../grid/source";
import { ObjectLink, objectHref } from "../parts/links";
import { Share } from "../parts/numbers";
import { Value } from "../parts/value";
import { type Query, run } from "../server/queries";
import type { Link, Row } from "../server/result";
import { offers } from "../server/session";
import { type Address, limit, lines, matches, orderBy, retained, where } from "../sql";

export function memberColumns(first: string): Column[] {
  return [
    { title: first, width: "minmax(calc(180px + var(--deep)), 2fr)", sort: "name" },
    { title: "Value", width: "minmax(200px, 3fr)" },
    RETAINED,
  ];
}

const TIES = "address_of(key), coalesce(key_long, key_double)";
const PRIMITIVES = "type, long_value, double_value, boolean_value";

/** The columns that `member` reads. */
export function described(reference: string): string {
  const size = offers("FieldValues") ? `size(${reference})` : "null";
  return `${reference === "value" ? reference : `${reference} as value`}, ${size} as size, ${retained(reference)} as retained_size`;
}

function textOf(reference: string, long: string, double: string): string {
  return `coalesce(to_string(${reference}), cast(${long} as varchar), cast(${double} as varchar))`;
}

function primitive(row: Row): ComponentChildren {
  const [type, code] = [row.text("type"), row.number("long_value")];
  const cell = row.cell("long_value") ?? row.cell("double_value") ?? row.cell("boolean_value");
  if (cell === null)
    return <span class="null">{type === undefined || type === "object" ? "null" : "not recorded"}</span>;
  return (
    <>
      <span class="constant">
        {type === "char" && code !== undefined ? (
          `'${visible(String.fromCharCode(code))}'`
        ) : (
          <Value cell={cell} isValue />
        )}
      </span>
      <span class="dim"> {type}</span>
    </>
  );
}

function member(key: string, name: ComponentChildren, row: Row): Item {
  const [link, size] = [row.link("value"), row.number("size")];
  return {
    key,
    href: link?.class && objectHref(link),
    children: link && membersOf(link, size),
    cells: () => [
      name,
      link ? <ObjectLink link={link} size={size} /> : primitive(row),
      <Share value={row.number("retained_size")} />,
    ],
  };
}

/** `size` is that of a collection. */
export function membersOf(link: Link, size: number | undefined): Children | undefined {
  const at = link.$address;
  if (link.class === undefined || link.isPlain || link.length === 0) return undefined;
  if (!offers("FieldValues")) return outbound(at);
  if (link.describes !== undefined) return statics(at);
  if (link.length !== undefined) return elements(at);
  if (!size) return fields(at);
  return async (signal) => entries(at, (await run(collectionQuery(at), signal)).rows[0]?.text("kind"));
}

export function collectionQuery(at: Address): Query {
  return { sql: `select kind, size, capacity\nfrom collections\nwhere address = ${at}` };
}

function named(table: string, first: string, condition: string): Source {
  return rowsOf(
    (page, view) => ({
      sql: lines(
        `select ${first}, name, ${PRIMITIVES},\n       ${described("ref_value")}\nfrom ${table}`,
        where(condition, matches(view.filter, "name")),
        orderBy(view, { name: "name", retained: "retained_size" }, undefined, `${first}, name`),
        limit(page),
      ),
      references: true,
    }),
    (row, position) => {
      const [name, owner] = [visible(row.text("name") ?? ""), row.text(first) ?? ""];
      const label = <span title={`Declared in ${simpleName(owner)}`}>{name}</span>;
      return member(`${position}`, label, row);
    },
  );
}

export function fields(at: Address): Source {
  return named("fields", "declared_in", `address = ${at}`);
}

export function statics(at: Address): Source {
  return named("static_fields", "class_name", `class_address = ${at}`);
}

function indexed(row: Row): Item {
  return member(`${row.number("idx")}`, <span class="dim">[{row.number("idx")}]</span>, row);
}

export function elements(at: Address): Source {
  return rowsOf(
    (page, view) => {
      const text = textOf("ref_value", "long_value", "double_value");
      const isPlain = view.filter === "" && view.sort?.key !== "retained" && !view.sort?.isDescending;
      const range = `idx >= ${page.offset} and idx < ${page.offset + page.size}`;
      return {
        sql: lines(
          `select idx, ${PRIMITIVES},\n       ${described("ref_value")}\nfrom array_elements`,
          where(`address = ${at}`, isPlain && range, matches(view.filter, text)),
          orderBy(view, { name: "idx", retained: "retained_size" }, "idx", "idx"),
          !isPlain && limit(page),
        ),
        references: true,
      };
    },
    (row) => indexed(row),
  );
}

/** Unsorted, they come in the order of iteration, and only the page is read. */
export function entries(at: Address, kind: string | undefined): Source {
  if (kind !== "map") {
    return rowsOf(
      (page, view) => ({
        sql: lines(
          `select idx, element_long as long_value, element_double as double_value,\n       ${described("element")}\nfrom collection_elements`,
          where(`collection = ${at}`, matches(view.filter, textOf("element", "element_long", "element_double"))),
          orderBy(view, { name: "idx", retained: "retained_size" }, view.filter ? "idx" : undefined, "idx"),
          limit(page),
        ),
        references: true,
      }),
      (row) => indexed(row),
    );
  }
  // Of the key's three columns, two are NULL.
  const order = (view: View) =>
    view.sort?.isDescending ? "key_long desc, key_double desc, key" : "key_long, key_double, key";
  return rowsOf(
    (page, view) => ({
      sql: lines(
        "select key, key_long, key_double, value_long as long_value, value_double as double_value,",
        `       ${described("value")}\nfrom map_entries`,
        where(
          `map = ${at}`,
          matches(view.filter, textOf("key", "key_long", "key_double"), textOf("value", "value_long", "value_double")),
        ),
        orderBy(view, { name: order(view), retained: "retained_size" }, view.filter ? "key" : undefined, TIES),
        limit(page),
      ),
      references: true,
    }),
    (row, position) => {
      const key = row.link("key");
      return member(
        `${position}`,
        key ? <ObjectLink link={key} /> : <Value cell={row.cell("key_long") ?? row.cell("key_double")} />,
        row,
      );
    },
  );
}

/** Every reference, the implied ones too. A snapshot without field names has nothing else. */
export function outbound(at: Address): Source {
  return rowsOf(
    (page, view) => ({
      sql: lines(
        `select kind, name, idx, strength, ${described("target")}\nfrom refs`,
        where(`source = ${at}`, matches(view.filter, "name", "class_name(target)")),
        orderBy(view, { name: "name", retained: "retained_size" }, undefined, "kind, idx, target"),
        limit(page),
      ),
    }),
    (row, position) => {
      const via = <Via field={row.text("name")} kind={row.text("kind")} row={row} />;
      return member(`${position}`, via, row);
    },
  );
}

/** How a reference is held. The row may have `idx` and `strength`. */
export function Via({ field, kind, row }: { field: string | undefined; kind: string | undefined; row: Row }) {
  const [index, strength] = [row.number("idx"), row.text("strength") ?? "strong"];
  const name = field ?? (kind === "element" ? `[${index ?? "…"}]` : `<${kind}>`);
  return (
    <>
      <span class="via">{visible(name)}</span>
      {strength !== "strong" && <span class="chip weak">{strength}</span>}
    </>
  );
}
