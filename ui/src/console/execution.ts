// One run of the user's query at a time, which can be cancelled.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Diagnostic, diagnosticOf } from "../server/api";
import { download, keyOf, type Query, runAfresh } from "../server/queries";
import type { Result } from "../server/result";
import { addToHistory } from "./history";

export interface Execution {
  query?: Query;
  isRunning?: boolean;
  result?: Result;
  error?: Diagnostic;
  milliseconds?: number;
}

/** Back shows the last result again, without running its query. */
let last: { key: string; execution: Execution } | undefined;

export function lastExecution(query: Query): Execution | undefined {
  return last?.key === keyOf(query) ? last.execution : undefined;
}

export function useExecution(initial: Execution) {
  const [execution, setExecution] = useState(initial);
  const running = useRef<AbortController>(undefined);
  const cancel = () => running.current?.abort();
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => event.key === "Escape" && !event.defaultPrevented && cancel();
    addEventListener("keydown", onKeyDown);
    return () => {
      removeEventListener("keydown", onKeyDown);
      cancel();
    };
  }, []);

  /** `rest` is what stays in view meanwhile, and after a failure. */
  async function start(rest: Execution, work: (signal: AbortSignal) => Promise<Execution>): Promise<Execution> {
    running.current?.abort();
    const control = new AbortController();
    running.current = control;
    setExecution({ ...rest, error: undefined, isRunning: true });
    const outcome = await work(control.signal).catch((error) => ({
      ...rest,
      error: control.signal.aborted ? { kind: "Cancelled", message: "the query was cancelled" } : diagnosticOf(error),
    }));
    if (running.current === control) setExecution(outcome);
    return outcome;
  }

  return {
    execution,
    cancel,
    run: (query: Query) =>
      start({ query }, async (signal) => {
        const [key, begun] = [keyOf(query), performance.now()];
        addToHistory(query);
        const result = await runAfresh(query, signal);
        last = { key, execution: { query, result, milliseconds: performance.now() - begun } };
        return last.execution;
      }),
    save: (query: Query, format: string) =>
      start(execution, async (signal) => {
        const href = URL.createObjectURL(await download(query, format, signal));
        Object.assign(document.createElement("a"), { href, download: `result.${format}` }).click();
        URL.revokeObjectURL(href);
        return { ...execution, error: undefined };
      }),
  };
}
