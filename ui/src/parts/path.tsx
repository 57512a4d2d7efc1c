// The path from a GC root to an object. Ignoring a reference shows the next path, until none is left.

import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { count, simpleName, visible } from "../format";
import { changed, route } from "../router";
import { type Query, useQuery } from "../server/queries";
import type { Row } from "../server/result";
import { Via } from "../sources/members";
import { type Address, literal, parseAddress } from "../sql";
import { Icon } from "./icons";
import { Panel } from "./layout";
import { ObjectLink, shortLabel } from "./links";
import { Bytes } from "./numbers";
import { Awaited } from "./states";

/** A longer run of one field, as in a linked list, is folded. */
const LONGEST_RUN = 4;

function pathQuery(at: Address, ignored: string[]): Query {
  const list = ignored.length > 0 ? `, [${ignored.map(literal).join(", ")}]` : "";
  const sql = `select *, retained_size(address) as retained_size, dominated_by(${at}, address) as dominates
from path_steps(${at}${list})
order by depth`;
  return { sql, needs: "paths" };
}

export function PathPanel({ at }: { at: Address }) {
  const ignored = route.value.parameters.getAll("ignore");
  const query = pathQuery(at, ignored);
  const outcome = useQuery(query);
  const none =
    ignored.length > 0
      ? "No other path is left. Without the ignored references, this object would be freed."
      : "No GC root leads to this object: it is garbage.";
  return (
    <Panel title="Path from a GC root" query={query} class="path">
      <div class="scrolls">
        <Awaited outcome={outcome} needs="paths">
          {({ rows }) => (rows.length > 0 ? <Steps rows={rows} ignored={ignored} /> : <p class="verdict">{none}</p>)}
        </Awaited>
      </div>
      {ignored.length > 0 && <Ignored ignored={ignored} />}
    </Panel>
  );
}

function holder(row: Row | undefined): string | undefined {
  return row && `${row.text("class_name")}.${row.text("field") ?? "[]"}`;
}

function Steps({ rows, ignored }: { rows: Row[]; ignored: string[] }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const isInRun = (at: number) => {
    const same = (other: number) => holder(rows[other]) === holder(rows[at]);
    const starts = Array.from({ length: LONGEST_RUN - 1 }, (_, back) => at - 1 - back);
    return (
      same(at + 1) && starts.some((start) => Array.from({ length: LONGEST_RUN + 1 }).every((_, on) => same(start + on)))
    );
  };
  const shown = rows.filter((_, at) => isUnfolded || !isInRun(at));
  const without = (what: string) => changed({ ignore: [...ignored, what] });

  const step = (row: Row, at: number) => {
    const [link, field, root] = [row.link("address"), row.text("field"), row.text("root_kind")];
    const depth = row.number("depth") ?? 0;
    const next = rows.find((other) => other.number("depth") === depth + 1)?.link("address");
    const skipped = (shown[at + 1]?.number("depth") ?? depth + 1) - depth - 1;
    const isLast = at === shown.length - 1;
    if (!link) return null;
    return (
      <Fragment key={depth}>
        {root && (
          <li class="edge root">
            <span class="label">
              <span class="chip">GC root</span> {root.replaceAll("_", " ")}
            </span>
            <a class="ignore" href={without(link.$address)} aria-label="Ignore this root" title="Ignore this root">
              Ignore
            </a>
          </li>
        )}
        <li class={`step ${isLast ? "last" : row.flag("dominates") ? "dominates" : ""}`}>
          <span class="label">
            <ObjectLink link={link} showsIdentity />
          </span>
          <Bytes value={row.number("retained_size")} />
        </li>
        {!isLast && (
          <li class="edge">
            <span class="label" title={row.text("frame")}>
              {row.text("frame") ? (
                <span class="via">local in {simpleFrame(row.text("frame") ?? "")}</span>
              ) : (
                <Via field={field} kind={row.text("kind")} row={row} />
              )}
            </span>
            {field && !field.startsWith("<") && (
              <a
                class="ignore every"
                href={without(holder(row) ?? "")}
                aria-label={`Ignore every ${visible(holder(row) ?? "")}`}
                title={`Ignore every ${visible(holder(row) ?? "")}`}
              >
                Ignore all
              </a>
            )}
            {next && (
              <a
                class="ignore"
                href={without(`${link.$address}>${next.$address}`)}
                aria-label={`Ignore this reference: ${visible(holder(row) ?? "")}`}
                title="Ignore this reference, and show the next path"
              >
                Ignore
              </a>
            )}
          </li>
        )}
        {skipped > 0 && (
          <li class="edge gap">
            <button type="button" class="text-button" disabled={isUnfolded} onClick={() => setUnfolded(true)}>
              {count(skipped)} more steps
            </button>
          </li>
        )}
      </Fragment>
    );
  };
  return (
    <>
      <ol>{shown.map(step)}</ol>
      {rows.length > 1 && <p class="legend dim">Every path passes through the steps with a filled dot.</p>}
    </>
  );
}

function simpleFrame(frame: string): string {
  const end = frame.lastIndexOf(".");
  return simpleName(frame.slice(0, end)) + visible(frame.slice(end));
}

function IgnoredName({ what }: { what: string }) {
  const [source, target] = what.split(">").map(parseAddress);
  const sql = `select object_at(${source}) as source, object_at(${target ?? source}) as target`;
  const row = useQuery(source && { sql }).result?.rows[0];
  const [from, to] = [row?.link("source"), row?.link("target")];
  if (!from || !to) return <>{visible(what)}</>;
  return (
    <>
      <span class="dim">{target ? `${shortLabel(from)} → ` : "The root "}</span>
      <ObjectLink link={to} showsIdentity />
    </>
  );
}

function Ignored({ ignored }: { ignored: string[] }) {
  return (
    <div class="ignored">
      <div class="bar">
        <h3>Ignored</h3>
        <span class="spacer" />
        <a href={changed({ ignore: undefined })}>Restore all</a>
      </div>
      <ul>
        {ignored.map((what) => (
          <li key={what}>
            <span class="label">
              <IgnoredName what={what} />
            </span>
            <a
              class="icon-button"
              aria-label={`Restore ${visible(what)}`}
              href={changed({ ignore: ignored.filter((other) => other !== what) })}
            >
              <Icon name="close" />
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}
