// Who holds what: the dominator tree as an icicle, in which each box is as wide as what it retains.

import { type HierarchyRectangularNode, partition, stratify } from "d3-hierarchy";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { bytes, count, isJdk, percent, plural, simpleName, splitClass, visible } from "../format";
import { amend, parameter } from "../router";
import type { Query } from "../server/queries";
import type { Link, Result } from "../server/result";
import type { Address } from "../sql";
import { ClassLink, ObjectLink, shortLabel } from "./links";

const LEVELS = 24;
const LEVELS_IN_SIGHT = 10;
/** The least share of the whole that is asked for, and of the width that is drawn. */
const LEAST_ASKED = 1 / 2000;
const LEAST_DRAWN = 1 / 300;
const LEAST_LABELLED = 1 / 20;
const HUES = [165, 70, 305, 205, 130, 265];
const TOP = "top";

interface Box {
  id: string;
  parent?: string;
  label: string;
  className?: string;
  objects: number;
  size: number;
  largest?: Link;
  field?: string;
}

type Placed = HierarchyRectangularNode<Box>;

export function icicleQuery(at: Address | undefined, size: number): Query {
  const [own, least] = [Math.ceil(size / 100), Math.ceil(size * LEAST_ASKED)];
  const sql = `select id, parent_id, class_name, objects, retained_size, largest, field
from dominator_tree(${at ?? "null"}, ${LEVELS}, ${own}, ${least})
order by depth, retained_size desc
limit 5000`;
  return { sql, needs: "dominators" };
}

function layOut(result: Result, label: string, size: number): Placed {
  const boxes = result.rows.map((row): Box => {
    const [largest, objects, className = ""] = [
      row.link("largest"),
      row.number("objects") ?? 0,
      row.text("class_name"),
    ];
    const isOne = objects === 1 && largest !== undefined;
    const field = row.text("field");
    return {
      id: `${row.number("id")}`,
      parent: `${row.number("parent_id") ?? TOP}`,
      label: isOne
        ? [field && !field.startsWith("<") && visible(field), shortLabel(largest)].filter(Boolean).join(": ")
        : `${simpleName(className)} × ${count(objects)}`,
      className: isOne ? (largest.describes ?? className) : className,
      objects,
      size: row.number("retained_size") ?? 0,
      largest,
      field,
    };
  });
  const tree = stratify<Box>()
    .id((box) => box.id)
    .parentId((box) => box.parent)([{ id: TOP, label, objects: 0, size }, ...boxes]);
  // A box has its own bytes and its small children too, so it is wider than those drawn below it.
  tree.each((node) => Object.assign(node, { value: node.data.size }));
  return partition<Box>()(tree);
}

/** The JDK's classes are grey, and each other package has a hue. */
function hue(box: Box): number | undefined {
  if (box.className === undefined || isJdk(box.className)) return undefined;
  const [prefix, simple] = splitClass(box.className);
  const family = prefix || simple.split("$")[0] || "";
  return HUES[[...family].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % HUES.length];
}

export function Icicle({ result, label, size }: { result: Result; label: string; size: number }) {
  const top = useMemo(() => layOut(result, label, size), [result]);
  const [pointed, setPointed] = useState<Placed>();
  const focus = top.find((node) => node.data.id === parameter("zoom")) ?? top;
  const width = focus.x1 - focus.x0;
  const drawn = focus
    .descendants()
    .filter((node) => node.x1 - node.x0 >= width * LEAST_DRAWN && node.depth - focus.depth < LEVELS_IN_SIGHT);
  const zoom = (node: Placed) => amend({ zoom: node === top ? undefined : node.data.id });

  const box = (node: Placed) => {
    const [share, color] = [(node.x1 - node.x0) / width, hue(node.data)];
    const style = {
      left: `${(100 * (node.x0 - focus.x0)) / width}%`,
      width: `${100 * share}%`,
      "--level": node.depth - focus.depth,
      "--hue": color,
    };
    const name = `${node.data.label}, ${bytes(node.data.size)}`;
    return (
      <button
        key={node.data.id}
        type="button"
        class={color === undefined ? "box" : "box own"}
        style={style}
        aria-label={name}
        tabIndex={share < LEAST_LABELLED ? -1 : undefined}
        onClick={() => zoom(node === focus ? (node.parent ?? top) : node)}
        onPointerEnter={() => setPointed(node)}
        onFocus={() => setPointed(node)}
      >
        {share >= LEAST_LABELLED && (
          <>
            {node.data.label} <small>{bytes(node.data.size)}</small>
          </>
        )}
      </button>
    );
  };

  const levels = drawn.reduce((most, node) => Math.max(most, node.depth - focus.depth), 0) + 1;
  return (
    <div class="icicle">
      <div class="boxes" style={{ "--levels": levels }} onPointerLeave={() => setPointed(undefined)}>
        {drawn.map(box)}
      </div>
      <div class="caption">
        <Caption box={(pointed ?? focus).data} whole={size} />
      </div>
      {focus !== top && (
        <nav class="trail" aria-label="Zoom">
          {focus
            .ancestors()
            .reverse()
            .map((node) => (
              <Fragment key={node.data.id}>
                {node !== top && <span class="dim"> › </span>}
                <button type="button" class="text-button" onClick={() => zoom(node)}>
                  {node.data.label}
                </button>
              </Fragment>
            ))}
        </nav>
      )}
    </div>
  );
}

function Caption({ box: { largest, objects, className, field, size }, whole }: { box: Box; whole: number }) {
  if (!largest) return <span class="dim">Each box keeps those below it alive. Click one to zoom in.</span>;
  return (
    <>
      <strong>{bytes(size)}</strong> <span class="dim">{percent(size, whole)} · </span>
      {objects > 1 && (
        <>
          {plural(objects, "instance")} of <ClassLink name={className ?? ""} isInline />, the largest{" "}
        </>
      )}
      {objects === 1 && field && <span class="via">{visible(field)} </span>}
      <ObjectLink link={largest} showsIdentity />
    </>
  );
}
