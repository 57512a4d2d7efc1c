// The pages that are one list or tree, or a few of them as tabs.

import { visible } from "../format";
import { Listing } from "../grid/listing";
import { Choice, chosen, Page, Tabs } from "../parts/layout";
import { savedTab } from "../parts/saved-listing";
import { Awaited, Empty } from "../parts/states";
import { LIVE } from "../server/heap";
import { useQuery } from "../server/queries";
import { baseline, snapshot } from "../server/session";
import { classColumns, classes } from "../sources/classes";
import { dominated, dominatorColumns, dominatorGrowth } from "../sources/dominators";
import { ROOT_COLUMNS, roots, THREAD_COLUMNS, threads } from "../sources/threads";

export function Dominators() {
  const [live, showsGrowth] = [useQuery(LIVE), baseline() !== undefined];
  const whole = live.result?.rows[0]?.number("shallow_size") ?? 0;
  const tree = () => (
    <Awaited outcome={live} needs="dominators">
      {() => (
        <Listing
          label="Dominators"
          whole={whole}
          columns={dominatorColumns(showsGrowth)}
          source={showsGrowth ? dominatorGrowth(whole) : dominated(undefined, whole)}
          filterBy="class"
          empty="No object is live."
        />
      )}
    </Awaited>
  );
  const rootList = () => (
    <Listing
      label="GC roots"
      columns={ROOT_COLUMNS}
      source={roots()}
      whole={whole}
      filterBy="kind"
      empty="There are no roots."
    />
  );
  return (
    <Page title="Dominators" about="Each row alone keeps the rows below it alive.">
      <Tabs
        tabs={[
          { name: "tree", title: "Tree", content: tree },
          savedTab("leak-suspects", "By holder", "No field holds much of the heap."),
          savedTab("retained-by-package", "By package", "Only the JDK's classes have instances."),
          savedTab("largest-collections", "Largest collections", "There are no collections."),
          { name: "roots", title: "GC roots", content: rootList },
        ]}
      />
    </Page>
  );
}

const GROUPINGS = { class: "Classes", package: "By package", loader: "By loader" };

export function Classes() {
  const grouping = chosen("group", GROUPINGS);
  return (
    <Page title="Classes" about="Every class, with all its instances in the snapshot.">
      <Listing
        label="Classes"
        columns={classColumns(grouping)}
        source={classes(grouping)}
        filterBy="class"
        empty="There are no classes."
      >
        <Choice name="group" label="Grouping" options={GROUPINGS} />
      </Listing>
    </Page>
  );
}

export function Threads() {
  const stacks = () => (
    <Listing
      label="Threads"
      columns={THREAD_COLUMNS}
      source={threads()}
      filterBy="name, state or frame"
      empty="The snapshot has no threads."
    />
  );
  return (
    <Page title="Threads" about="Each thread opens into its stack, and each frame into its local variables.">
      <Tabs
        tabs={[
          { name: "stacks", title: "Stacks", content: stacks },
          savedTab("thread-groups", "Alike", "The snapshot has no threads."),
          savedTab("deadlocks", "Deadlocks", "No deadlock was found."),
          savedTab("thread-locals", "Thread locals", "No thread local has a value."),
          savedTab("executor-queues", "Pools", "There are no thread pools."),
        ]}
      />
    </Page>
  );
}

export function Loaders() {
  const tree = () => (
    <Listing
      label="Loaders"
      columns={classColumns("loader")}
      source={classes("loader")}
      filterBy="class"
      empty="There are no loaders."
    />
  );
  return (
    <Page title="Loaders" about="The class loaders, each with the classes that it has defined.">
      <Tabs
        tabs={[
          { name: "loaders", title: "Loaders", content: tree },
          savedTab("duplicate-classes", "Duplicate classes", "No class is defined by several live loaders."),
          savedTab("system-properties", "System properties", "There are no system properties.", {}),
        ]}
      />
    </Page>
  );
}

export function Waste() {
  const none = "Nothing of this kind was found.";
  return (
    <Page title="Waste" about="Memory that could be saved, and memory that is easy to overlook.">
      <Tabs
        tabs={[
          savedTab("waste", "By field", none),
          savedTab("duplicate-strings", "Duplicate strings", none),
          savedTab("duplicate-arrays", "Duplicate arrays", none),
          savedTab("zeroed-arrays", "Zeroed arrays", none),
          savedTab("empty-collections", "Empty collections", none),
          savedTab("collection-fill", "Fill", none),
          savedTab("boxed-primitives", "Boxes", none),
          savedTab("direct-buffers", "Direct buffers", none),
          savedTab("reference-stats", "References", none),
          savedTab("finalizer-queue", "Finalizers", none),
          savedTab("unreachable", "Garbage", none),
        ]}
      />
    </Page>
  );
}

export function Growth() {
  const [before, options] = [baseline(), { scope: "comparison", needs: "totals" } as const];
  if (before === undefined) {
    return (
      <Page title="Growth" about="What has grown between two snapshots.">
        <Empty>
          Choose a baseline at the bottom of the window. It takes two snapshots: oopsql ui before.hprof after.hprof
        </Empty>
      </Page>
    );
  }
  return (
    <Page title="Growth" about={visible(`The live objects of ${snapshot()}, compared with those of ${before}.`)}>
      <Tabs
        tabs={[
          savedTab("growth-by-culprit", "By culprit", "Nothing has grown.", options),
          savedTab("growth-by-holder", "By holder", "No field holds much more than before.", options),
          savedTab("growth-by-class", "By class", "No class has changed.", options),
          savedTab("growth-by-collection", "By collection", "No collection has grown.", options),
          savedTab("trend", "Trend", "No class has grown.", { scope: "all" }),
        ]}
      />
    </Page>
  );
}
