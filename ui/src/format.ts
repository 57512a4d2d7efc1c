// Numbers, names and text, for people to read.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const GROUPED = new Intl.NumberFormat("en-US");

export function count(number: number): string {
  return GROUPED.format(number);
}

export function plural(number: number, noun: string, nouns = `${noun}s`): string {
  return `${count(number)} ${number === 1 ? noun : nouns}`;
}

export function bytes(number: number): string {
  const power = UNITS.findIndex((_, at) => Math.abs(number) < 1023.95 * 1024 ** at);
  return power <= 0 ? `${count(number)} B` : `${(number / 1024 ** power).toFixed(1)} ${UNITS[power]}`;
}

export function percent(part: number, whole: number): string {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** Spells out control characters, and those that would reorder the text around them. */
export function visible(text: string): string {
  const spell = (found: string) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spell);
}

/** Like `visible`, where there is room for lines. */
export function visibleLines(text: string): string {
  return text.replace(/[^\n\t]+/g, visible);
}

/** The package with its last dot, and the rest. The name of a hidden class, such as a lambda's, ends in a number. */
export function splitClass(name: string): [prefix: string, simple: string] {
  const end = name.replace(/[./](0x[0-9a-f]+|\d+)(\[\])*$/, "").lastIndexOf(".") + 1;
  return [name.slice(0, end), name.slice(end)];
}

export function simpleName(name: string): string {
  return visible(splitClass(name)[1]);
}

export function isJdk(name: string): boolean {
  return /^(java|javax|jdk|sun|com\.sun)\.|^[a-z]+\[/.test(name);
}

/** `retained_size` becomes `Retained size`. */
export function heading(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
}

export function hexDump(hex: string): string {
  const line = (digits: string, at: number) => {
    const pairs = digits.match(/../g) ?? [];
    const text = pairs.map((pair) => String.fromCharCode(Number.parseInt(pair, 16)).replace(/[^ -~]/, "·"));
    return `${(at * 16).toString(16).padStart(4, "0")}  ${pairs.join(" ").padEnd(47)}  ${text.join("")}`;
  };
  return (hex.match(/.{1,32}/g) ?? []).map(line).join("\n");
}
