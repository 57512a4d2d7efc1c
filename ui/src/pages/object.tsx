// One object: its value and sizes, what is in it, who refers to it, what it retains, and why it is alive.

import { bytes, count, hexDump, percent, visibleLines } from "../format";
import { Listing } from "../grid/listing";
import type { Source } from "../grid/source";
import { CopyButton } from "../parts/dialog";
import { Icicle, icicleQuery } from "../parts/icicle";
import { type Tab, Tabs, useTitle } from "../parts/layout";
import { ClassLink, ObjectLink, shortLabel } from "../parts/links";
import { Figure } from "../parts/numbers";
import { PathPanel } from "../parts/path";
import { histogramTab } from "../parts/set-views";
import { SqlButton } from "../parts/sql-button";
import { Awaited, Failed, Loading } from "../parts/states";
import { useLiveBytes } from "../server/heap";
import { type Query, useQuery } from "../server/queries";
import type { Link, Row } from "../server/result";
import { isBuilt, offers } from "../server/session";
import { dominated, dominatorColumns } from "../sources/dominators";
import { collectionQuery, elements, entries, fields, memberColumns, outbound, statics } from "../sources/members";
import { REFERRER_COLUMNS, referrers } from "../sources/referrers";
import { stack, THREAD_COLUMNS } from "../sources/threads";
import { type Address, lines, parseAddress } from "../sql";

const SHOWN_BYTES = 4096;

function headQuery(at: Address): Query {
  const graph = isBuilt("dominators") ? ", retained_size, dominator, reachability" : "";
  const sql = `select address, shallow_size, instance_of(address, 'java.lang.Thread') as is_thread${graph}`;
  return { sql: lines(sql, "from objects", `where address = ${at}`), needs: "addresses" };
}

export function ObjectPage({ subject }: { subject: string }) {
  const at = parseAddress(subject);
  const head = useQuery(at && headQuery(at), true);
  const collection = useQuery(at && offers("FieldValues") ? collectionQuery(at) : undefined);
  const row = head.result?.rows[0];
  const link = row?.link("address");
  useTitle(link ? `${shortLabel(link)} ${at}` : "Object");
  const isWaiting = !head.result || (offers("FieldValues") && !collection.result && !collection.error);
  if (at && !head.error && isWaiting) return <Loading needs="addresses" />;
  if (!row || !link) {
    const message = at ? `there is no object at ${at}` : `“${subject}” is no address: one looks like 0x7ff0a8`;
    return <Failed error={head.error ?? { kind: "Invalid", message }} />;
  }
  const content = collection.result?.rows[0];
  return (
    <div class="page object-page">
      <div class="column">
        <Head link={link} row={row} content={content} />
        <div class="card fills">
          <Tabs tabs={tabs(link, row, content)} />
        </div>
      </div>
      <PathPanel at={link.$address} />
    </div>
  );
}

interface HeadProps {
  link: Link;
  row: Row;
  /** Its row of `collections`. */
  content: Row | undefined;
}

function Head({ link, row, content }: HeadProps) {
  const [size, live, dominator] = [row.number("retained_size"), useLiveBytes(), row.link("dominator")];
  const [reachability, capacity] = [row.text("reachability"), content?.number("capacity")];
  const length = link.length ?? content?.number("size");
  const isGarbage = reachability === "none";
  return (
    <section class="card head" aria-label="The object">
      <div class="bar">
        <h1>
          {link.describes !== undefined && <span class="dim">class </span>}
          <ClassLink name={link.describes ?? link.class ?? ""} /> <span class="address">{link.$address}</span>
        </h1>
        <CopyButton text={link.$address} what="the address" />
        {reachability && reachability !== "strong" && (
          <span class="chip weak">{isGarbage ? "garbage" : `reachability: ${reachability}`}</span>
        )}
        <span class="spacer" />
        <SqlButton
          of="the object"
          query={[headQuery(link.$address), ...(content ? [collectionQuery(link.$address)] : [])]}
        />
      </div>
      <dl class="figures">
        {!isGarbage && (
          <Figure name="Retained" note={size !== undefined && live ? percent(size, live) : undefined}>
            {size === undefined ? undefined : bytes(size)}
          </Figure>
        )}
        <Figure name="Shallow">{bytes(row.number("shallow_size") ?? 0)}</Figure>
        {length !== undefined && (
          <Figure name={content ? "Size" : "Length"} note={capacity ? `of ${count(capacity)} places` : undefined}>
            {count(length)}
          </Figure>
        )}
        {size !== undefined && (
          <div class="figure wide">
            <dt>Dominator</dt>
            <dd>
              {dominator ? (
                <ObjectLink link={dominator} showsIdentity />
              ) : (
                <span class="dim">None: it is at the top of the tree</span>
              )}
            </dd>
          </div>
        )}
      </dl>
      <Content link={link} />
    </section>
  );
}

/** The text of whatever has one, and the first bytes of a `byte[]`. */
function Content({ link: { $address: at, text, class: name, length } }: { link: Link }) {
  const isBytes = name === "byte[]";
  const hasContent = offers("FieldValues") && offers("Contents") && length !== 0;
  const sql = isBytes ? `select bytes(${at}, 0, ${SHOWN_BYTES}) as value` : `select to_string(${at}) as value`;
  const isShown = hasContent && (isBytes || name === "char[]" || text !== undefined);
  const value = useQuery(isShown ? { sql } : undefined).result?.rows[0]?.text("value") ?? text;
  if (!isShown) return null;
  const more = isBytes && (length ?? 0) > SHOWN_BYTES ? `\n… and ${count((length ?? 0) - SHOWN_BYTES)} more bytes` : "";
  return (
    <div class="value">
      <pre tabIndex={0}>{isBytes ? hexDump(value ?? "") + more : visibleLines(value ?? "")}</pre>
      <CopyButton text={value ?? ""} what="the value" />
    </div>
  );
}

function tabs(link: Link, row: Row, content: Row | undefined): (Tab | false | undefined)[] {
  const [at, size] = [link.$address, row.number("retained_size")];
  const hasFields = offers("FieldValues");
  const list = (title: string, first: string, source: Source, filterBy: string, empty: string): Tab => ({
    name: title.toLowerCase(),
    title,
    content: () => (
      <Listing label={title} columns={memberColumns(first)} whole={size} {...{ source, filterBy, empty }} />
    ),
  });
  const kind = content?.text("kind");
  const isLive = row.text("reachability") !== "none";
  const whenSized = (view: (size: number) => ReturnType<Tab["content"]>) => () =>
    size === undefined ? <Loading needs="dominators" /> : view(size);
  return [
    content && {
      ...list("Entries", kind === "map" ? "Key" : "Index", entries(at, kind), "entry", "It is empty."),
      count: content.number("size"),
    },
    hasFields &&
      link.length !== undefined && {
        ...list("Elements", "Index", elements(at), "element", "It has no elements."),
        count: link.length,
      },
    hasFields &&
      link.describes !== undefined &&
      list("Statics", "Field", statics(at), "field", "It has no static fields."),
    hasFields &&
      link.describes === undefined &&
      link.length === undefined &&
      list("Fields", "Field", fields(at), "field", "It has no fields."),
    row.flag("is_thread") &&
      offers("Stacks") && {
        name: "stack",
        title: "Stack",
        content: () => (
          <Listing
            label="Stack"
            columns={STACK_COLUMNS}
            source={stack(at)}
            filterBy="method"
            empty="It has no stack."
          />
        ),
      },
    (!hasFields || link.describes !== undefined) &&
      list("References", "Through", outbound(at), "class", "It refers to nothing."),
    {
      name: "referrers",
      title: "Referrers",
      content: () => (
        <Listing
          label="Referrers"
          columns={REFERRER_COLUMNS}
          source={referrers(at)}
          filterBy="class or field"
          empty="No object refers to it."
        />
      ),
    },
    isLive && {
      name: "dominated",
      title: "Dominates",
      content: whenSized((whole) => (
        <Listing
          label="Dominated objects"
          columns={dominatorColumns(false)}
          source={dominated(at, whole)}
          whole={whole}
          filterBy="class"
          empty="It keeps no other object alive by itself."
        />
      )),
    },
    isLive && histogramTab({ sql: `select object_at(${at}) as address` }, true),
    isLive && {
      name: "icicle",
      title: "Icicle",
      content: whenSized((whole) => <OwnIcicle link={link} size={whole} />),
    },
  ];
}

const STACK_COLUMNS = THREAD_COLUMNS.map((column, at) => ({
  ...column,
  sort: undefined,
  title: ["Frame", "Source"][at] ?? column.title,
}));

function OwnIcicle({ link, size }: { link: Link; size: number }) {
  const query = icicleQuery(link.$address, size);
  return (
    <div class="listing">
      <div class="bar">
        <span class="spacer" />
        <SqlButton of="the icicle" query={query} />
      </div>
      <div class="scrolls">
        <Awaited outcome={useQuery(query)}>
          {(result) => <Icicle result={result} label={shortLabel(link)} size={size} />}
        </Awaited>
      </div>
    </div>
  );
}
