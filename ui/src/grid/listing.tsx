// A grid on a source, with its filter, its SQL, and a word on why it is empty. The sort and filter are in the address.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { plural } from "../format";
import { Icon } from "../parts/icons";
import { Whole } from "../parts/numbers";
import { SqlButton } from "../parts/sql-button";
import { Empty, Failed, Loading, Warnings } from "../parts/states";
import { amend, parameter, recall, remember } from "../router";
import { useFileBytes } from "../server/heap";
import { keyOf } from "../server/queries";
import type { Result } from "../server/result";
import { Grid } from "./grid";
import type { Column, Sort, Source, View } from "./source";
import { type Line, Tree } from "./tree";

interface Props {
  label: string;
  columns: Column[] | ((result: Result) => Column[]);
  source: Source;
  empty: string;
  /** What the filter matches, such as `class name`. Without it there is no filter. */
  filterBy?: string;
  /** The bytes that the bars are a share of. By default it is the heap. */
  whole?: number;
  /** They stand in the bar above the rows. */
  children?: ComponentChildren;
}

const TYPING_MILLISECONDS = 200;

function currentView(): View {
  const sort = parameter("sort");
  return {
    sort: sort ? { key: sort.replace(/^-/, ""), isDescending: sort.startsWith("-") } : undefined,
    filter: parameter("filter") ?? "",
  };
}

function setSort(sort: Sort | undefined): void {
  amend({ sort: sort && `${sort.isDescending ? "-" : ""}${sort.key}` });
}

export function Listing({ label, columns, source, empty, filterBy, whole, children }: Props) {
  const [view, heap] = [currentView(), useFileBytes()];
  const [turn, setTurn] = useState(0);
  const [toggled] = useState(() => new Set(recall<string[]>(`open ${label}`)));
  const [activePath, setActivePath] = useState(recall<string>(`active ${label}`));
  const query = source.query({ offset: 0, size: 1 }, view);
  const [viewKey, lastViewKey] = [JSON.stringify(view), useRef(JSON.stringify(view))];
  const tree = useMemo(() => {
    // In another order, the same paths lead to other rows.
    if (viewKey !== lastViewKey.current) {
      toggled.clear();
      remember(`open ${label}`, []);
    }
    lastViewKey.current = viewKey;
    return new Tree(source, view, toggled, () => setTurn((last) => last + 1));
  }, [keyOf(query), viewKey]);
  useLayoutEffect(() => () => tree.close(), [tree]);

  // The last rows stay until the next have come, so that typing in the filter does not flicker.
  const shown = useRef({ top: tree.top, lines: [] as Line[] });
  const isBusy = tree.top.state === "loading" && tree.top.items.length === 0;
  useMemo(() => {
    if (!isBusy) shown.current = { top: tree.top, lines: tree.lines() };
  }, [tree, turn]);
  const { top, lines } = shown.current;
  const active = lines.find((line) => line.path === activePath);

  function content() {
    if (top.result && lines.length > 0) {
      return (
        <Grid
          label={label}
          columns={typeof columns === "function" ? columns(top.result) : columns}
          lines={lines}
          active={active}
          sort={view.sort}
          isBusy={isBusy || lines.some((line) => line.branch.state === "loading")}
          order={JSON.stringify(tree.view)}
          onSort={setSort}
          onActive={(line) => {
            setActivePath(line.path);
            remember(`active ${label}`, line.path);
          }}
          onToggle={(line) => {
            tree.toggle(line);
            remember(`open ${label}`, [...toggled]);
          }}
        />
      );
    }
    if (isBusy) return <Loading needs={query.needs} />;
    if (top.error && top.state === "failed") return <Failed error={top.error} onRetry={() => top.loadMore()} />;
    return <Empty>{view.filter ? `No ${filterBy} has “${view.filter}” in it.` : empty}</Empty>;
  }

  const rows = top.items.length;
  return (
    <div class="listing">
      <div class="bar">
        {filterBy && <Filter by={filterBy} value={view.filter} />}
        {children}
        <span class="spacer" />
        {isBusy && rows > 0 && <span class="spinner" />}
        {rows > 0 && (
          <span class="dim total">
            {top.state === "complete" ? plural(rows, "row") : `First ${plural(rows, "row")}`}
          </span>
        )}
        <SqlButton of={label} query={active?.branch.query ?? tree.top.query ?? query} />
      </div>
      <Warnings of={top.result} />
      <Whole.Provider value={whole ?? heap}>{content()}</Whole.Provider>
    </div>
  );
}

function Filter({ by, value }: { by: string; value: string }) {
  const [text, setText] = useState(value);
  useLayoutEffect(() => {
    if (text.trim() === value) return undefined;
    const timer = setTimeout(() => amend({ filter: text.trim() || undefined }), TYPING_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <label class="field filter">
      <Icon name="filter" />
      <input
        type="search"
        aria-label={`Filter by ${by}`}
        placeholder={`Filter by ${by}`}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "ArrowDown" || event.key === "Enter") document.querySelector<HTMLElement>(".grid")?.focus();
        }}
      />
    </label>
  );
}
