// The first page: the heap at a glance, the findings, and who holds what.

import { bytes, count, percent, visible } from "../format";
import { Findings } from "../parts/findings";
import { Icicle, icicleQuery } from "../parts/icicle";
import { Panel, useTitle } from "../parts/layout";
import { ClassLink, objectHref } from "../parts/links";
import { Bytes, Count, Figure } from "../parts/numbers";
import { SavedListing } from "../parts/saved-listing";
import { SqlButton } from "../parts/sql-button";
import { Awaited, Empty } from "../parts/states";
import { href } from "../router";
import { LIVE, TOTALS, useFileBytes } from "../server/heap";
import { type Query, useQuery } from "../server/queries";
import { baseline, savedQuery, snapshot } from "../server/session";
import { savedWith } from "../sources/results";
import { ThreadState } from "../sources/threads";
import { retained } from "../sql";

const INFO: Query = { sql: "select *\nfrom snapshot_info" };
const CLASSES: Query = {
  sql: `select name, sum(instance_count) as objects, sum(total_shallow_size) as shallow_size
from classes
where instance_count > 0
group by name
order by shallow_size desc, name
limit 10`,
};

export function Overview() {
  useTitle("Overview");
  return (
    <div class="page overview">
      <Glance />
      <div class="column">
        <Findings />
        {baseline() !== undefined && <Growth />}
        <Holdings />
      </div>
      <div class="column">
        <LargestClasses />
        <Threads />
      </div>
    </div>
  );
}

function Glance() {
  const [info, totals, live] = [INFO, TOTALS, LIVE].map((query) => useQuery(query).result?.rows[0]);
  const [all, kept] = [totals?.number("shallow_size"), live?.number("shallow_size")];
  const shown = (value: number | undefined, format: (value: number) => string) =>
    value === undefined ? undefined : format(value);
  const garbage = all === undefined || kept === undefined ? undefined : all - kept;
  const version = info?.text("java_version");
  const about = [
    version && `Java ${version}`,
    info?.text("format")?.toUpperCase(),
    info?.text("taken_at")?.replace(/T(\d\d:\d\d).*/, " $1 UTC"),
    info?.flag("compressed_oops") && "compressed references",
  ];
  return (
    <div class="title glance">
      <div>
        <h1 title={snapshot()}>{visible(snapshot().split("/").at(-1) ?? "")}</h1>
        <p>{visible(about.filter(Boolean).join(" · ")) || "…"}</p>
      </div>
      <span class="spacer" />
      <dl class="figures">
        <Figure name="Heap">{shown(all, bytes)}</Figure>
        <Figure name="Live">{shown(kept, bytes)}</Figure>
        <Figure name="Garbage" note={shown(garbage, (size) => percent(size, all ?? 0))}>
          {shown(garbage, bytes)}
        </Figure>
        <Figure name="Objects">{shown(totals?.number("objects"), count)}</Figure>
        <Figure name="Classes">{shown(totals?.number("classes"), count)}</Figure>
      </dl>
      <SqlButton of="the figures" query={[TOTALS, LIVE, INFO]} />
    </div>
  );
}

function Growth() {
  const saved = savedQuery("growth-by-culprit");
  return (
    <Panel
      title={`Growth since ${visible(baseline() ?? "")}`}
      action={<a href={href("growth")}>All growth</a>}
      query={saved && { ...savedWith(saved), scope: "comparison" }}
      class="short"
    >
      <SavedListing
        name="growth-by-culprit"
        title="What grew"
        empty="Nothing has grown."
        options={{ scope: "comparison", needs: "totals" }}
      />
    </Panel>
  );
}

function Holdings() {
  const live = useQuery(LIVE);
  const size = live.result?.rows[0]?.number("shallow_size") ?? 0;
  const query = live.result && icicleQuery(undefined, size);
  const outcome = useQuery(query && { ...query, isLasting: true });
  return (
    <Panel title="Who holds what" query={query} action={<a href={href("dominators")}>Dominator tree</a>}>
      <Awaited outcome={live.error ? live : outcome} needs="dominators">
        {(result) =>
          size > 0 ? <Icicle result={result} label="Live heap" size={size} /> : <Empty>No object is live.</Empty>
        }
      </Awaited>
    </Panel>
  );
}

function LargestClasses() {
  const whole = useFileBytes();
  return (
    <Panel title="Largest classes" query={CLASSES} action={<a href={href("classes")}>All classes</a>}>
      <Awaited outcome={useQuery(CLASSES)}>
        {({ rows }) => (
          <table class="brief">
            <tbody>
              {rows.map((row) => (
                <tr key={row.text("name")}>
                  <th scope="row">
                    <ClassLink name={row.text("name") ?? ""} isShort />
                  </th>
                  <td class="dim">
                    <Count value={row.number("objects")} />
                  </td>
                  <td class="size">
                    <Bytes value={row.number("shallow_size")} whole={whole ?? 0} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Awaited>
    </Panel>
  );
}

function Threads() {
  const sql = `select address, name, state, threw_oom, ${retained("address")} as retained_size, count(*) over () as threads
from threads
order by threw_oom desc, retained_size desc, name
limit 8`;
  const outcome = useQuery({ sql }, true);
  const all = outcome.result?.rows[0]?.number("threads");
  return (
    <Panel title="Threads" query={{ sql }} action={all && <a href={href("threads")}>All {count(all)}</a>}>
      <Awaited outcome={outcome}>
        {({ rows }) =>
          rows.length === 0 ? (
            <Empty>The snapshot has no threads.</Empty>
          ) : (
            <table class="brief">
              <tbody>
                {rows.map((row, at) => {
                  const [link, name] = [row.link("address"), visible(row.text("name") ?? "") || "(no name)"];
                  return (
                    <tr key={at}>
                      <th scope="row">{link?.class ? <a href={objectHref(link)}>{name}</a> : name}</th>
                      <td>
                        <ThreadState row={row} />
                      </td>
                      <td>
                        <Bytes value={row.number("retained_size")} />
                      </td>
                    </tr>
                  );
                })}
              </tbody>
            </table>
          )
        }
      </Awaited>
    </Panel>
  );
}
