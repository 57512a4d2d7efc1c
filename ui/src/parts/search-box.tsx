// The search box: it takes a class's name, an address, or any text.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { splitClass, visible } from "../format";
import { go, href } from "../router";
import { useClassNames } from "../server/heap";
import { parseAddress } from "../sql";
import { Icon } from "./icons";
import { ClassName } from "./links";

const MAX_CLASSES = 8;

interface Option {
  kind: string;
  label: ComponentChildren;
  target: string;
}

function options(text: string, classes: ReadonlySet<string>): Option[] {
  if (text === "") return [];
  const [address, sought] = [parseAddress(text), text.toLowerCase()];
  const rank = (name: string) => {
    const ends = [name, splitClass(name)[1], name.slice(name.lastIndexOf("$") + 1)].map((end) => end.toLowerCase());
    return ends.includes(sought) ? 0 : ends.some((end) => end.startsWith(sought)) ? 1 : 2;
  };
  const found = [...classes]
    .filter((name) => name.toLowerCase().includes(sought))
    .map((name) => ({ name, rank: rank(name) }));
  const best = found.sort((one, other) => one.rank - other.rank).slice(0, MAX_CLASSES);
  const more = {
    kind: "Classes",
    label: `All ${found.length} that match`,
    target: href("classes", "", { filter: text }),
  };
  return [
    ...(address ? [{ kind: "Object", label: address, target: href("object", address) }] : []),
    ...best.map(({ name }) => ({ kind: "Class", label: <ClassName name={name} />, target: href("class", name) })),
    ...(found.length > best.length ? [more] : []),
    { kind: "Text", label: `Strings with “${visible(text)}”`, target: href("search", text) },
  ];
}

export function SearchBox() {
  const [text, setText] = useState("");
  const [isFocused, setFocused] = useState(false);
  const [at, setAt] = useState(0);
  const classes = useClassNames(isFocused);
  const shown = isFocused ? options(text.trim(), classes) : [];

  function choose(option: Option | undefined) {
    if (!option) return;
    setText("");
    document.getElementById("search")?.blur();
    go(option.target);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (step !== undefined && shown.length > 0) {
      event.preventDefault();
      setAt((at + step) % shown.length);
    }
    if (event.key === "Enter") choose(shown[at]);
    if (event.key === "Escape") document.getElementById("search")?.blur();
  }

  return (
    <search>
      <label class="field">
        <Icon name="search" />
        <input
          id="search"
          type="text"
          role="combobox"
          aria-label="Search for a class, an address or text"
          placeholder="Class, address or text"
          aria-expanded={shown.length > 0}
          aria-controls="found"
          aria-activedescendant={shown.length > 0 ? `found-${at}` : undefined}
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => {
            setText(event.currentTarget.value);
            setAt(0);
          }}
          onFocus={() => setFocused(true)}
          onBlur={() => setFocused(false)}
          onKeyDown={onKeyDown}
        />
        <kbd>/</kbd>
      </label>
      <div id="found" class="found" role="listbox" aria-label="Matches" hidden={shown.length === 0}>
        {shown.map((option, index) => (
          <div
            key={option.target}
            id={`found-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === at}
            onPointerMove={() => setAt(index)}
            // A click would come after the box has lost the focus, and this list with it.
            onMouseDown={() => choose(option)}
          >
            <span class="dim kind">{option.kind}</span>
            <span class="label">{option.label}</span>
          </div>
        ))}
      </div>
    </search>
  );
}
