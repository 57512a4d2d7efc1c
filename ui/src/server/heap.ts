// Facts on the whole heap that many views use.

import { type Query, useQuery } from "./queries";
import { facts } from "./session";

export const TOTALS: Query = {
  sql: "select count(*) as classes, sum(instance_count) as objects, sum(total_shallow_size) as shallow_size\nfrom classes",
  isLasting: true,
};

export const LIVE: Query = {
  sql: "select count(*) as objects, sum(shallow_size) as shallow_size\nfrom objects\nwhere reachable",
  needs: "dominators",
  isLasting: true,
};

// The server cuts a result at 10,000 rows, and a list at 1,000 items.
const CLASS_NAMES: Query = {
  sql: `select array_agg(name order by rank) as names
from (select name, row_number() over (order by sum(total_shallow_size) desc, name) as rank from classes group by name)
group by rank / 1000
order by min(rank)`,
  isLasting: true,
};

const NO_NAMES: ReadonlySet<string> = new Set();
const nameSets = new WeakMap<object, ReadonlySet<string>>();

export function useLiveBytes(): number | undefined {
  return useQuery(LIVE).result?.rows[0]?.number("shallow_size");
}

/** Those with the most bytes come first. It is empty until they have arrived. */
export function useClassNames(isWanted = true): ReadonlySet<string> {
  const { result } = useQuery(isWanted ? CLASS_NAMES : undefined);
  if (!result) return NO_NAMES;
  const names = nameSets.get(result) ?? new Set(result.rows.flatMap((row) => row.texts("names")));
  nameSets.set(result, names);
  return names;
}

/** Garbage too, so that it needs no graph. */
export function useFileBytes(): number | undefined {
  return useQuery(TOTALS).result?.rows[0]?.number("shallow_size");
}

/** Those of opening the snapshot, and of its graph, which nearly every query repeats. */
export function useStandingWarnings(): string[] {
  return [...new Set([...facts.value.warnings, ...(useQuery(LIVE).result?.warnings ?? [])])];
}
