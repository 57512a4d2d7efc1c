// The frames that pages are made of.

import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { count } from "../format";
import { changed, parameter } from "../router";
import type { Query } from "../server/queries";
import { snapshot } from "../server/session";
import { SqlButton } from "./sql-button";

export function useTitle(title: string): void {
  useLayoutEffect(() => {
    document.title = `${title} · ${snapshot().split("/").at(-1)} · oopsql`;
  });
}

/** A page that is one card. */
export function Page({ title, about, children }: { title: string; about: string; children: ComponentChildren }) {
  useTitle(title);
  return (
    <div class="page">
      <div class="title">
        <h1>{title}</h1>
        <p>{about}</p>
      </div>
      <div class="card fills">{children}</div>
    </div>
  );
}

interface PanelProps {
  title: string;
  query?: Query | Query[];
  action?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Panel({ title, query, action, class: kind = "", children }: PanelProps) {
  return (
    <section class={`card ${kind}`} aria-label={title}>
      <div class="bar">
        <h2>{title}</h2>
        <span class="spacer" />
        {action}
        {query && <SqlButton of={title} query={query} />}
      </div>
      {children}
    </section>
  );
}

export interface Tab {
  name: string;
  title: string;
  count?: number;
  content(): ComponentChildren;
}

/** Each tab is a place of its own. */
export function Tabs({ tabs: given }: { tabs: (Tab | false | undefined)[] }) {
  const tabs = given.filter((tab) => !!tab);
  const current = tabs.find((tab) => tab.name === parameter("tab")) ?? tabs[0];
  return (
    <>
      <nav class="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <a
            key={tab.name}
            href={changed({ tab: tab.name, sort: undefined, filter: undefined, zoom: undefined })}
            aria-current={tab === current ? "page" : undefined}
          >
            {tab.title}
            {tab.count !== undefined && <span class="chip">{count(tab.count)}</span>}
          </a>
        ))}
      </nav>
      {current?.content()}
    </>
  );
}

/** The value of a parameter that has one of a few. The first is the default. */
export function chosen<Name extends string>(name: string, options: Record<Name, string>): Name {
  const names = Object.keys(options) as [Name, ...Name[]];
  return names.find((option) => option === parameter(name)) ?? names[0];
}

export function Choice({ name, label, options }: { name: string; label: string; options: Record<string, string> }) {
  return (
    <nav class="choice" aria-label={label}>
      {Object.entries(options).map(([option, title]) => (
        <a key={option} href={changed({ [name]: option })} aria-current={option === chosen(name, options)}>
          {title}
        </a>
      ))}
    </nav>
  );
}
