// The findings of the diagnosis, each with its evidence.

import { bytes, visible } from "../format";
import { href } from "../router";
import { type Query, useQuery } from "../server/queries";
import type { Row } from "../server/result";
import { catalog, savedQuery } from "../server/session";
import { savedWith } from "../sources/results";
import { Icon } from "./icons";
import { Panel } from "./layout";
import { ObjectLink, objectHref } from "./links";
import { consoleHref } from "./sql-button";
import { Awaited, sentence } from "./states";
import { Value } from "./value";

export function Findings() {
  const saved = savedQuery("diagnose");
  const query: Query | undefined = saved && {
    ...savedWith(saved),
    scope: catalog.isFleet ? "evidence" : undefined,
    needs: "dominators",
    isLasting: true,
  };
  const outcome = useQuery(query);
  return (
    <Panel title="Findings" query={query} class="findings">
      <Awaited
        outcome={saved ? outcome : { error: { kind: "Lacking", message: "there is no saved query diagnose" } }}
        needs="dominators"
      >
        {({ rows }) =>
          rows.length > 0 ? (
            rows.map((row, at) => <Finding key={at} row={row} isFirst={at === 0} />)
          ) : (
            <div class="notice fine">
              <Icon name="check" />
              <p>
                No leak and no suspect was found. The{" "}
                <a class="inline" href={href("dominators")}>
                  dominators
                </a>{" "}
                show where the memory is.
              </p>
            </div>
          )
        }
      </Awaited>
    </Panel>
  );
}

function Finding({ row, isFirst }: { row: Row; isFirst: boolean }) {
  const [verdict, link, holders] = [row.text("verdict"), row.link("address"), row.texts("holders")];
  const [heap, native] = [row.number("heap_bytes"), row.number("native_bytes")];
  return (
    <details class="finding" open={isFirst}>
      <summary>
        <Icon name="chevron" />
        <span class={`chip ${verdict}`}>{verdict}</span>
        <strong class="label">{visible(row.text("culprit") ?? "")}</strong>
        <span class="dim">{row.text("kind")?.replaceAll("_", " ")}</span>
        <span class="spacer" />
        {heap !== undefined && <strong>{bytes(heap)}</strong>}
        {!!native && <span>+ {bytes(native)} native</span>}
      </summary>
      <p>{visible(row.text("summary") ?? "")}</p>
      <ul>
        {row.rows("evidence").map((evidence, at) => {
          const sql = evidence.text("query");
          return (
            <li key={at}>
              {sentence(visible(evidence.text("fact") ?? ""))}{" "}
              {sql && (
                <a class="inline" href={consoleHref({ sql })}>
                  Show
                </a>
              )}
            </li>
          );
        })}
      </ul>
      {row.text("fix") && (
        <p>
          <strong>The usual fix: </strong>
          {visible(row.text("fix") ?? "")}
        </p>
      )}
      <div class="next">
        {link && (
          <>
            <a class="button primary" href={objectHref(link)}>
              Open the object
            </a>
            <ObjectLink link={link} showsIdentity />
          </>
        )}
        {holders.length > 0 && (
          <span class="dim">
            Held by {holders.map((holder, at) => [at > 0 && ", ", <Value key={holder} cell={holder} />])}
          </span>
        )}
      </div>
    </details>
  );
}
