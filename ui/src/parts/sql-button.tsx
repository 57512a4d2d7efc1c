// Shows the SQL behind a view, and opens it in the console.

import { useState } from "preact/hooks";
import { visibleLines } from "../format";
import { href, type Parameters } from "../router";
import type { Query } from "../server/queries";
import type { Scope } from "../server/session";
import { CopyButton, Dialog } from "./dialog";
import { Icon } from "./icons";

/** A query as parameters of an address. */
export function toParameters({ sql, oql, scope, parameters = {} }: Query): Parameters {
  const values = Object.entries(parameters).map(([name, value]) => `${name}=${value}`);
  return { [oql ? "oql" : "sql"]: sql, scope: scope === "snapshot" ? undefined : scope, set: values };
}

export function fromParameters(given: URLSearchParams): Query | undefined {
  const sql = given.get("sql") ?? given.get("oql");
  const values = given.getAll("set").map((pair) => pair.split(/=(.*)/s, 2));
  const scope = (["evidence", "comparison", "all"] satisfies Scope[]).find((name) => name === given.get("scope"));
  return sql === null ? undefined : { sql, oql: !given.has("sql"), scope, parameters: Object.fromEntries(values) };
}

export function consoleHref(query: Query): string {
  return href("console", "", toParameters(query));
}

export function SqlButton({ of, query }: { of: string; query: Query | Query[] }) {
  const [isOpen, setOpen] = useState(false);
  const statement = (one: Query) => (
    <div key={one.sql} class="statement">
      <pre>{visibleLines(one.sql.trim())}</pre>
      <div class="bar">
        <span class="dim mono">
          {Object.entries(one.parameters ?? {})
            .map(([name, value]) => `$${name} = ${value}`)
            .join(", ")}
        </span>
        <span class="spacer" />
        <CopyButton text={one.sql} what="the SQL" />
        <a class="button primary" href={consoleHref(one)}>
          Open in console
        </a>
      </div>
    </div>
  );
  return (
    <>
      <button type="button" class="button quiet" aria-label={`SQL of ${of}`} onClick={() => setOpen(true)}>
        <Icon name="code" />
        SQL
      </button>
      {isOpen && (
        <Dialog title={`SQL of ${of}`} onClose={() => setOpen(false)}>
          {[query].flat().map(statement)}
        </Dialog>
      )}
    </>
  );
}
