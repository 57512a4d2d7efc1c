// The query console.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Editor } from "/editor.js";
import { lastExecution, useExecution } from "../console/execution";
import { Library } from "../console/library";
import { ResultGrid, SetLinks } from "../console/result";
import { plural } from "../format";
import { Icon } from "../parts/icons";
import { useTitle } from "../parts/layout";
import { fromParameters, toParameters } from "../parts/sql-button";
import { Empty, Failed, Loading, Warnings } from "../parts/states";
import { amend, recall, remember, route } from "../router";
import { useClassNames } from "../server/heap";
import { type Query, run as runView } from "../server/queries";
import { baseline, catalog, type Scope } from "../server/session";
import { identifier } from "../sql";

const FORMATS = { csv: "CSV", json: "JSON", md: "Markdown", parquet: "Parquet" };

/** What was in the editor when the user left it. */
let draft: Query = { sql: "" };

/** Each `$name` outside comments, text and quoted names, with what the header says of it. */
function parametersIn(sql: string) {
  const code = sql.replace(/--.*|'[^']*'|"[^"]*"/g, "");
  const names = new Set([...code.matchAll(/(?<![\w$])\$([a-z_]\w*)/gi)].map((match) => match[1] ?? ""));
  return [...names].map((name) => {
    const [, usual, description] = new RegExp(`@param +${name}\\b(?: *= *('[^']*'|\\S+))? *(.*)`).exec(sql) ?? [];
    return { name, usual, description };
  });
}

async function fieldsOf(className: string): Promise<string[]> {
  const { rows } = await runView({ sql: `describe ${identifier(className)}` });
  return rows.flatMap((row) => row.text("column_name") ?? []);
}

export function Console() {
  useTitle("Console");
  const [linked] = useState(() => fromParameters(route.value.parameters));
  const [query, setQuery] = useState(() => recall<Query>("draft") ?? linked ?? draft);
  const { execution, run, save, cancel } = useExecution(lastExecution(linked ?? query) ?? {});
  const [host, editor, classes] = [useRef<HTMLDivElement>(null), useRef<Editor>(undefined), useClassNames()];
  const used = parametersIn(query.sql);

  async function submit() {
    const { query } = latest.current;
    const { text, from } = editor.current?.statement() ?? { text: query.sql, from: 0 };
    if (text.trim() === "") return;
    const values = parametersIn(query.sql).flatMap(({ name, usual }) => {
      const value = query.parameters?.[name] || usual;
      return value === undefined ? [] : [[name, value]];
    });
    const chosen = { ...query, sql: text, parameters: Object.fromEntries(values) };
    amend({ sql: undefined, oql: undefined, ...toParameters(chosen) });
    editor.current?.mark(undefined, from);
    const { error } = await run(chosen);
    editor.current?.mark(error, from);
  }

  // The editor is made once, and reaches the latest state through this.
  const latest = useRef({ query, classes });
  latest.current = { query, classes };
  useLayoutEffect(() => {
    void import("/editor.js").then(({ createEditor }) => {
      if (!host.current) return;
      editor.current = createEditor(host.current, {
        text: query.sql,
        catalog,
        isOql: () => latest.current.query.oql === true,
        classes: () => latest.current.classes,
        fields: fieldsOf,
        onChange(sql) {
          latest.current.query = { ...latest.current.query, sql };
          setQuery(latest.current.query);
        },
        onRun: () => void submit(),
      });
      editor.current.focus();
      if (linked?.sql === query.sql && route.value.isOwn && !execution.result) void submit();
    });
    return () => {
      editor.current?.destroy();
      editor.current = undefined;
    };
  }, []);
  useLayoutEffect(() => {
    draft = query;
    const timer = setTimeout(() => remember("draft", query), 200);
    return () => clearTimeout(timer);
  }, [query]);

  const { result, error, isRunning, milliseconds = 0 } = execution;
  return (
    <div class="page console">
      <h1 class="unseen">Console</h1>
      <Library />
      <div class="column">
        <section class="card" aria-label="Query">
          <div ref={host} class="editor" />
          <form
            class="bar controls"
            onSubmit={(event) => {
              event.preventDefault();
              void submit();
            }}
          >
            <button type="submit" class="button primary" title="Ctrl+Enter">
              <Icon name="play" />
              Run
            </button>
            <button type="button" class="button" title="Esc" disabled={!isRunning} onClick={cancel}>
              <Icon name="stop" />
              Cancel
            </button>
            <select
              aria-label="Language"
              value={query.oql ? "oql" : "sql"}
              onChange={(event) => setQuery({ ...query, oql: event.currentTarget.value === "oql" })}
            >
              <option value="sql">SQL</option>
              <option value="oql">OQL</option>
            </select>
            {catalog.isFleet && (
              <select
                aria-label="Snapshots to query"
                value={query.scope ?? "snapshot"}
                onChange={(event) => setQuery({ ...query, scope: event.currentTarget.value as Scope })}
              >
                <option value="snapshot">This snapshot</option>
                {baseline() !== undefined && <option value="evidence">This one, diagnosed with the baseline</option>}
                {baseline() !== undefined && <option value="comparison">before and after</option>}
                <option value="all">All snapshots</option>
              </select>
            )}
            {used.map(({ name, usual, description }) => (
              <label key={name} class="field parameter" title={description}>
                <span class="dim">${name}</span>
                <input
                  type="text"
                  spellcheck={false}
                  placeholder={usual}
                  value={query.parameters?.[name] ?? ""}
                  onInput={(event) =>
                    setQuery({ ...query, parameters: { ...query.parameters, [name]: event.currentTarget.value } })
                  }
                />
              </label>
            ))}
          </form>
        </section>
        <section class="card fills" aria-label="Result">
          {result && execution.query && (
            <div class="bar">
              <span role="status">
                <strong>{`${result.truncated ? "First " : ""}${plural(result.rows.length, "row")}`}</strong>
                <span class="dim">
                  {" "}
                  in {milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`}
                </span>
              </span>
              <span class="spacer" />
              <SetLinks query={execution.query} result={result} />
              {isRunning && <span class="spinner" />}
              {result.columns.length > 0 && (
                <span class="downloads">
                  <Icon name="download" />
                  {Object.entries(FORMATS).map(([format, title]) => (
                    <button
                      key={format}
                      type="button"
                      class="button quiet"
                      aria-label={`Download as ${title}`}
                      onClick={() => execution.query && save(execution.query, format)}
                    >
                      {title}
                    </button>
                  ))}
                </span>
              )}
            </div>
          )}
          {error && <Failed error={error} />}
          <Warnings of={result} />
          {result ? (
            <ResultGrid key={milliseconds} result={result} />
          ) : isRunning ? (
            <Loading />
          ) : (
            !error && <Empty>Write a query and press Ctrl+Enter, or choose a saved one. Every class is a table.</Empty>
          )}
        </section>
      </div>
    </div>
  );
}
