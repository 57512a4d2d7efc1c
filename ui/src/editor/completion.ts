// Completes keywords, tables, classes, functions, and the columns of the tables that a statement names.

import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import type { Catalog } from "../server/session";

export interface Vocabulary {
  catalog: Catalog;
  isOql(): boolean;
  classes(): ReadonlySet<string>;
  /** The names of a class's fields, inherited ones too. */
  fields(className: string): Promise<string[]>;
}

export const KEYWORDS =
  `all and as asc between by case cast create cross desc describe distinct else end except exists explain
false filter from full group having ilike in inner instanceof intersect is join left like limit not null nulls offset on or order
over partition recursive retained right select show then true union unnest using view when where with`.split(/\s+/);

const STANDARD_FUNCTIONS = "count sum min max avg coalesce array_agg arg_max length lower upper substr round".split(
  " ",
);
const SOURCES = /\b(?:from|join)\s+(?:objects\s+(?=\w+\.)|instanceof[\s.]+)?(?:"([^"]+)"|([\w$.]+))/gi;
const NAME = /^[\w$.]*$/;

function classNamed(written: string, classes: ReadonlySet<string>): string | undefined {
  if (classes.has(written)) return written;
  const end = `.${written.replaceAll("$", ".")}`;
  return [...classes].find((name) => `.${name.replaceAll("$", ".")}`.endsWith(end));
}

export function completions({ catalog, isOql, classes, fields }: Vocabulary): CompletionSource {
  const tables = catalog.tables.map(({ name, description }) => ({
    label: name,
    detail: "table",
    info: description,
    boost: 50,
  }));
  const general: Completion[] = [
    ...KEYWORDS.map((label) => ({ label, boost: -10 })),
    ...STANDARD_FUNCTIONS.map((label) => ({ label, detail: "(…)" })),
    ...catalog.functions.map(({ call, description }) => {
      const open = call.indexOf("(");
      return { label: call.slice(0, open), detail: call.slice(open), info: description };
    }),
  ];

  async function columns(written: string): Promise<Completion[]> {
    const table = catalog.tables.find(({ name }) => name === written.toLowerCase());
    if (table)
      return table.columns.map(({ name, type, description }) => ({
        label: name,
        detail: type,
        info: description,
        boost: 20,
      }));
    const name = classNamed(written, classes());
    const own = name === undefined ? [] : await fields(name).catch(() => []);
    return own.map((label) => ({ label, detail: "field", boost: 20 }));
  }

  return async (context) => {
    const source = context.matchBefore(/\b(from|join|instanceof)[\s.]+"?[\w$.]*/i);
    if (source) {
      const written = /"?[\w$.]*$/.exec(source.text.replace(/^\w+[\s.]+(instanceof\.)?/i, " "))?.[0] ?? "";
      const isQuoted = written.startsWith('"');
      const quoted = (name: string) => (isQuoted || isOql() ? name : `"${name.replaceAll('"', '""')}"`);
      const names = [...classes()].filter((name) => isOql() || !name.endsWith("]"));
      const options = names.map((name) => ({ label: name, detail: "class", apply: quoted(name) }));
      const from = context.pos - written.length + Number(isQuoted);
      return { from, options: isOql() ? options : [...tables, ...options], validFor: NAME };
    }
    const word = context.matchBefore(/[\w$]*/);
    const isMember = context.matchBefore(/[a-z_$][\w$]*\.[\w$]*/i) !== null;
    const line = context.state.doc.lineAt(context.pos);
    const isInText = /--|^[^']*('[^']*'[^']*)*'[^']*$/.test(line.text.slice(0, context.pos - line.from));
    if (!word || isInText || /^\d/.test(word.text) || (word.text === "" && !isMember && !context.explicit)) return null;
    const named = [...context.state.doc.toString().matchAll(SOURCES)].map((match) => match[1] ?? match[2] ?? "");
    const own = (await Promise.all([...new Set(named)].map(columns))).flat();
    return { from: word.from, options: isMember ? own : [...own, ...general], validFor: /^[\w$]*$/ };
  };
}
