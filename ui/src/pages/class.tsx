// One class: its totals, its instances, and who holds them. Classes of one name from several loaders are one page.

import { bytes, count, plural, simpleName } from "../format";
import { Listing } from "../grid/listing";
import { rowsOf, type Source } from "../grid/source";
import { Tabs, useTitle } from "../parts/layout";
import { ClassLink, ClassName, ObjectLink, objectHref } from "../parts/links";
import { Bytes, Count, Figure } from "../parts/numbers";
import { histogramTab, pathsTab } from "../parts/set-views";
import { consoleHref, SqlButton } from "../parts/sql-button";
import { Failed, Loading } from "../parts/states";
import { type Query, useQuery } from "../server/queries";
import { isBuilt, offers } from "../server/session";
import { classColumns, classesWhere, instances } from "../sources/classes";
import { memberColumns, statics } from "../sources/members";
import { OBJECT_COLUMNS } from "../sources/sets";
import { identifier, limit, lines, literal } from "../sql";

function headQuery(name: string): Query {
  const sql = lines(
    "select min(address) as address, count(*) as definitions, sum(instance_count) as objects,",
    `       sum(total_shallow_size) as shallow_size${isBuilt("totals") ? ", max(total_retained_size) as retained_size" : ""}`,
    offers("Superclasses") && "     , min(super_name) as super_name",
    offers("Loaders") && "     , min(loader) as loader",
    `from classes\nwhere name = ${literal(name)}`,
  );
  return { sql };
}

const DEFINITION_COLUMNS = [
  { title: "Class", width: "minmax(240px, 1fr)" },
  { title: "Loader", width: "minmax(240px, 1fr)" },
  { title: "Objects", width: "104px", isNumber: true },
  { title: "Shallow", width: "104px", isNumber: true },
];

function definitions(name: string): Source {
  const from = `from classes\nwhere name = ${literal(name)}\norder by total_shallow_size desc, address`;
  return rowsOf(
    (page) => ({ sql: lines("select address, loader, instance_count, total_shallow_size", from, limit(page)) }),
    (row, position) => {
      const [link, loader] = [row.link("address"), row.link("loader")];
      return {
        key: `${position}`,
        href: link && objectHref(link),
        cells: () => [
          link && <ObjectLink link={link} />,
          loader ? <ObjectLink link={loader} /> : "The boot loader",
          <Count value={row.number("instance_count")} />,
          <Bytes value={row.number("total_shallow_size")} />,
        ],
      };
    },
  );
}

export function ClassPage({ subject: name }: { subject: string }) {
  useTitle(simpleName(name));
  const query = headQuery(name);
  const { result, error } = useQuery(query, true);
  const row = result?.rows[0];
  if (!row && !error) return <Loading />;
  const defined = row?.number("definitions");
  if (!row || !defined) return <Failed error={error ?? { kind: "Invalid", message: `there is no class ${name}` }} />;

  const [link, loader, parent] = [row.link("address"), row.link("loader"), row.text("super_name")];
  const [objects = 0, size] = [row.number("objects"), row.number("retained_size")];
  const set = { sql: `select address from objects where class_name = ${literal(name)}` };
  const table =
    name.endsWith("]") || !offers("FieldValues") ? `objects\nwhere class_name = ${literal(name)}` : identifier(name);
  const isOne = defined === 1;
  return (
    <div class="page">
      <section class="card head" aria-label="The class">
        <div class="bar">
          <h1>
            <ClassName name={name} />
          </h1>
          {parent && (
            <span class="dim about">
              extends <ClassLink name={parent} isInline />
            </span>
          )}
          <span class="spacer" />
          <a class="button" href={consoleHref({ sql: `select *\nfrom ${table}\nlimit 1000` })}>
            Query its instances
          </a>
          <SqlButton of="the class" query={query} />
        </div>
        <dl class="figures">
          <Figure name="Instances">{count(objects)}</Figure>
          <Figure name="Shallow">{bytes(row.number("shallow_size") ?? 0)}</Figure>
          {isOne && <Figure name="Retained">{size === undefined ? undefined : bytes(size)}</Figure>}
          {isOne && link?.class && (
            <div class="figure wide">
              <dt>Class object</dt>
              <dd>
                <ObjectLink link={link} />
              </dd>
            </div>
          )}
          {offers("Loaders") && (
            <div class="figure wide">
              <dt>Loader</dt>
              <dd>{!isOne ? plural(defined, "loader") : loader ? <ObjectLink link={loader} /> : "The boot loader"}</dd>
            </div>
          )}
        </dl>
      </section>
      <div class="card fills">
        <Tabs
          tabs={[
            objects > 0 && {
              name: "instances",
              title: "Instances",
              content: () => (
                <Listing
                  label="Instances"
                  columns={OBJECT_COLUMNS}
                  source={instances(name)}
                  whole={size}
                  filterBy="text"
                  empty="It has no instances."
                />
              ),
            },
            objects > 0 && pathsTab(set, objects),
            objects > 0 && histogramTab(set, true),
            !isOne && {
              name: "definitions",
              title: "Definitions",
              count: defined,
              content: () => (
                <Listing
                  label="Definitions"
                  columns={DEFINITION_COLUMNS}
                  source={definitions(name)}
                  empty="There are none."
                />
              ),
            },
            isOne &&
              link &&
              offers("FieldValues") && {
                name: "statics",
                title: "Statics",
                content: () => (
                  <Listing
                    label="Statics"
                    columns={memberColumns("Field")}
                    source={statics(link.$address)}
                    filterBy="field"
                    empty="It has no static fields."
                  />
                ),
              },
            {
              name: "subclasses",
              title: "Subclasses",
              content: () => (
                <Listing
                  label="Subclasses"
                  columns={classColumns("class")}
                  source={classesWhere("class", `super_name = ${literal(name)}`)}
                  filterBy="class"
                  empty="No class extends it."
                />
              ),
            },
          ]}
        />
      </div>
    </div>
  );
}
