// The bar at the top: the pages, the search box, the theme, and the keys that work everywhere.

import { useLayoutEffect, useState } from "preact/hooks";
import { visible } from "../format";
import { go, href, route } from "../router";
import { baseline, catalog, pending, phase, STAGES, snapshot } from "../server/session";
import { useStore } from "../store";
import { Dialog } from "./dialog";
import { Icon } from "./icons";
import { SearchBox } from "./search-box";
import { Progress } from "./states";

const THEME = "oopsql.theme";

const KEYS = [
  ["/", "Search for a class, an address or text"],
  ["1 to 8", "Go to a page"],
  ["f", "Filter the list"],
  ["↑ ↓ Home End", "Move in a list"],
  ["→ ←", "Open or close a row"],
  ["Enter", "Go to the row's object"],
  ["Ctrl Enter", "Run the query, or the selected part of it"],
  ["Ctrl Space", "Complete a name"],
  ["Esc", "Cancel the query"],
  ["t", "Light or dark"],
  ["?", "This list"],
];

function pages(): [page: string, title: string][] {
  return Object.entries({
    overview: "Overview",
    dominators: "Dominators",
    classes: "Classes",
    threads: "Threads",
    loaders: "Loaders",
    waste: "Waste",
    console: "Console",
    ...(catalog.snapshots.length > 1 && { growth: "Growth" }),
  });
}

/** Without a choice, the system's holds. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}

export function Header() {
  const [showsKeys, setShowsKeys] = useState(false);
  useLayoutEffect(() => {
    const focus = (selector: string) => () => document.querySelector<HTMLElement>(selector)?.focus();
    const actions: Record<string, () => void> = {
      ...Object.fromEntries(pages().map(([page], at) => [at + 1, () => go(href(page))])),
      "/": focus("#search"),
      "?": () => setShowsKeys(true),
      f: focus(".filter input"),
      t: switchTheme,
    };
    const onKeyDown = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog, .editor");
      const action = actions[event.key];
      if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <header>
      <a class="brand" href={href("overview")}>
        <img src="/icon.svg" alt="" width={20} height={20} />
        oopsql
      </a>
      <nav aria-label="Pages">
        {pages().map(([page, title]) => (
          <a key={page} href={href(page)} aria-current={route.value.page === page ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <span class="spacer" />
      <SearchBox />
      <button type="button" class="icon-button" aria-label="Light or dark" title="Light or dark" onClick={switchTheme}>
        <Icon name="theme" />
      </button>
      <button type="button" class="icon-button" aria-label="Keys" title="Keys" onClick={() => setShowsKeys(true)}>
        <Icon name="help" />
      </button>
      {showsKeys && (
        <Dialog title="Keys" onClose={() => setShowsKeys(false)}>
          <dl class="keys">
            {KEYS.map(([keys, effect]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{effect}</dd>
              </div>
            ))}
          </dl>
          <p class="dim">
            oopsql {catalog.version} ·{" "}
            <a class="inline" href="/licenses.txt" target="_blank" rel="noopener">
              Third-party licences
            </a>
          </p>
        </Dialog>
      )}
    </header>
  );
}

/** The bar at the bottom: which snapshot is in view, and what the server is building. */
export function Footer() {
  const [current, left] = [useStore(phase), pending.value.length];
  // An address means nothing in another snapshot.
  const page = route.value.subject === "" && route.value.page !== "objects" ? route.value.page : "overview";
  const names = catalog.snapshots.map((name) => (
    <option key={name} value={name}>
      {visible(name)}
    </option>
  ));
  return (
    <footer>
      {catalog.snapshots.length > 1 ? (
        <>
          <label>
            Snapshot{" "}
            <select
              value={snapshot()}
              onChange={({ currentTarget: { value } }) => go(href(page, "", { snapshot: value, baseline: undefined }))}
            >
              {names}
            </select>
          </label>
          <label>
            Baseline{" "}
            <select
              value={baseline() ?? ""}
              onChange={({ currentTarget: { value } }) => go(href(page, "", { baseline: value }))}
            >
              <option value="">None</option>
              {names.filter((option) => option.key !== snapshot())}
            </select>
          </label>
        </>
      ) : (
        <span class="label">{visible(snapshot())}</span>
      )}
      <span class="spacer" />
      {current && <Progress of={current} />}
      <span role="status">{left > 0 && `Indexing, stage ${STAGES.length - left + 1} of ${STAGES.length}`}</span>
    </footer>
  );
}
