// The frame around all pages, and the choice among them.

import type { ComponentType } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { ClassPage } from "./pages/class";
import { Console } from "./pages/console";
import { Classes, Dominators, Growth, Loaders, Threads, Waste } from "./pages/lists";
import { ObjectPage } from "./pages/object";
import { ObjectsPage } from "./pages/objects";
import { Overview } from "./pages/overview";
import { Search } from "./pages/search";
import { Footer, Header } from "./parts/header";
import { Icon } from "./parts/icons";
import { Failed, Loading, sentence, Warning } from "./parts/states";
import { href, route } from "./router";
import { connection, type Diagnostic, diagnosticOf } from "./server/api";
import { useStandingWarnings } from "./server/heap";
import { baseline, facts, offers, openBaseline, openSnapshot, pending, snapshot } from "./server/session";
import { useStore } from "./store";

const PAGES = new Map<string, ComponentType<{ subject: string }>>(
  Object.entries({
    overview: Overview,
    dominators: Dominators,
    classes: Classes,
    threads: Threads,
    loaders: Loaders,
    waste: Waste,
    growth: Growth,
    console: Console,
    object: ObjectPage,
    objects: ObjectsPage,
    class: ClassPage,
    search: Search,
  }),
);

export function App() {
  const [{ visit }, state] = [useStore(route), useStore(connection)];
  useStore(facts);
  useStore(pending);
  const [name, [opened, setOpened]] = [snapshot(), useState<{ name: string; error?: Diagnostic }>()];
  useLayoutEffect(() => {
    const settle = (error?: Diagnostic) => name === snapshot() && setOpened({ name, error });
    openSnapshot().then(
      () => settle(),
      (error) => settle(diagnosticOf(error)),
    );
  }, [name]);

  const isOpen = opened?.name === name;
  const before = baseline();
  useLayoutEffect(() => {
    // The views that need the baseline say why it cannot be read.
    if (isOpen && before !== undefined) openBaseline(before).catch(() => {});
  }, [isOpen, before]);

  if (state === "refused") return <SignedOut />;
  return (
    <>
      <Header />
      <main>
        {state === "lost" && (
          <Warning>The server does not answer. Has oopsql been stopped, or the tunnel closed?</Warning>
        )}
        {isOpen && !opened.error && <Caveats />}
        {!isOpen ? <Loading /> : opened.error ? <Failed error={opened.error} /> : <CurrentPage key={visit} />}
      </main>
      <Footer />
    </>
  );
}

/** What the snapshot lacks: all of it on the overview, and one line elsewhere. */
function Caveats() {
  const gaps = facts.value.gaps.filter(({ facet }) => facet !== "Stacks" || offers("Threads"));
  const notes = [...new Set([...useStandingWarnings(), ...gaps.map((gap) => gap.reason)])].map(
    (note) => `${sentence(note)}.`,
  );
  if (notes.length === 0) return null;
  if (route.value.page === "overview") return <Warning>{notes.join("\n")}</Warning>;
  return (
    <div class="notice warning brief-notice" role="status">
      <Icon name="warning" />
      <span class="label">{notes.join(" ")}</span>
      <a href={href("overview")}>More</a>
    </div>
  );
}

function CurrentPage() {
  const [error] = useErrorBoundary((cause) => console.error(cause));
  const { page, subject } = route.value;
  const Page = PAGES.get(page);
  if (error) return <Failed error={diagnosticOf(error)} />;
  return Page ? (
    <Page subject={subject} />
  ) : (
    <Failed error={{ kind: "Invalid", message: `there is no page ${page}` }} />
  );
}

export function SignedOut() {
  const isLost = connection.value === "lost";
  return (
    <main class="state">
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>{isLost ? "The server does not answer" : "This page needs its token"}</h1>
      <p>
        Open the whole link that <code>oopsql ui</code> has printed, with <code>#token=…</code> at its end. Each run has
        a new one.
      </p>
    </main>
  );
}
