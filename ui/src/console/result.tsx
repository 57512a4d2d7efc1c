// The rows of the user's own query, and one of them in full.

import { useMemo, useState } from "preact/hooks";
import { visible } from "../format";
import { Grid } from "../grid/grid";
import type { Item } from "../grid/source";
import { Tree } from "../grid/tree";
import { Icon } from "../parts/icons";
import { objectHref } from "../parts/links";
import { Empty } from "../parts/states";
import type { Query } from "../server/queries";
import { isLink, type Result } from "../server/result";
import { resultCell, resultColumns } from "../sources/results";
import { setHref } from "../sources/sets";
import { identifier, subquery } from "../sql";

/** Each column of references is a set of objects to explore. OQL cannot stand inside SQL. */
export function SetLinks({ query, result }: { query: Query; result: Result }) {
  const hasLinks = (_: string, index: number) => result.rows.some((row) => isLink(row.cells[index] ?? null));
  const link = (name: string) => {
    const column = identifier(name);
    // Equal strings are one value, but several objects.
    const isValue =
      result.types[result.columns.indexOf(name)] === "value" && (query.scope ?? "snapshot") === "snapshot";
    const address = isValue ? `object_at(address_of(${column}))` : column;
    const sql = `select distinct ${address} as address\nfrom ${subquery(query.sql)}\nwhere ${column} is not null`;
    return (
      <a
        key={name}
        class="button quiet"
        href={setHref({ ...query, sql })}
        title="Who holds the objects in this column, and what they retain"
      >
        Paths to {visible(name)}
      </a>
    );
  };
  return <>{!query.oql && result.columns.filter(hasLinks).slice(0, 3).map(link)}</>;
}

export function ResultGrid({ result }: { result: Result }) {
  const [activeKey, setActiveKey] = useState<string>();
  const [columns, lines] = useMemo(() => {
    const items = result.rows.map((row, at): Item => {
      const link = row.cells.find(isLink);
      return {
        key: `${at}`,
        href: link && objectHref(link),
        cells: () => row.cells.map((_, index) => resultCell(result, row, index)),
      };
    });
    return [resultColumns(result), new Tree(items, { filter: "" }, new Set(), () => {}).lines()] as const;
  }, [result]);
  if (lines.length === 0) return <Empty>{result.columns.length > 0 ? "The result has no rows." : "Done."}</Empty>;
  const [active, row] = [lines[Number(activeKey)], result.rows[Number(activeKey)]];
  return (
    <div class="rows-and-row">
      <Grid
        label="Result"
        columns={columns}
        lines={lines}
        active={active}
        onActive={(line) => setActiveKey(line.item?.key)}
        onToggle={() => {}}
      />
      {row && (
        <section class="whole-row" aria-label="The whole row">
          <div class="bar">
            <h2>Row {Number(activeKey) + 1}</h2>
            <span class="spacer" />
            <button
              type="button"
              class="icon-button"
              aria-label="Close the row"
              onClick={() => setActiveKey(undefined)}
            >
              <Icon name="close" />
            </button>
          </div>
          <dl class="scrolls" tabIndex={0}>
            {result.columns.map((name, index) => (
              <div key={index}>
                <dt>{visible(name)}</dt>
                <dd>{resultCell(result, row, index, true)}</dd>
              </div>
            ))}
          </dl>
        </section>
      )}
    </div>
  );
}
