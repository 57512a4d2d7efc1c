// Views of any set of objects: a query with the column `address`.

import { visible } from "../format";
import {
  type Column,
  type Item,
  numberColumn,
  RETAINED,
  rowsOf,
  SHALLOW,
  type Source,
  type View,
} from "../grid/source";
import { Anchor, ClassLink, ObjectLink, objectHref } from "../parts/links";
import { Bytes, Count, Share } from "../parts/numbers";
import { toParameters } from "../parts/sql-button";
import { Value } from "../parts/value";
import { href } from "../router";
import type { Query } from "../server/queries";
import type { Link, Row } from "../server/result";
import { offers } from "../server/session";
import { limit, lines, matches, orderBy, retained, subquery, where } from "../sql";
import { membersOf } from "./members";

export function setHref(set: Query, tab?: string): string {
  return href("objects", "", { ...toParameters(set), tab });
}

export function SetLink({ sql }: { sql: string }) {
  return (
    <Anchor class="action" href={setHref({ sql })} title="The merged paths from GC roots to these objects">
      Paths
    </Anchor>
  );
}

function over(set: Query, sql: string): Query {
  return { ...set, sql: `with chosen as ${subquery(set.sql)}\n${sql}` };
}

export const OBJECT_COLUMNS: Column[] = [
  { title: "Object", width: "minmax(calc(320px + var(--deep)), 2fr)", sort: "name" },
  { title: "Value", width: "minmax(200px, 3fr)" },
  RETAINED,
];

/** The row has `address`, `size` and `retained_size`. The object opens into its members. */
export function objectItem(row: Row): Item {
  const [link, size] = [row.link("address"), row.number("size")];
  const isGarbage = row.cell("reachable") === false;
  return {
    key: `${link?.snapshot ?? ""}${link?.$address}`,
    href: link && objectHref(link),
    children: link && !link.snapshot ? membersOf(link, size) : undefined,
    cells: () => [
      link && <ObjectLink link={{ ...link, text: undefined }} size={size} showsIdentity />,
      link?.text !== undefined && <span class="string">{visible(link.text)}</span>,
      isGarbage ? <span class="chip">garbage</span> : <Share value={row.number("retained_size")} />,
    ],
  };
}

export function sizeColumn(): string {
  return `${offers("FieldValues") ? "size(address)" : "null"} as size`;
}

export function objectsIn(set: Query): Source {
  return rowsOf(
    (page, view) => ({
      ...over(
        set,
        lines(
          `select address, ${sizeColumn()}, ${retained("address")} as retained_size`,
          "from chosen",
          where(matches(view.filter, "to_string(address)")),
          orderBy(view, { name: "address", retained: "retained_size" }, "retained_size desc", "address"),
          limit(page),
        ),
      ),
    }),
    (row) => objectItem(row),
  );
}

export const HISTOGRAM_COLUMNS: Column[] = [
  { title: "Class", width: "minmax(260px, 1fr)", sort: "name" },
  numberColumn("Objects", "objects"),
  { ...SHALLOW, width: "168px" },
];

/** The set by class, or all that would be freed with it. */
export function histogram(set: Query, isRetained: boolean): Source {
  const from = isRetained
    ? "from (select unnest(members) as address from (select retained_set(address) as members from chosen))"
    : "from chosen";
  return rowsOf(
    (page, view) => ({
      ...over(
        set,
        lines(
          "select class_name(address) as class_name, count(*) as objects, sum(shallow_size(address)) as shallow_size,",
          "       sum(sum(shallow_size(address))) over () as total",
          from,
          where(matches(view.filter, "class_name(address)")),
          "group by 1",
          orderBy(view, { name: "1", objects: "2", shallow: "3" }, "3 desc", "1"),
          limit(page),
        ),
      ),
      needs: isRetained ? "totals" : undefined,
    }),
    (row) => {
      const name = row.text("class_name") ?? "";
      return {
        key: name,
        href: href("class", name),
        cells: () => [
          <ClassLink name={name} />,
          <Count value={row.number("objects")} />,
          <Bytes value={row.number("shallow_size")} whole={row.number("total")} />,
        ],
      };
    },
  );
}

export const PATH_COLUMNS: Column[] = [
  { title: "Step", width: "minmax(calc(420px + var(--deep)), 1fr)" },
  { ...numberColumn("Objects", "objects"), hint: "How many of the objects are held through this step" },
  { ...SHALLOW, width: "168px", hint: "The own bytes of those objects" },
  { title: "Example", width: "260px" },
];

interface Step {
  objects: number;
  bytes: number;
  example?: Link;
  below: Map<string, Step>;
}

/** Like paths are one row. There can be many more kinds of path than anyone would read. */
const MAX_PATHS = 2000;

/** With `sample`, it takes only so many of the objects. */
export function mergedPaths(set: Query, isFromRoots: boolean, sample: number | undefined): Source {
  const query = (view: View) =>
    lines(
      "select path_signature(address) as path, count(*) as objects,",
      "       sum(shallow_size(address)) as shallow_size, min(address) as example",
      `from (select address from chosen where reachable(address)${sample ? ` limit ${sample}` : ""})`,
      "group by 1",
      view.filter && `having ${matches(view.filter, "path")}`,
      `order by 2 desc, 1\nlimit ${MAX_PATHS}${isFromRoots ? "" : " -- read from their ends"}`,
    );
  return {
    isWhole: true,
    query: (_, view) => ({ ...over(set, query(view)), needs: "paths" }),
    items({ rows }, _, view) {
      const top: Step = { objects: 0, bytes: 0, below: new Map() };
      for (const row of rows) {
        const names = (row.text("path") ?? "").split(" -> ");
        const steps = [top];
        for (const name of isFromRoots ? names : names.reverse()) {
          const { below } = steps.at(-1) ?? top;
          const step = below.get(name) ?? { objects: 0, bytes: 0, example: row.link("example"), below: new Map() };
          below.set(name, step);
          steps.push(step);
        }
        for (const step of steps) {
          step.objects += row.number("objects") ?? 0;
          step.bytes += row.number("shallow_size") ?? 0;
        }
      }
      return stepItems(top, top.bytes, view, true);
    },
  };
}

/** The way that most of the objects are held starts open. */
function stepItems(parent: Step, whole: number, view: View, isOnMainPath: boolean): Item[] {
  const weight = (step: Step) => (view.sort?.key === "shallow" ? step.bytes : step.objects);
  const sign = view.sort?.isDescending === false ? 1 : -1;
  const steps = [...parent.below].sort(([, one], [, other]) => sign * (weight(one) - weight(other)));
  return steps.map(([name, step], index) => {
    const startsOpen = parent.below.size === 1 || (isOnMainPath && index === 0);
    return {
      key: name,
      href: step.example && objectHref(step.example),
      startsOpen,
      children: step.below.size > 0 ? stepItems(step, whole, view, isOnMainPath && index === 0) : undefined,
      cells: () => [
        <Value cell={name} />,
        <Count value={step.objects} />,
        <Bytes value={step.bytes} whole={whole} />,
        step.example && <ObjectLink link={step.example} showsIdentity />,
      ],
    };
  });
}
