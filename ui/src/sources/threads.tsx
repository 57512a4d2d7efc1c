// Threads, each opening into its stack, and each frame into its local variables.

import { plural, visible } from "../format";
import { type Column, RETAINED, rowsOf, type Source } from "../grid/source";
import { Anchor, ClassLink, ObjectLink, objectHref } from "../parts/links";
import { Share } from "../parts/numbers";
import type { Row } from "../server/result";
import { isBuilt, offers } from "../server/session";
import { type Address, limit, lines, literal, matches, orderBy, retained, where } from "../sql";
import { described, membersOf } from "./members";

export const THREAD_COLUMNS: Column[] = [
  { title: "Thread", width: "minmax(calc(380px + var(--deep)), 1fr)", sort: "name" },
  { title: "State", width: "minmax(240px, 1fr)", sort: "state" },
  { ...RETAINED, hint: `${RETAINED.hint}. For a frame, it is that of its largest local.` },
];

export function ThreadState({ row }: { row: Row }) {
  const state = row.text("state")?.toLowerCase();
  return (
    <>
      {state && <span class={`thread-state ${state}`}>{state.replace("_", " ")}</span>}
      {row.flag("threw_oom") && <span class="chip leak">ran out of memory</span>}
    </>
  );
}

export function threads(): Source {
  const keys = { name: "t.name", state: "t.state", retained: "retained_size" };
  const hasStacks = offers("Stacks");
  return rowsOf(
    (page, view) => ({
      sql: lines(
        `select t.address, t.name, t.state, t.daemon, t.is_virtual, t.threw_oom, ${retained("t.address")} as retained_size`,
        hasStacks && "     , f.class_name, f.method",
        "from threads t",
        hasStacks && "left join stack_frames f on f.thread = t.address and f.depth = 0",
        where(
          view.filter !== "" &&
            `(${matches(view.filter, "t.name", "t.state")}${
              hasStacks
                ? `\n   or t.address in (select thread from stack_frames where ${matches(view.filter, "class_name || '.' || method")})`
                : ""
            })`,
        ),
        orderBy(view, keys, "t.threw_oom desc, retained_size desc", "t.name, t.address"),
        limit(page),
      ),
    }),
    (row) => {
      const [link, running] = [row.link("address"), row.text("class_name")];
      const name = visible(row.text("name") ?? "") || "(no name)";
      return {
        key: link?.$address ?? name,
        href: link && objectHref(link),
        children: link && running !== undefined ? stack(link.$address) : undefined,
        startsOpen: row.flag("threw_oom"),
        cells: () => [
          <>
            {link?.class ? <Anchor href={objectHref(link)}>{name}</Anchor> : name}
            {row.flag("is_virtual") && <span class="chip">virtual</span>}
            {row.flag("daemon") && <span class="chip">daemon</span>}
          </>,
          <>
            <ThreadState row={row} />
            {running !== undefined && (
              <span class="dim">
                {" in "}
                <ClassLink name={running} isShort isInline />.{visible(row.text("method") ?? "")}
              </span>
            )}
          </>,
          <Share value={row.number("retained_size")} />,
        ],
      };
    },
  );
}

export function stack(thread: Address): Source {
  const size = isBuilt("dominators") ? "max(retained_size(address))" : "cast(null as bigint)";
  return rowsOf(
    (page, view) => ({
      sql: lines(
        "select depth, class_name, method, file, line, locals, largest",
        "from stack_frames left join (",
        `  select frame_depth, count(distinct address) as locals, ${size} as largest`,
        `  from gc_roots where thread = ${thread} group by 1`,
        ") on frame_depth = depth",
        where(`thread = ${thread}`, matches(view.filter, "class_name || '.' || method")),
        "order by depth",
        limit(page),
      ),
    }),
    (row) => {
      const [depth, held] = [row.number("depth") ?? 0, row.number("locals")];
      const place = [row.text("file"), row.number("line")].filter((part) => part !== undefined).join(":");
      return {
        key: `${depth}`,
        children: held ? locals(thread, depth) : undefined,
        cells: () => [
          <>
            <ClassLink name={row.text("class_name") ?? ""} isInline />.{visible(row.text("method") ?? "")}
          </>,
          <span class="dim">
            {visible(place)}
            {held && <span class="chip">{plural(held, "local")}</span>}
          </span>,
          <Share value={row.number("largest")} />,
        ],
      };
    },
  );
}

function locals(thread: Address, depth: number): Source {
  return rowsOf(
    (page) => ({
      sql: lines(
        `select ${described("address")}`,
        `from (select distinct address from gc_roots where thread = ${thread} and frame_depth = ${depth})`,
        "order by retained_size desc, value",
        limit(page),
      ),
    }),
    (row) => held(row, "local"),
  );
}

function held(row: Row, name: string) {
  const [link, size] = [row.link("value"), row.number("size")];
  return {
    key: link?.$address ?? "",
    href: link && objectHref(link),
    children: link && membersOf(link, size),
    cells: () => [
      <span class="dim">{name}</span>,
      link && <ObjectLink link={link} size={size} />,
      <Share value={row.number("retained_size")} />,
    ],
  };
}

export const ROOT_COLUMNS: Column[] = [
  { title: "Kind", width: "minmax(calc(240px + var(--deep)), 1fr)", sort: "name" },
  { title: "Object", width: "minmax(320px, 3fr)" },
  RETAINED,
];

/** The GC roots, by kind. */
export function roots(): Source {
  const ofKind = (kind: string) =>
    rowsOf(
      (page, view) => ({
        sql: lines(
          `select ${described("address")}`,
          `from (select distinct address from gc_roots where kind = ${literal(kind)})`,
          orderBy(view, { retained: "retained_size" }, "retained_size desc", "value"),
          limit(page),
        ),
      }),
      (row) => held(row, "root"),
    );
  return rowsOf(
    (page, view) => ({
      sql: lines(
        "select kind, count(distinct address) as objects, retained_set_size(address) as retained_size\nfrom gc_roots",
        where(matches(view.filter, "kind")),
        "group by kind",
        orderBy(view, { name: "kind", retained: "retained_size" }, "retained_size desc", "kind"),
        limit(page),
      ),
      needs: "totals",
    }),
    (row) => {
      const kind = row.text("kind") ?? "";
      return {
        key: kind,
        children: ofKind(kind),
        cells: () => [
          kind.replaceAll("_", " "),
          <span class="dim">{plural(row.number("objects") ?? 0, "object")}</span>,
          <Share value={row.number("retained_size")} />,
        ],
      };
    },
  );
}
