// The dominator tree, a level at a time. Small siblings of one class are one row.

import { bytes, count, visible } from "../format";
import { type Column, type Item, numberColumn, RETAINED, rowsOf, type Source } from "../grid/source";
import { ClassLink, ObjectLink, objectHref } from "../parts/links";
import { Change, Count, Percent, Share } from "../parts/numbers";
import type { Row } from "../server/result";
import { type Address, limit, lines, literal, matches, orderBy, where } from "../sql";
import { SetLink } from "./sets";

/** Up to so many children of an object can be large enough for a row of their own. */
const OWN_ROWS = 100;
const KEYS = { name: "class_name", objects: "retained_objects", retained: "retained_size" };

export function dominatorColumns(showsGrowth: boolean): Column[] {
  const growth = { ...numberColumn("Growth", "growth"), hint: "Of the retained size, since the baseline" };
  return [
    { title: "Object", width: "minmax(calc(260px + var(--deep)), 1fr)", sort: "name" },
    { ...numberColumn("Objects", "objects"), hint: "How many objects would be freed if it went" },
    RETAINED,
    numberColumn("Share", undefined, "72px"),
    ...(showsGrowth ? [growth] : []),
  ];
}

function ownRowFrom(size: number): number {
  return Math.max(1, Math.ceil(size / OWN_ROWS));
}

function figures(row: Row) {
  const size = row.number("retained_size") ?? 0;
  return [
    <Count value={row.number("retained_objects")} />,
    <Share value={size} />,
    <Percent value={size} />,
    <Change value={row.number("growth")} format={bytes} />,
  ];
}

function single(row: Row, column: string): Item {
  const [link, field] = [row.link(column), row.text("field")];
  const hasChildren = (row.number("retained_objects") ?? 0) > 1;
  return {
    key: link?.$address ?? "",
    href: link && objectHref(link),
    children: link && hasChildren ? dominated(link.$address, row.number("retained_size") ?? 0) : undefined,
    cells: () => [
      <>
        {field && <span class="via">{visible(field)} </span>}
        {link && <ObjectLink link={link} showsIdentity />}
      </>,
      ...figures(row),
    ],
  };
}

function group(row: Row, parent: string, ownFrom: number): Item {
  const [name, objects] = [row.text("class_name") ?? "", row.number("objects") ?? 0];
  if (objects === 1) return single(row, "largest");
  const from = (most: number) =>
    lines(
      `from largest_dominated(${parent}, ${most + OWN_ROWS}, ${literal(name)})`,
      `where retained_size < ${ownFrom}`,
    );
  return {
    key: name,
    children: rowsOf(
      (page, view) => {
        const isUsual =
          !view.sort || view.sort.key === "name" || (view.sort.key === "retained" && view.sort.isDescending);
        const order = orderBy(isUsual ? { filter: "" } : view, KEYS, "retained_size desc", "address");
        return { sql: lines("select *", from(isUsual ? page.offset + page.size : objects), order, limit(page)) };
      },
      (member) => single(member, "address"),
    ),
    cells: () => [
      <>
        <span class="times">{count(objects)} ×</span> <ClassLink name={name} />
        <SetLink sql={`select address\n${from(objects)}`} />
      </>,
      ...figures(row),
    ],
  };
}

/** The children of an object that retains `size`, or else the top of the tree. */
export function dominated(at: Address | undefined, size: number): Source {
  const ownFrom = ownRowFrom(size);
  return rowsOf(
    (page, view) => ({
      sql: lines(
        "select class_name, objects, retained_objects, retained_size, largest, field",
        `from dominator_tree(${at ?? "null"}, 1, ${ownFrom})`,
        where(matches(view.filter, "class_name", "case when objects = 1 then to_string(largest) end")),
        orderBy(view, KEYS, "retained_size desc", "id"),
        limit(page),
      ),
      needs: "dominators",
    }),
    (row) => group(row, at ?? "null", ownFrom),
  );
}

/**
 * Addresses differ between snapshots, so a class object is matched by its name, and other objects by their class.
 * Where that leaves several rows for one name, none of them has a growth.
 */
const COMPARED = `earlier as (
  select stable_name(class_name) as name, retained_size
  from dominator_tree(null, 1, null, 0, 'before') where class_name <> 'java.lang.Class'
  union all
  select 'class ' || stable_name(name), retained_size(address) from before.classes
)
select class_name, objects, retained_objects, retained_size, largest,
       case when count(*) over (partition by name) = 1 and name <> 'java.lang.Class'
            then retained_size - coalesce(bytes, 0) end as growth
from latest left join (select name, sum(retained_size) as bytes from earlier group by name) using (name)`;

/** The top of the tree, with what each row has gained since the baseline. */
export function dominatorGrowth(size: number): Source {
  const ownFrom = ownRowFrom(size);
  const latest = `with latest as (
  select *, stable_name(case when class_name = 'java.lang.Class' and objects = 1 then 'class ' || to_string(largest)
                             else class_name end) as name
  from dominator_tree(null, 1, ${ownFrom}, 0, 'after')
),`;
  return rowsOf(
    (page, view) => ({
      sql: lines(
        latest,
        COMPARED,
        where(matches(view.filter, "class_name", "name")),
        orderBy(view, { ...KEYS, growth: "growth" }, "retained_size desc", "id"),
        limit(page),
      ),
      scope: "comparison",
      needs: "dominators",
    }),
    (row) => group(row, "null", ownFrom),
  );
}
