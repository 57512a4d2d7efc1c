// Any set of objects: a column of a result, or a group in a tree.

import { bytes, count, visibleLines } from "../format";
import { Listing } from "../grid/listing";
import { Tabs, useTitle } from "../parts/layout";
import { Figure } from "../parts/numbers";
import { histogramTab, pathsTab } from "../parts/set-views";
import { fromParameters, SqlButton } from "../parts/sql-button";
import { Empty, Failed } from "../parts/states";
import { go, route } from "../router";
import { type Query, useQuery } from "../server/queries";
import { OBJECT_COLUMNS, objectsIn } from "../sources/sets";
import { subquery } from "../sql";

export function ObjectsPage() {
  useTitle("Objects");
  const set = fromParameters(route.value.parameters);
  if (!set) return <Empty>This address names no objects.</Empty>;
  if (route.value.isOwn) return <ObjectSet set={set} />;
  return (
    <div class="state">
      <p>This link chooses objects with a query:</p>
      <pre>{visibleLines(set.sql)}</pre>
      <button type="button" class="button primary" onClick={() => go(location.hash)}>
        Run it
      </button>
    </div>
  );
}

function ObjectSet({ set }: { set: Query }) {
  const over = (columns: string) => ({ ...set, sql: `select ${columns}\nfrom ${subquery(set.sql)}` });
  const totals = over("count(*) as objects, sum(shallow_size(address)) as shallow_size");
  const freed: Query = { ...over("retained_set_size(address) as retained_size"), needs: "totals" };
  const { result, error } = useQuery(totals);
  const size = useQuery(freed).result?.rows[0]?.number("retained_size");
  const objects = result?.rows[0]?.number("objects");
  if (error) return <Failed error={error} />;
  const list = () => (
    <Listing
      label="Objects"
      columns={OBJECT_COLUMNS}
      source={objectsIn(set)}
      filterBy="text"
      empty="There are no objects."
    />
  );
  return (
    <div class="page">
      <section class="card head" aria-label="The set">
        <div class="bar">
          <h1>A set of objects</h1>
          <span class="dim mono about">{visibleLines(set.sql)}</span>
          <span class="spacer" />
          <SqlButton of="the set" query={[set, totals, freed]} />
        </div>
        <dl class="figures">
          <Figure name="Objects">{objects === undefined ? undefined : count(objects)}</Figure>
          <Figure name="Shallow">{result && bytes(result.rows[0]?.number("shallow_size") ?? 0)}</Figure>
          <Figure name="Retained together">{size === undefined ? undefined : bytes(size)}</Figure>
        </dl>
      </section>
      <div class="card fills">
        <Tabs
          tabs={[
            pathsTab(set, objects),
            { name: "objects", title: "Objects", content: list },
            histogramTab(set, false),
            histogramTab(set, true),
          ]}
        />
      </div>
    </div>
  );
}
