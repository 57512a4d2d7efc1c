// The result of a saved query, as a list that sorts and filters.

import { Listing } from "../grid/listing";
import { TOP_PAGE } from "../grid/tree";
import { parameter } from "../router";
import { type Query, useQuery } from "../server/queries";
import { savedQuery } from "../server/session";
import { savedColumns, savedRows } from "../sources/results";
import type { Tab } from "./layout";
import { Failed, Loading } from "./states";

interface Props {
  name: string;
  title: string;
  empty: string;
  options?: Partial<Query>;
}

export function SavedListing({ name, title, empty, options = { needs: "totals" } }: Props) {
  const saved = savedQuery(name);
  const isWrapped = parameter("sort") !== undefined || parameter("filter") !== undefined;
  // The plain result tells the columns. It is at hand, unless the page was loaded with a sort or filter.
  const plain = saved && savedRows(saved, options, [], []).query({ offset: 0, size: TOP_PAGE }, { filter: "" });
  const { result, error } = useQuery(isWrapped ? plain : undefined);
  if (!saved || error)
    return <Failed error={error ?? { kind: "Failed", message: `there is no saved query ${name}` }} />;
  if (isWrapped && !result) return <Loading needs={options.needs} />;
  const names = result?.columns ?? [];
  const texts = names.filter((_, index) => result?.types[index] === "text");
  return (
    <Listing
      label={title}
      columns={savedColumns}
      source={savedRows(saved, options, names, texts)}
      empty={empty}
      filterBy="text"
    >
      <span class="dim about" title={`${saved.summary} ${saved.details}`}>
        {saved.summary.replaceAll("`", "")}
      </span>
    </Listing>
  );
}

export function savedTab(name: string, title: string, empty: string, options?: Partial<Query>): Tab | undefined {
  return savedQuery(name) && { name, title, content: () => <SavedListing {...{ name, title, empty, options }} /> };
}
