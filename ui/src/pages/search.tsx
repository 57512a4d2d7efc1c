// All that a text is found in.

import { visible } from "../format";
import { Listing } from "../grid/listing";
import { rowsOf, type Source } from "../grid/source";
import { Page, Tabs } from "../parts/layout";
import { savedTab } from "../parts/saved-listing";
import { classColumns, classesWhere } from "../sources/classes";
import { OBJECT_COLUMNS, objectItem } from "../sources/sets";
import { limit, lines, matches, orderBy, retained, where } from "../sql";

function strings(text: string): Source {
  return rowsOf(
    (page, view) => ({
      sql: lines(
        `select address, ${retained("address")} as retained_size\nfrom strings`,
        where("require(address, 'contents')", matches(text, "value"), matches(view.filter, "value")),
        orderBy(view, { name: "address", retained: "retained_size" }, "length", "address"),
        limit(page),
      ),
    }),
    (row) => objectItem(row),
  );
}

export function Search({ subject: text }: { subject: string }) {
  const none = (what: string) => `No ${what} has “${visible(text)}” in it.`;
  const inStrings = () => (
    <Listing label="Strings" columns={OBJECT_COLUMNS} source={strings(text)} filterBy="text" empty={none("string")} />
  );
  const inClasses = () => (
    <Listing
      label="Classes"
      columns={classColumns("class")}
      source={classesWhere("class", matches(text, "name"))}
      filterBy="class"
      empty={none("class name")}
    />
  );
  return (
    <Page title="Search" about={`for “${visible(text)}”`}>
      <Tabs
        tabs={[
          { name: "strings", title: "Strings", content: inStrings },
          savedTab("find-text", "Arrays and buffers too", none("object"), {
            parameters: { text: `'${text}'` },
            needs: "totals",
          }),
          { name: "classes", title: "Classes", content: inClasses },
        ]}
      />
    </Page>
  );
}
