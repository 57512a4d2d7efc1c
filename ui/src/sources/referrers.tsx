// Who refers to an object, by class and field. Each referrer opens into its own referrers.

import { type Column, type Item, numberColumn, RETAINED, rowsOf, type Source } from "../grid/source";
import { ClassLink, ObjectLink, objectHref } from "../parts/links";
import { Bytes, Count } from "../parts/numbers";
import type { Row } from "../server/result";
import { type Address, limit, lines, literal, matches, orderBy, where } from "../sql";
import { Via } from "./members";
import { SetLink } from "./sets";

/** No graph has more references. */
const ALL = 4_000_000_000;

export const REFERRER_COLUMNS: Column[] = [
  { title: "Referrer", width: "minmax(calc(240px + var(--deep)), 3fr)", sort: "name" },
  { title: "Through", width: "minmax(120px, 1fr)", sort: "field" },
  numberColumn("References", "refs"),
  { ...RETAINED, width: "104px" },
];

function via(row: Row) {
  return <Via field={row.text("field")} kind={row.text("kind")} row={row} />;
}

function single(row: Row, column: string, key: string): Item {
  const [link, size] = [row.link(column), row.number("retained_size")];
  return {
    key,
    href: link && objectHref(link),
    children: link && referrers(link.$address),
    cells: () => [
      link && <ObjectLink link={link} showsIdentity />,
      via(row),
      null,
      size === undefined ? <span class="chip">garbage</span> : <Bytes value={size} />,
    ],
  };
}

function ofGroup(at: Address, group: Row, most: number): string {
  const [name, field] = [literal(group.text("class_name")), literal(group.text("field"))];
  const same = `kind = ${literal(group.text("kind"))} and strength = ${literal(group.text("strength"))}`;
  return `from referrers(${at}, ${most}, ${name}, ${field})\nwhere ${same}`;
}

/** It reads only up to the page, unless the rows are sorted, or another group has the same class and field. */
function members(at: Address, group: Row, isAlone: boolean): Source {
  return rowsOf(
    (page, view) => {
      const order = orderBy(view, { name: "source", retained: "retained_size" }, undefined, "source, idx");
      return {
        sql: lines(
          "select source, kind, field, idx, strength, retained_size(source) as retained_size",
          ofGroup(at, group, order || !isAlone ? ALL : page.offset + page.size),
          order,
          limit(page),
        ),
      };
    },
    (row, position) => single(row, "source", `${position}`),
  );
}

export function referrers(at: Address): Source {
  const keys = { name: "class_name", field: "field", refs: "refs", retained: "retained_size" };
  return {
    query: (page, view) => ({
      sql: lines(
        "select *, case when refs = 1 then retained_size(example) end as retained_size",
        `from referrer_groups(${at})`,
        where(matches(view.filter, "class_name", "field")),
        orderBy(view, keys, "refs desc", "class_name, field, kind, strength"),
        limit(page),
      ),
      needs: "paths",
    }),
    items: ({ rows }) =>
      rows.map((row) => {
        const [name, field] = [row.text("class_name") ?? "", row.text("field")];
        const key = [name, field, row.text("kind"), row.text("strength")].join();
        if (row.number("refs") === 1) return single(row, "example", key);
        const alike = rows.filter(
          (other) => other.text("class_name") === name && (!field || other.text("field") === field),
        );
        return {
          key,
          children: members(at, row, alike.length === 1),
          cells: () => [
            <>
              <ClassLink name={name} />
              <SetLink sql={`select distinct source as address\n${ofGroup(at, row, ALL)}`} />
            </>,
            via(row),
            <Count value={row.number("refs")} />,
            null,
          ],
        };
      }),
  };
}
