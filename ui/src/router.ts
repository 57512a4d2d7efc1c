// Each place has an address in the fragment, such as #/object/0x7ff0a8?tab=referrers.

import { Store } from "./store";

export type Parameters = Record<string, string | readonly string[] | undefined>;

export interface Route {
  page: string;
  /** What the page is about: an address, or the name of a class. */
  subject: string;
  parameters: URLSearchParams;
  /** It counts moves through the history, but not changes to the current entry. */
  visit: number;
  /** The explorer made this address itself. Any site can link to one, so the SQL in another waits for a click. */
  isOwn: boolean;
}

interface Entry {
  isOwn?: boolean;
  memory?: Record<string, unknown>;
}

/** They hold from page to page. */
const LASTING = ["snapshot", "baseline"];

function entry(): Entry {
  return history.state ?? {};
}

function read(visit: number): Route {
  const [, page, subject, query] = /^#\/([a-z]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(location.hash) ?? [];
  return {
    page: page || "overview",
    // Unlike decodeURIComponent, this takes a stray percent sign.
    subject: new URLSearchParams(`s=${subject ?? ""}`).get("s") ?? "",
    parameters: new URLSearchParams(query),
    visit,
    isOwn: entry().isOwn === true,
  };
}

export const route = new Store(read(0));

export function parameter(name: string): string | undefined {
  return route.value.parameters.get(name) ?? undefined;
}

function address(page: string, subject: string, base: URLSearchParams, changes: Parameters): string {
  const parameters = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    parameters.delete(name);
    for (const one of [value ?? []].flat()) parameters.append(name, one);
  }
  const query = parameters.toString();
  return `#/${page}${subject && `/${encodeURIComponent(subject)}`}${query && `?${query}`}`;
}

export function href(page: string, subject = "", parameters: Parameters = {}): string {
  const lasting = [...route.value.parameters].filter(([name]) => LASTING.includes(name));
  return address(page, subject, new URLSearchParams(lasting), parameters);
}

/** This place, with other parameters. */
export function changed(changes: Parameters): string {
  return address(route.value.page, route.value.subject, route.value.parameters, changes);
}

export function go(target: string): void {
  // The rows that are open in an object's page stay so while its path or tab changes.
  const isSameSubject = route.value.subject !== "" && target.split("?")[0] === location.hash.split("?")[0];
  const next: Entry = { isOwn: true, memory: isSameSubject ? entry().memory : undefined };
  if (target === location.hash) history.replaceState(next, "");
  else history.pushState(next, "", target);
  route.set(read(route.value.visit + 1));
}

/** For a change, such as a filter, that Back should not step through. */
export function amend(changes: Parameters): void {
  history.replaceState({ ...entry(), isOwn: true }, "", changed(changes));
  route.set(read(route.value.visit));
}

/** Keeps what is too long for the address, such as the open rows of a tree, for Back and reload. */
export function remember(key: string, value: unknown): void {
  history.replaceState({ ...entry(), memory: { ...entry().memory, [key]: value } }, "");
}

export function recall<T>(key: string): T | undefined {
  return entry().memory?.[key] as T | undefined;
}

export function startRouter(): void {
  route.set(read(0));
  addEventListener("popstate", () => route.set(read(route.value.visit + 1)));
  addEventListener("click", (event) => {
    const target = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : undefined;
    if (!target?.startsWith("#/") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(target);
  });
}
