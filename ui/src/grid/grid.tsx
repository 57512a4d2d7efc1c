// A table whose rows open into trees. It draws the rows in sight, and works by keyboard.

import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import { count } from "../format";
import { Icon } from "../parts/icons";
import { TabStop } from "../parts/links";
import { sentence } from "../parts/states";
import { go, recall, remember } from "../router";
import type { Column, Sort } from "./source";
import type { Line } from "./tree";
import { ROW_HEIGHT, useVirtualRows } from "./virtual";

interface Props {
  label: string;
  columns: Column[];
  lines: Line[];
  active: Line | undefined;
  sort?: Sort;
  isBusy?: boolean;
  /** When it changes, the grid returns to its first row. */
  order?: string;
  onActive(line: Line): void;
  onToggle(line: Line): void;
  onSort?(sort: Sort | undefined): void;
}

const INDENT = 16;
/** Deeper rows widen the first column. */
const ROOMY_DEPTH = 8;

export function Grid(props: Props) {
  const { label, columns, lines, active, onActive, onToggle } = props;
  const [id, scroller] = [useId(), useRef<HTMLDivElement>(null)];
  const rows = useVirtualRows(scroller, lines.length);
  const inSight = rows.getVirtualItems();
  const at = active ? lines.indexOf(active) : -1;
  const isTree = lines.some((line) => line.item?.children);
  const deepest = lines.reduce((most, line) => Math.max(most, line.branch.depth), 0);
  const onScroll = useLastingScroll(label, scroller.current, lines.length);

  const lastOrder = useRef(props.order);
  useLayoutEffect(() => {
    if (lastOrder.current !== props.order) scroller.current?.scrollTo({ top: 0 });
    lastOrder.current = props.order;
  }, [props.order]);
  // The arrow keys work at once on a new page, unless the user is busy elsewhere in it.
  useLayoutEffect(() => {
    const fillsPage = scroller.current?.closest(".fills");
    if (fillsPage && document.activeElement?.matches("body, header a"))
      scroller.current?.focus({ preventScroll: true });
  }, []);

  const last = lines[inSight.at(-1)?.index ?? -1];
  useEffect(() => {
    if (last && !last.item && last.branch.depth === 0 && last.branch.state === "more") last.branch.loadMore();
  });

  function moveTo(index: number) {
    const target = Math.max(0, Math.min(lines.length - 1, index));
    if (lines[target]) onActive(lines[target]);
    rows.scrollToIndex(target);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== scroller.current || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 2;
    const toggle = () => (active?.item ? active.item.children && onToggle(active) : active?.branch.loadMore());
    const parent = () => lines.findLastIndex((line, index) => index < at && line.branch.depth < depth);
    const depth = active?.branch.depth ?? 0;
    const actions: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      PageDown: () => moveTo(at + page),
      PageUp: () => moveTo(at - page),
      Home: () => moveTo(0),
      End: () => moveTo(lines.length),
      ArrowRight: () => (active?.isOpen ? moveTo(at + 1) : toggle()),
      ArrowLeft: () => (active?.isOpen ? toggle() : depth > 0 && moveTo(parent())),
      Enter: () => (active?.item?.href ? go(active.item.href) : toggle()),
      " ": toggle,
    };
    const action = actions[event.key];
    if (!action || (!isTree && /Left|Right/.test(event.key))) return;
    event.preventDefault();
    action();
  }

  function cells(line: Line): ComponentChildren {
    const indent = { paddingLeft: `${8 + line.branch.depth * INDENT}px` };
    if (!line.item) {
      return (
        <div role="gridcell" class="end" style={indent}>
          <ListEnd line={line} />
        </div>
      );
    }
    const [first, ...others] = line.item.cells().slice(0, columns.length);
    return [
      <div
        key="first"
        role="gridcell"
        class={columns[0]?.isNumber ? "number" : undefined}
        style={isTree ? indent : undefined}
      >
        {isTree && <Toggle line={line} onToggle={onToggle} />}
        {first}
      </div>,
      ...others.map((cell, index) => (
        <div key={index} role="gridcell" class={columns[index + 1]?.isNumber ? "number" : undefined}>
          {cell}
        </div>
      )),
    ];
  }

  const style = {
    "--columns": columns.map((column) => column.width).join(" "),
    "--deep": `${Math.max(0, deepest - ROOMY_DEPTH) * INDENT}px`,
  };
  return (
    <div
      ref={scroller}
      class="grid"
      role="treegrid"
      aria-label={label}
      aria-rowcount={lines.length + 1}
      aria-busy={props.isBusy}
      aria-activedescendant={inSight.some((row) => row.index === at) ? `${id}-${at}` : undefined}
      tabIndex={0}
      style={style}
      onKeyDown={onKeyDown}
      onScroll={onScroll}
    >
      <Headings {...props} />
      <div class="rows" role="rowgroup" style={{ height: `${lines.length * ROW_HEIGHT}px` }}>
        {inSight.map(({ index }) => {
          const line = lines[index];
          return (
            line && (
              <div
                key={line.path}
                id={`${id}-${index}`}
                role="row"
                aria-rowindex={index + 2}
                aria-level={line.branch.depth + 1}
                aria-expanded={line.item?.children ? line.isOpen : undefined}
                aria-selected={index === at}
                style={{ top: `${index * ROW_HEIGHT}px` }}
                onClick={() => onActive(line)}
                onDblClick={() => line.item?.children && onToggle(line)}
              >
                <TabStop.Provider value={index === at}>{cells(line)}</TabStop.Provider>
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}

function Headings({ columns, sort, onSort }: Props) {
  const heading = (column: Column, index: number) => {
    const key = onSort && column.sort;
    const isDescending = key !== undefined && sort?.key === key ? sort.isDescending : undefined;
    const first = column.isNumber ?? false;
    const next = isDescending === undefined ? first : isDescending === first ? !first : undefined;
    const order = isDescending === undefined ? undefined : isDescending ? "descending" : "ascending";
    return (
      <div key={index} role="columnheader" class={first ? "number" : undefined} aria-sort={order} title={column.hint}>
        {key === undefined ? (
          column.title
        ) : (
          <button type="button" onClick={() => onSort?.(next === undefined ? undefined : { key, isDescending: next })}>
            {column.title}
            {order && <Icon name={order} />}
          </button>
        )}
      </div>
    );
  };
  return (
    <div class="headings" role="row" aria-rowindex={1}>
      {columns.map(heading)}
    </div>
  );
}

function Toggle({ line, onToggle }: { line: Line; onToggle(line: Line): void }) {
  if (!line.item?.children) return <span class="toggle" />;
  return (
    <button
      type="button"
      class="toggle"
      tabIndex={-1}
      aria-label={line.isOpen ? "Collapse" : "Expand"}
      // The grid keeps the focus, so that the arrow keys go on from here.
      onMouseDown={(event) => {
        event.preventDefault();
        event.currentTarget.closest<HTMLElement>(".grid")?.focus();
      }}
      onClick={() => onToggle(line)}
      onDblClick={(event) => event.stopPropagation()}
    >
      <Icon name="chevron" />
    </button>
  );
}

function ListEnd({ line: { branch } }: { line: Line }) {
  const more = (text: string) => (
    <button type="button" class="text-button" tabIndex={-1} onClick={() => branch.loadMore()}>
      {text}
    </button>
  );
  switch (branch.state) {
    case "loading":
      return <span class="dim late">Loading…</span>;
    case "more":
      return more(`Show more than these ${count(branch.items.length)}`);
    case "failed":
      return (
        <>
          <span class="bad">{sentence(branch.error?.message ?? "")}</span> {more("Try again")}
        </>
      );
    case "complete":
      return <span class="dim">Nothing</span>;
  }
}

/** Back returns to the same rows. They arrive a branch at a time, so it tries until the grid is long enough. */
function useLastingScroll(label: string, scroller: HTMLElement | null, length: number) {
  const key = `scroll ${label}`;
  const [wanted, timer] = [useRef(recall<number>(key) ?? 0), useRef(0)];
  useLayoutEffect(() => {
    if (!scroller || wanted.current === 0) return;
    scroller.scrollTop = wanted.current;
    if (Math.abs(scroller.scrollTop - wanted.current) < 1) wanted.current = 0;
  }, [scroller, length]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  return () => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => remember(key, scroller?.scrollTop), 100);
  };
}
