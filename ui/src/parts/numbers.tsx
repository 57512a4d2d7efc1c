// Sizes and counts in cells.

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { bytes, count, percent, plural } from "../format";

/** With `whole`, a bar shows the share. */
export function Bytes({ value, whole }: { value: number | undefined; whole?: number }) {
  if (value === undefined) return null;
  const exact = plural(value, "byte") + (whole ? `, ${percent(value, whole)} of ${bytes(whole)}` : "");
  return (
    <span class="bytes" title={exact}>
      <span>{bytes(value)}</span>
      {whole !== undefined && (
        <span class="share">
          <span style={{ width: `${whole > 0 ? Math.min(100, (100 * value) / whole) : 0}%` }} />
        </span>
      )}
    </span>
  );
}

/** The bytes that the bars of a list are a share of. */
export const Whole = createContext<number | undefined>(undefined);

export function Share({ value }: { value: number | undefined }) {
  return <Bytes value={value} whole={useContext(Whole) ?? 0} />;
}

export function Percent({ value }: { value: number }) {
  return <span class="dim">{percent(value, useContext(Whole) ?? 0)}</span>;
}

export function Count({ value }: { value: number | undefined }) {
  return <>{value === undefined ? "" : count(value)}</>;
}

export function Change({ value, format }: { value: number | undefined; format: (value: number) => string }) {
  if (!value) return <span class="dim">{value}</span>;
  return <span class={value > 0 ? "bad" : "good"}>{`${value > 0 ? "+" : "−"}${format(Math.abs(value))}`}</span>;
}

export function Figure({ name, children, note }: { name: string; children: ComponentChildren; note?: string }) {
  return (
    <div class="figure">
      <dt>{name}</dt>
      <dd>
        {children ?? <span class="dim">…</span>}
        {note && <small> {note}</small>}
      </dd>
    </div>
  );
}
