// The console's side bar: saved queries, the history, and what there is to query.

import { useState } from "preact/hooks";
import { visible } from "../format";
import { Icon } from "../parts/icons";
import { consoleHref } from "../parts/sql-button";
import { Empty } from "../parts/states";
import { baseline, catalog, type SavedQuery } from "../server/session";
import { savedWith } from "../sources/results";
import { Store, useStore } from "../store";
import { clearHistory, pastQueries } from "./history";

const SHELVES = { saved: "Saved", history: "History", tables: "Tables", functions: "Functions" };

/** They outlast the page, which is made anew for each query that is opened. */
const shelf = new Store<keyof typeof SHELVES>("saved");
const sought = new Store("");

function plain(markdown: string): string {
  return markdown.replaceAll("`", "");
}

function savedHref(saved: SavedQuery): string {
  const isComparison = baseline() !== undefined && /\bbefore\./.test(saved.text);
  return consoleHref({
    ...savedWith(saved),
    scope: isComparison ? "comparison" : saved.name === "trend" ? "all" : undefined,
  });
}

export function Library() {
  const [current, text] = [useStore(shelf), useStore(sought)];
  const [, setCleared] = useState(0);
  const has = (...texts: string[]) => texts.some((one) => one.toLowerCase().includes(text.toLowerCase()));
  const entries = {
    saved: () =>
      catalog.queries
        .filter((saved) => has(saved.name, saved.summary))
        .map((saved) => (
          <a key={saved.name} class="entry" href={savedHref(saved)}>
            <strong>{saved.name}</strong>
            <span class="dim">{plain(saved.summary)}</span>
          </a>
        )),
    history: () =>
      pastQueries()
        .filter((query) => has(query.sql))
        .map((query) => (
          <a key={query.sql} class="entry" href={consoleHref(query)}>
            <span class="mono">{visible(query.sql.replace(/\s+/g, " ").slice(0, 200))}</span>
          </a>
        )),
    tables: () =>
      catalog.tables
        .filter((table) => has(table.name, ...table.columns.map((column) => column.name)))
        .map((table) => (
          <details key={table.name} class="entry">
            <summary>
              <strong>{table.name}</strong>
              <span class="dim">{plain(table.description)}</span>
            </summary>
            {table.columns.map((column) => (
              <div key={column.name} class="mono" title={plain(column.description)}>
                {column.name} <span class="dim">{column.type}</span>
              </div>
            ))}
            <a href={consoleHref({ sql: `select *\nfrom ${table.name}\nlimit 100` })}>Show 100 rows</a>
          </details>
        )),
    functions: () =>
      catalog.functions
        .filter(({ call, description }) => has(call, description))
        .map(({ call, description }) => (
          <div key={call} class="entry whole">
            <span class="mono">{call}</span>
            <span class="dim">{plain(description)}</span>
          </div>
        )),
  }[current]();

  return (
    <aside class="card library" aria-label="Library">
      <div class="tabs">
        {(Object.keys(SHELVES) as (keyof typeof SHELVES)[]).map((name) => (
          <button key={name} type="button" aria-pressed={name === current} onClick={() => shelf.set(name)}>
            {SHELVES[name]}
          </button>
        ))}
      </div>
      <div class="bar">
        <label class="field filter">
          <Icon name="filter" />
          <input
            type="search"
            aria-label="Filter the library"
            placeholder="Filter"
            value={text}
            onInput={(event) => sought.set(event.currentTarget.value)}
          />
        </label>
        {current === "history" && entries.length > 0 && (
          <button
            type="button"
            class="button quiet"
            onClick={() => {
              clearHistory();
              setCleared(Date.now());
            }}
          >
            Clear
          </button>
        )}
      </div>
      <div class="scrolls" tabIndex={0}>
        {entries.length > 0 ? (
          entries
        ) : (
          <Empty>{text ? "Nothing matches." : "The queries that you run are listed here."}</Empty>
        )}
      </div>
    </aside>
  );
}
