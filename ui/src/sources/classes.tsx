// Classes with their totals: in one list, by package or by loader. And the instances of one.

import type { ComponentChildren } from "preact";
import { bytes, count, plural, visible } from "../format";
import { type Column, type Item, numberColumn, RETAINED, rowsOf, SHALLOW, type Source } from "../grid/source";
import { ClassLink, ObjectLink, objectHref } from "../parts/links";
import { Change, Count, Share } from "../parts/numbers";
import { href } from "../router";
import type { Query } from "../server/queries";
import type { Row } from "../server/result";
import { baseline, isBuilt } from "../server/session";
import { limit, lines, literal, matches, orderBy, where } from "../sql";
import { objectItem, sizeColumn } from "./sets";

const KEYS = { name: "name", objects: "objects", shallow: "shallow_size", retained: "retained_size" };
const GROWTH_KEYS = { ...KEYS, "added-objects": "added_objects", "added-size": "added_size" };

/** The name of a hidden class, such as a lambda's, ends in a number. */
const PACKAGE = String.raw`regexp_replace(regexp_replace(name, '[./](0x[0-9a-f]+|[0-9]+)(\[\])*$', ''), '\.?[^.]*$', '')`;

/** Growth counts live objects. The names of lambdas differ between runs, so they are matched by `stable_name`. */
const GROWTH = `with live as (
  select class_name, count(*) as objects, sum(shallow_size) as bytes from after.objects where reachable group by 1
  union all
  select class_name, -count(*), -sum(shallow_size) from before.objects where reachable group by 1
),
growth as (
  select stable_name(class_name) as stable, sum(objects) as more_objects, sum(bytes) as more_bytes from live group by 1
),
compared as (
  select *, row_number() over (partition by stable order by total_shallow_size desc, address) = 1 as is_first
  from after.classes left join growth on stable = stable_name(name)
)`;
const ADDED = `sum(case when is_first then more_objects end) as added_objects,
       sum(case when is_first then more_bytes end) as added_size`;

export type Grouping = "class" | "package" | "loader";

/** Loaders cannot be matched between two snapshots. */
function showsGrowth(grouping: Grouping): boolean {
  return grouping !== "loader" && baseline() !== undefined && isBuilt("dominators");
}

export function classColumns(grouping: Grouping): Column[] {
  const hint = "Of the live objects, since the baseline";
  const growth = [numberColumn("More objects", "added-objects", "120px"), numberColumn("Growth", "added-size")];
  return [
    {
      title: { class: "Class", package: "Package", loader: "Loader" }[grouping],
      width: "minmax(280px, 1fr)",
      sort: "name",
    },
    numberColumn("Objects", "objects"),
    { ...SHALLOW, width: "168px", hint: "The own bytes of all instances, garbage too" },
    { ...RETAINED, hint: "The bytes that would be freed if all instances, or the loader, went. Rows overlap." },
    ...(showsGrowth(grouping) ? growth.map((column) => ({ ...column, hint })) : []),
  ];
}

interface Totals {
  name: string;
  retained: string;
  condition?: string;
  groupBy?: string;
}

function totals(
  grouping: Grouping,
  of: Totals,
  item: (row: Row, filter: string) => Partial<Item> & { label: ComponentChildren },
): Source {
  const hasGrowth = showsGrowth(grouping);
  return rowsOf(
    (page, view): Query => ({
      sql: lines(
        hasGrowth && GROWTH,
        `select ${of.name},`,
        "       count(*) as classes, sum(instance_count) as objects, sum(total_shallow_size) as shallow_size,",
        `       ${of.retained} as retained_size${hasGrowth ? `,\n       ${ADDED}` : ""}`,
        `from ${hasGrowth ? "compared" : "classes"}`,
        where(of.condition, matches(view.filter, "name")),
        `group by ${of.groupBy ?? "1"}`,
        orderBy(view, { ...(hasGrowth ? GROWTH_KEYS : KEYS), name: "1" }, "shallow_size desc", of.groupBy ?? "1"),
        limit(page),
      ),
      scope: hasGrowth ? "comparison" : "snapshot",
    }),
    (row, position, view) => {
      const { label, ...rest } = item(row, view.filter);
      return {
        key: `${position}`,
        ...rest,
        cells: () => [
          label,
          <Count value={row.number("objects")} />,
          <Share value={row.number("shallow_size")} />,
          <Share value={row.number("retained_size")} />,
          ...(hasGrowth
            ? [
                <Change value={row.number("added_objects")} format={count} />,
                <Change value={row.number("added_size")} format={bytes} />,
              ]
            : []),
        ],
      };
    },
  );
}

function both(...conditions: (string | undefined)[]): string {
  return conditions.filter(Boolean).join(" and ");
}

/** Each definition of a class is a row, since their retained sizes do not add up. */
export function classesWhere(grouping: Grouping, condition?: string): Source {
  const retained = isBuilt("totals") ? "max(total_retained_size)" : "cast(null as bigint)";
  return totals(grouping, { name: "name", retained, condition, groupBy: "name, address" }, (row) => {
    const name = row.text("name") ?? "";
    return { href: href("class", name), label: <ClassLink name={name} /> };
  });
}

function classCount(row: Row) {
  return <span class="dim"> {plural(row.number("classes") ?? 0, "class", "classes")}</span>;
}

export function classes(grouping: Grouping): Source {
  if (grouping === "class") return classesWhere(grouping);
  if (grouping === "package") {
    return totals(grouping, { name: `${PACKAGE} as package`, retained: "cast(null as bigint)" }, (row, filter) => {
      const name = row.text("package") ?? "";
      return {
        key: name,
        children: classesWhere(grouping, both(`${PACKAGE} = ${literal(name)}`, matches(filter, "name"))),
        label: [visible(name) || "(no package)", classCount(row)],
      };
    });
  }
  const retained = isBuilt("dominators") ? "retained_size(loader)" : "cast(null as bigint)";
  return totals(grouping, { name: "loader", retained, condition: "require(address, 'loaders')" }, (row, filter) => {
    const loader = row.link("loader");
    const isGarbage = loader && isBuilt("dominators") && row.cell("retained_size") === null;
    return {
      key: loader?.$address ?? "boot",
      href: loader && objectHref(loader),
      children: classesWhere(
        grouping,
        both(loader ? `loader = ${loader.$address}` : "loader is null", matches(filter, "name")),
      ),
      label: [
        loader ? <ObjectLink link={loader} /> : "The boot loader",
        classCount(row),
        isGarbage && <span class="chip">garbage</span>,
      ],
    };
  });
}

/** Until the dominators are known, they come by address. */
export function instances(name: string): Source {
  return rowsOf(
    (page, view) => {
      const hasSizes = isBuilt("dominators");
      const keys = hasSizes ? { name: "address", retained: "retained_size" } : { name: "address" };
      const order = orderBy(
        view,
        keys as Record<string, string>,
        hasSizes ? "retained_size desc" : "address",
        "address",
      );
      const rows = lines(
        `select address${hasSizes ? ", retained_size" : ""}\nfrom objects`,
        where(`class_name = ${literal(name)}`, matches(view.filter, "to_string(address)")),
        order,
        limit(page),
      );
      const more = `${sizeColumn()}${hasSizes ? ", retained_size is not null as reachable" : ""}`;
      return { sql: lines(`select *, ${more}`, `from (\n  ${rows.replaceAll("\n", "\n  ")}\n)`, order) };
    },
    (row) => objectItem(row),
  );
}
