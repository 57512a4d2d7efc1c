// The console's editor. It is a bundle of its own, and shares no code with the page.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Diagnostic, Position } from "../server/api";
import { completions, KEYWORDS, type Vocabulary } from "./completion";

export interface Editor {
  /** The selection, or else all of the text. */
  statement(): { text: string; from: number };
  /** `from` is where the statement that failed starts. */
  mark(error: Diagnostic | undefined, from: number): void;
  focus(): void;
  destroy(): void;
}

export interface Options extends Vocabulary {
  text: string;
  onChange(text: string): void;
  onRun(): void;
}

const DIALECT = SQLDialect.define({
  keywords: KEYWORDS.join(" "),
  types: "bigint double varchar boolean",
  slashComments: true,
});

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName], color: "var(--keyword)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--constant)" },
  { tag: tags.comment, color: "var(--dim)" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--dim)", border: "none", paddingLeft: "8px" },
  ".cm-line": { padding: "0 12px" },
  ".cm-placeholder": { color: "var(--dim)" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line)",
    borderRadius: "6px",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxHeight: "16em" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 10px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: "var(--selected)",
    color: "var(--text)",
  },
  ".cm-completionDetail": { color: "var(--dim)", fontStyle: "normal" },
  ".cm-completionMatchedText": { textDecoration: "none", color: "var(--link)", fontWeight: "600" },
  ".cm-tooltip.cm-completionInfo": { padding: "6px 10px", whiteSpace: "normal" },
  // The usual underline is an image from a data address, which the page's policy forbids.
  ".cm-lintRange.cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--bad-back)",
    textDecoration: "underline wavy var(--bad)",
    textUnderlineOffset: "3px",
  },
});

/** Left to itself, Chromium would carry the selection's colour over in an inline style, which the policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export function createEditor(host: HTMLElement, options: Options): Editor {
  const run = () => {
    options.onRun();
    return true;
  };
  // In a shadow root the editor adopts its styles, and needs no inline style that the policy would have to allow.
  const root = host.attachShadow({ mode: "open" });
  const view = new EditorView({
    root,
    parent: root,
    doc: options.text,
    selection: { anchor: options.text.replaceAll("\r\n", "\n").length },
    extensions: [
      keymap.of([{ key: "Mod-Enter", run }, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
      DIALECT.language,
      syntaxHighlighting(COLOURS),
      THEME,
      lineNumbers(),
      history(),
      bracketMatching(),
      closeBrackets(),
      highlightSpecialChars(),
      placeholder("select * from classes order by total_shallow_size desc"),
      autocompletion({ override: [completions(options)], icons: false }),
      EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
      EditorView.contentAttributes.of({ "aria-label": "Query", tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && options.onChange(update.state.doc.toString())),
    ],
  });

  /** The engine counts lines and code points, from 1. */
  function offset(from: number, { line, column }: Position): number {
    const lines = view.state.sliceDoc(from).split("\n");
    const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
    return Math.min(view.state.doc.length, from + before.join("\n").length);
  }

  return {
    statement() {
      const { from, to, empty } = view.state.selection.main;
      return empty ? { text: view.state.doc.toString(), from: 0 } : { text: view.state.sliceDoc(from, to), from };
    },
    mark(error, start) {
      if (!error?.span) return view.dispatch(setDiagnostics(view.state, []));
      const [first, end] = [offset(start, error.span.start), offset(start, error.span.end)];
      const to = end > first ? end : (view.state.wordAt(first)?.to ?? first + 1);
      const [last, message] = [Math.min(Math.max(to, first + 1), view.state.doc.length), error.message];
      const from = Math.max(0, Math.min(first, last - 1));
      view.dispatch(setDiagnostics(view.state, [{ from, to: last, severity: "error", message }]), {
        effects: EditorView.scrollIntoView(from),
      });
    },
    focus: () => view.focus(),
    destroy: () => view.destroy(),
  };
}
