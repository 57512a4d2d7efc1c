// The state of a grid: which rows are open, and how much of each list has been loaded.

import { type Diagnostic, diagnosticOf } from "../server/api";
import { type Query, run } from "../server/queries";
import type { Result } from "../server/result";
import type { Children, Item, Source, View } from "./source";

export const TOP_PAGE = 200;
const NESTED_PAGE = 50;

/** One list of siblings. */
export class Branch {
  items: Item[] = [];
  state: "loading" | "more" | "complete" | "failed" = "loading";
  error?: Diagnostic;
  /** Those of its first page. */
  query?: Query;
  result?: Result;
  readonly below = new Map<string, Branch>();
  private source?: Source;

  constructor(
    private readonly tree: Tree,
    private readonly children: Children,
    readonly depth: number,
  ) {
    if (Array.isArray(children)) [this.items, this.state] = [children, "complete"];
    else void this.loadPage();
  }

  loadMore(): void {
    if (this.state === "loading" || this.state === "complete") return;
    void this.loadPage();
    this.tree.onChange();
  }

  private async loadPage(): Promise<void> {
    const { tree, children } = this;
    if (Array.isArray(children)) return;
    this.state = "loading";
    try {
      this.source ??= typeof children === "function" ? await children(tree.signal) : children;
      const page = { offset: this.items.length, size: this.depth === 0 ? TOP_PAGE : NESTED_PAGE };
      const view = this.depth === 0 ? tree.view : { ...tree.view, filter: "" };
      const query = this.source.query(page, view);
      this.query ??= query;
      const result = await run(query, tree.signal);
      const items = this.source.items(result, page, view);
      this.result ??= result;
      this.items = [...this.items, ...items];
      const mayGoOn = items.length === page.size || (result.truncated && items.length > 0);
      this.state = mayGoOn && !this.source.isWhole ? "more" : "complete";
    } catch (error) {
      [this.state, this.error] = ["failed", diagnosticOf(error)];
    }
    if (!tree.signal.aborted) tree.onChange();
  }
}

/** A line without an item ends a list that is empty or not complete. */
export interface Line {
  path: string;
  branch: Branch;
  item?: Item;
  isOpen: boolean;
}

export class Tree {
  readonly top: Branch;
  private readonly control = new AbortController();
  readonly signal = this.control.signal;

  /** `toggled` has the paths of the rows that are not as they start. */
  constructor(
    children: Children,
    readonly view: View,
    readonly toggled: Set<string>,
    readonly onChange: () => void,
  ) {
    this.top = new Branch(this, children, 0);
  }

  toggle(line: Line): void {
    if (!this.toggled.delete(line.path)) this.toggled.add(line.path);
    this.onChange();
  }

  close(): void {
    this.control.abort();
  }

  /** It starts loading the children of rows that are open. */
  lines(branch = this.top, above = "", lines: Line[] = []): Line[] {
    for (const item of branch.items) {
      const path = `${above}/${item.key}`;
      const isOpen = item.children !== undefined && this.toggled.has(path) !== (item.startsOpen ?? false);
      lines.push({ path, branch, item, isOpen });
      if (!isOpen || !item.children) continue;
      const below = branch.below.get(item.key) ?? new Branch(this, item.children, branch.depth + 1);
      branch.below.set(item.key, below);
      this.lines(below, path, lines);
    }
    const isEmpty = branch.items.length === 0;
    const hasEnd = branch.depth > 0 ? isEmpty || branch.state !== "complete" : !isEmpty && branch.state !== "complete";
    if (hasEnd) lines.push({ path: `${above}/…`, branch, isOpen: false });
    return lines;
  }
}
