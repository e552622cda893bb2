// The real ProseMirror, Tiptap and Quill, each behind the `Mount` of crates/replica/assets/editors.js.
// What is sent is read from the editor's own model, never from its DOM.

import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView } from 'prosemirror-view';
import Quill from 'quill';

/** @typedef {import('../../crates/replica/assets/editors.js').Mount} Mount */

/** @param {EditorView} view */
function overView(view) {
  const read = () => view.state.doc.textBetween(0, view.state.doc.content.size, '\n', '\n');
  const write = (text) => {
    const { state } = view;
    const paragraph = (line) => state.schema.node('paragraph', null, line ? [state.schema.text(line)] : []);
    view.dispatch(state.tr.replaceWith(0, state.doc.content.size, text.split('\n').map(paragraph)));
  };
  return { read, write };
}

/** @type {Mount} */
export function prosemirror(host, changed) {
  const view = new EditorView(
    { mount: host },
    {
      state: EditorState.create({ schema, plugins: [keymap(baseKeymap)] }),
      dispatchTransaction(transaction) {
        this.updateState(this.state.apply(transaction));
        if (transaction.docChanged) changed();
      },
    },
  );
  return overView(view);
}

/** @type {Mount} */
export function tiptap(host, changed) {
  const editor = new Editor({ element: { mount: host }, extensions: [StarterKit], onUpdate: changed });
  return overView(editor.view);
}

/** @type {Mount} */
export function quill(host, changed) {
  const [standIn, clipboard] = host.children;
  host.replaceChildren();
  const editor = new Quill(host, { formats: [] });
  for (const name of ['role', 'aria-multiline', 'aria-label']) editor.root.setAttribute(name, standIn.getAttribute(name));
  // Gemini's Quill has both of these, which version 2 dropped.
  host.append(clipboard);
  host.__quill = editor;
  editor.on('text-change', changed);
  return { read: () => editor.getText().slice(0, -1), write: (text) => editor.setText(text) };
}
