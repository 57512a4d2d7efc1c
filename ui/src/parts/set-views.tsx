// The tabs that any set of objects has.

import { count } from "../format";
import { Listing } from "../grid/listing";
import { changed, parameter } from "../router";
import type { Query } from "../server/queries";
import { HISTOGRAM_COLUMNS, histogram, mergedPaths, PATH_COLUMNS } from "../sources/sets";
import { Choice, chosen, type Tab } from "./layout";

/** So many paths take no longer than a click should. */
const SAMPLE = 20_000;
const DIRECTIONS = { roots: "From the roots", objects: "From the objects" };

/** `size` is the number of objects in the set, once it is known. */
export function pathsTab(set: Query, size: number | undefined): Tab {
  const sample = parameter("all") === undefined ? SAMPLE : undefined;
  const content = () => (
    <Listing
      label="Merged paths"
      columns={PATH_COLUMNS}
      source={mergedPaths(set, chosen("from", DIRECTIONS) === "roots", sample)}
      filterBy="class or field"
      empty="No GC root leads to any of these objects."
    >
      <Choice name="from" label="Direction" options={DIRECTIONS} />
      {sample && size !== undefined && size > sample && (
        <span class="about">
          These are the paths of the first {count(sample)} objects.{" "}
          <a class="inline" href={changed({ all: "1" })}>
            Follow all {count(size)}
          </a>
        </span>
      )}
    </Listing>
  );
  return { name: "paths", title: "Merged paths", content };
}

export function histogramTab(set: Query, isRetained: boolean): Tab {
  const title = isRetained ? "Retained set" : "By class";
  const content = () => (
    <Listing
      label={title}
      columns={HISTOGRAM_COLUMNS}
      source={histogram(set, isRetained)}
      filterBy="class"
      empty="There are no objects."
    >
      {isRetained && <span class="dim about">All that would be freed, by class.</span>}
    </Listing>
  );
  return { name: isRetained ? "retained" : "classes", title, content };
}
