// Any cell of any result.

import { Fragment } from "preact";
import { visible, visibleLines } from "../format";
import { useClassNames } from "../server/heap";
import { type Cell, isLink, isLongInteger } from "../server/result";
import { LinkedText, ObjectLink } from "./links";

interface Props {
  cell: Cell;
  /** The text is a Java value, and so no name of a class. */
  isValue?: boolean;
  /** All of it, on as many lines as it takes. */
  isWhole?: boolean;
}

/** A row has no room for more. */
const ROW_CHARACTERS = 1000;
const ROW_ITEMS = 20;

export function Value({ cell, isValue, isWhole }: Props) {
  const classes = useClassNames(typeof cell === "string" && !isValue);
  if (cell === null) return <span class="null">null</span>;
  if (typeof cell === "string") {
    const text = isWhole ? visibleLines(cell) : visible(cell.slice(0, ROW_CHARACTERS));
    return <span>{isValue ? text : <LinkedText text={text} classes={classes} />}</span>;
  }
  if (typeof cell !== "object") return <>{String(cell)}</>;
  if (isLink(cell)) return <ObjectLink link={cell} showsIdentity />;
  if (isLongInteger(cell)) return <>{cell.$integer}</>;
  const isList = Array.isArray(cell);
  const members = Object.entries(cell);
  return (
    <span>
      {isList ? "[" : "{"}
      {members.slice(0, isWhole ? undefined : ROW_ITEMS).map(([name, member], index) => (
        <Fragment key={name}>
          {index > 0 && ", "}
          {!isList && <span class="dim">{visible(name)}: </span>}
          <Value cell={member} isValue={isValue} isWhole={isWhole} />
        </Fragment>
      ))}
      {!isWhole && members.length > ROW_ITEMS && ", …"}
      {isList ? "]" : "}"}
    </span>
  );
}
