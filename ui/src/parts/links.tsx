// Links to objects and classes.

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { count, simpleName, splitClass, visible } from "../format";
import { href, type Parameters } from "../router";
import type { Link } from "../server/result";

/** In a grid, Tab visits the links of the active row only. */
export const TabStop = createContext(true);

export function objectHref(link: Link, parameters: Parameters = {}): string {
  return href("object", link.$address, link.snapshot ? { snapshot: link.snapshot, ...parameters } : parameters);
}

export function Anchor(props: { href: string; class?: string; title?: string; children: ComponentChildren }) {
  return <a {...props} tabIndex={useContext(TabStop) ? undefined : -1} />;
}

export function ClassName({ name }: { name: string }) {
  const [prefix, simple] = splitClass(name);
  return (
    <>
      {prefix && <span class="package">{visible(prefix)}</span>}
      {visible(simple)}
    </>
  );
}

interface ClassProps {
  name: string;
  isShort?: boolean;
  /** Within other text, colour alone would not mark it for everyone. */
  isInline?: boolean;
}

export function ClassLink({ name, isShort, isInline }: ClassProps) {
  return (
    <Anchor class={isInline ? "inline" : undefined} href={href("class", name)} title={visible(name)}>
      {isShort ? simpleName(name) : <ClassName name={name} />}
    </Anchor>
  );
}

/** The class without its package, and with an array's length. */
export function shortLabel(link: Link): string {
  if (link.describes !== undefined) return `class ${simpleName(link.describes)}`;
  const name = simpleName(link.class ?? "");
  return link.length === undefined ? name : name.replace("[]", `[${count(link.length)}]`);
}

interface Props {
  link: Link;
  /** That of a collection. */
  size?: number;
  /** A string, box or enum constant shows its class and address too. */
  showsIdentity?: boolean;
}

export function ObjectLink({ link, size, showsIdentity }: Props) {
  const { $address, text } = link;
  if (link.class === undefined) return <span class="dim mono">{$address} (not in the snapshot)</span>;
  const isText = link.class === "java.lang.String" || !link.isPlain;
  const value = text !== undefined && (
    <span class={isText ? "string" : "constant"}>{isText ? `"${visible(text)}"` : visible(text)}</span>
  );
  const title = `${visible(link.describes ?? link.class)} ${$address}`;
  return (
    <Anchor class="object" href={objectHref(link)} title={title}>
      {link.isPlain && !showsIdentity ? (
        value
      ) : (
        <>
          <span class="type">{shortLabel(link)}</span> <span class="address">{$address}</span> {value}
          {size !== undefined && link.length === undefined && <span class="chip">size {count(size)}</span>}
        </>
      )}
    </Anchor>
  );
}

/** Text in which each name of a class or of its field is a link. */
export function LinkedText({ text, classes }: { text: string; classes: ReadonlySet<string> }) {
  if (classes.has(text)) return <ClassLink name={text} />;
  const piece = (word: string, index: number) => {
    const owner = word.slice(0, word.lastIndexOf("."));
    const name = index % 2 === 0 ? undefined : [word, owner].find((candidate) => classes.has(candidate));
    if (name === undefined) return word;
    return (
      <>
        <ClassLink name={name} isInline />
        {word.slice(name.length)}
      </>
    );
  };
  return <>{text.split(/([\p{L}_$][\p{L}\d_$]*(?:[./+][\p{L}\d_$]+)*(?:\[\])*)/u).map(piece)}</>;
}
