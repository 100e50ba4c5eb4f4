// The code editor, on CodeMirror. It indents for the learner, but has no completion or pop-ups.

import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { watchDeletions } from "./deletions.ts";
import { type Child, el } from "./dom.ts";

export type HighlightKind = "mistake" | "step";

/** What the editor asks of, and tells, the owner of the files. */
export interface EditListener {
  /** Whether the file may grow to this text. */
  mayGrow(name: string, text: string): boolean;
  /** Much of the file's `text` is being deleted. `onEdit` follows. */
  onLargeDeletion(name: string, text: string): void;
  onEdit(name: string, text: string): void;
}

const setHighlight = StateEffect.define<DecorationSet>();
const highlights = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, change) =>
    change.effects.find((one) => one.is(setHighlight))?.value ?? old.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});
// Ctrl+Enter is left out, because it runs the program.
const usualKeys = defaultKeymap.filter((binding) => binding.key !== "Mod-Enter");

export class Editor {
  private readonly view: EditorView;
  private readonly nonce = document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? "";
  /** Each file keeps its cursor and its undo history while another is shown. */
  private readonly states = new Map<string, EditorState>();
  private shown = "";

  constructor(parent: HTMLElement, private readonly listener: EditListener) {
    this.view = new EditorView({ parent, state: this.newState("", "", true) });
  }

  /** Drops every file's cursor and undo history, for when another lesson opens. */
  forget(): void {
    this.states.clear();
    this.shown = "";
  }

  show(name: string, text: string, isReadOnly: boolean): void {
    if (this.shown) this.states.set(this.shown, this.view.state);
    const known = this.states.get(name);
    const isCurrent = known && known.doc.toString() === text && known.readOnly === isReadOnly;
    this.shown = name;
    if (known !== this.view.state || !isCurrent) {
      this.view.setState(isCurrent ? known : this.newState(name, text, isReadOnly));
    }
  }

  /** Highlights one line and scrolls to it. With null, it clears the highlight. */
  highlight(line: number | null, kind: HighlightKind = "mistake"): void {
    for (const [name, state] of this.states) {
      this.states.set(name, state.update({ effects: setHighlight.of(Decoration.none) }).state);
    }
    const { doc } = this.view.state;
    if (!line || line > doc.lines) return this.view.dispatch({ effects: setHighlight.of(Decoration.none) });
    const { from } = doc.line(line);
    this.view.dispatch({
      effects: setHighlight.of(Decoration.set(Decoration.line({ class: `line-${kind}` }).range(from))),
    });
    // Only the editor scrolls: in a narrow window, the page must stay on the words that are being read.
    const { top, bottom } = this.view.lineBlockAt(from);
    const scroller = this.view.scrollDOM;
    if (top < scroller.scrollTop || bottom + 20 > scroller.scrollTop + scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 2;
    }
  }

  focus(line?: number): void {
    const { doc } = this.view.state;
    if (line && line <= doc.lines) {
      this.view.dispatch({ selection: { anchor: doc.line(line).to }, scrollIntoView: true });
    }
    this.view.focus();
  }

  private newState(name: string, doc: string, isReadOnly: boolean): EditorState {
    const label = { "aria-label": name, "aria-describedby": "keys", tabindex: "0" };
    const textBeforeDeletion = watchDeletions();
    return EditorState.create({
      doc,
      selection: { anchor: isReadOnly ? 0 : doc.replaceAll("\r\n", "\n").length },
      extensions: [
        EditorView.cspNonce.of(this.nonce),
        EditorView.contentAttributes.of(label),
        EditorState.readOnly.of(isReadOnly),
        name.endsWith(".py") ? [pythonLanguage, indentOnInput(), bracketMatching()] : EditorView.lineWrapping,
        syntaxHighlighting(classHighlighter),
        indentUnit.of("    "),
        lineNumbers(),
        highlightSpecialChars(),
        history(),
        keymap.of([...usualKeys, ...historyKeymap, { key: "Tab", run: indentMore, shift: indentLess }]),
        highlights,
        EditorState.transactionFilter.of((change) =>
          change.newDoc.length <= change.startState.doc.length ||
            this.listener.mayGrow(name, change.newDoc.toString())
            ? change
            : []
        ),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged) return;
          const before = textBeforeDeletion(update);
          if (before) this.listener.onLargeDeletion(name, before);
          this.listener.onEdit(name, update.state.doc.toString());
        }),
      ],
    });
  }
}

/** Python code as elements with syntax colouring, for use outside the editor. */
export function coloured(code: string): Child[] {
  const pieces: Child[] = [];
  highlightCode(
    code,
    pythonLanguage.parser.parse(code),
    classHighlighter,
    (text, style) => pieces.push(style ? el("span", { class: style }, text) : text),
    () => pieces.push("\n"),
  );
  return pieces;
}

/** One line of the learner's code, with its number. */
export function sourceLine(code: Record<string, string>, file: string, line: number): HTMLElement {
  const text = (code[file]?.split("\n")[line - 1] ?? "").slice(0, 500).trim();
  const place = Object.keys(code).length > 1 ? `${file}, line ${line}` : `line ${line}`;
  return el("pre", { class: "source" }, el("span", { class: "number" }, `${place} `), ...coloured(text));
}
