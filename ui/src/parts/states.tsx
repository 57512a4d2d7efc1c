// What a view shows when it has no rows to show.

import type { ComponentChildren } from "preact";
import { heading, visible, visibleLines } from "../format";
import type { Diagnostic } from "../server/api";
import { useStandingWarnings } from "../server/heap";
import type { Outcome } from "../server/queries";
import type { Result } from "../server/result";
import { isBuilt, type Phase, phase, type Stage } from "../server/session";
import { useStore } from "../store";
import { Icon } from "./icons";

/** The engine's messages are written to follow `error:`. One that starts with a name keeps its letter case. */
export function sentence(message: string): string {
  return visibleLines(message).replace(/^[a-z](?=[a-z']* )/, (first) => first.toUpperCase());
}

export function Progress({ of: { name, done, total, left } }: { of: Phase }) {
  return (
    <span class="progress">
      <span>{heading(name)}</span>
      {total > 0 ? <progress aria-label={name} value={done} max={total} /> : <span class="spinner" />}
      {left && <span>{left}</span>}
    </span>
  );
}

export function Loading({ needs }: { needs?: Stage }) {
  const current = useStore(phase);
  const isWaiting = needs !== undefined && !isBuilt(needs);
  return (
    <div class="state late" role="status" aria-busy="true">
      {current ? <Progress of={current} /> : <span class="spinner" />}
      <p>{isWaiting ? "This needs the object graph, which is built once and then kept." : "Loading…"}</p>
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return (
    <div class="state">
      <p>{children}</p>
    </div>
  );
}

export function Failed({ error, onRetry }: { error: Diagnostic; onRetry?: () => void }) {
  const isFault = error.kind !== "Lacking" && error.kind !== "Cancelled";
  return (
    <div class={isFault ? "notice error" : "notice"} role={isFault ? "alert" : "status"}>
      <Icon name={isFault ? "warning" : "info"} />
      <div>
        <p>{sentence(error.message)}</p>
        {error.hints?.map((hint) => (
          <p key={hint} class="hint">
            {sentence(hint)}
          </p>
        ))}
      </div>
      {isFault && onRetry && (
        <button type="button" class="button" onClick={onRetry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Warning({ children }: { children: ComponentChildren }) {
  return (
    <div class="notice warning" role="status">
      <Icon name="warning" />
      <p>{children}</p>
    </div>
  );
}

/** Those on the whole snapshot stand at the top of the page, and are left out here. */
export function Warnings({ of }: { of: Result | undefined }) {
  const standing = useStandingWarnings();
  const own = of?.warnings.filter((text) => !standing.some((known) => text.endsWith(known)));
  return (
    <>
      {own?.map((text) => (
        <Warning key={text}>{sentence(visible(text))}</Warning>
      ))}
    </>
  );
}

interface AwaitedProps {
  outcome: Outcome;
  needs?: Stage;
  children(result: Result): ComponentChildren;
}

export function Awaited({ outcome: { result, error }, needs, children }: AwaitedProps) {
  if (error) return <Failed error={error} />;
  if (!result) return <Loading needs={needs} />;
  return (
    <>
      <Warnings of={result} />
      {children(result)}
    </>
  );
}
