// Puts text into an editor without pressing a key, since Enter would send it.
/* exported clearEditor, enterText */

/** One paste of 10,000 characters or more can be turned into an attachment. */
const PASTE_UNITS = 4000;

/** The browser inserts text line by line, and would freeze the tab on more than this. */
const MOST_INSERTED_LINES = 1000;

/**
 * @param {HTMLElement} editor
 * @returns {editor is HTMLTextAreaElement | HTMLInputElement}
 */
function isField(editor) {
  return editor instanceof HTMLTextAreaElement || editor instanceof HTMLInputElement;
}

/**
 * @param {HTMLElement} editor
 * @returns {any}
 */
function quillOf(editor) {
  return Reflect.get(editor, '__quill') ?? Reflect.get(editor.parentElement ?? editor, '__quill');
}

/**
 * @param {HTMLElement} editor
 * @param {boolean} atEnd Otherwise everything is selected.
 */
function select(editor, atEnd) {
  editor.focus({ preventScroll: true });
  if (isField(editor)) {
    editor.setSelectionRange(atEnd ? editor.value.length : 0, editor.value.length);
    return;
  }
  getSelection()?.selectAllChildren((atEnd && editor.lastElementChild) || editor);
  if (atEnd) getSelection()?.collapseToEnd();
  // Editors keep a selection of their own, and would learn of this one only after the current task.
  document.dispatchEvent(new Event('selectionchange'));
}

/** @param {HTMLElement} editor */
function clearEditor(editor) {
  const [quill, tiptap] = [quillOf(editor), Reflect.get(editor, 'editor')];
  const isEmpty = isField(editor) ? !editor.value : !editor.textContent && editor.children.length < 2;
  if (isEmpty) return;
  if (quill?.setText) {
    quill.setText('', 'user');
  } else if (tiptap?.commands?.clearContent) {
    tiptap.commands.clearContent(true);
  } else {
    select(editor, false);
    document.execCommand('delete');
  }
}

/**
 * Splits a text where a paste keeps it intact: not inside a surrogate pair, and not after a newline.
 * @param {string} text
 * @returns {Generator<string>}
 */
function* pastePieces(text) {
  for (let from = 0; from < text.length; ) {
    let to = Math.min(from + PASTE_UNITS, text.length);
    while (to < text.length && to > from + 1 && /[\n\ud800-\udbff]/.test(text[to - 1])) to--;
    yield text.slice(from, to);
    from = to;
  }
}

/**
 * Each way says whether the editor took the text at all.
 * @type {Record<string, (editor: HTMLElement, text: string) => boolean>}
 */
const WAYS = {
  paste(editor, text) {
    if (isField(editor)) return false;
    select(editor, true);
    for (const piece of pastePieces(text)) {
      const html = piece.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('\n', '<br>');
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', piece);
      // The slice attribute keeps Tiptap from reading the text as Markdown.
      clipboardData.setData('text/html', `<p data-pm-slice="1 1 []" style="white-space:pre-wrap">${html}</p>`);
      const ignored = editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      if (ignored) return false;
    }
    return true;
  },
  quill(editor, text) {
    const quill = quillOf(editor);
    quill?.setText(text, 'user');
    return Boolean(quill);
  },
  tiptap(editor, text) {
    const tiptap = Reflect.get(editor, 'editor');
    if (!tiptap?.commands?.insertContent) return false;
    const lines = text.split('\n').map((line) => (line ? [{ type: 'text', text: line }] : []));
    tiptap.commands.insertContent(lines.flatMap((line, at) => (at > 0 ? [{ type: 'hardBreak' }, ...line] : line)));
    return true;
  },
  nodes(editor, text) {
    if (isField(editor)) return false;
    const lines = document.createDocumentFragment();
    for (const line of text.split('\n')) {
      lines.appendChild(document.createElement('p')).append(line || document.createElement('br'));
    }
    editor.replaceChildren(lines);
    editor.dispatchEvent(new InputEvent('input', { bubbles: true, inputType: 'insertText' }));
    return true;
  },
  'insert-text'(editor, text) {
    if (isField(editor)) {
      // The prototype's setter, because React replaces the element's own to tell its writes from a person's.
      Reflect.set(Object.getPrototypeOf(editor), 'value', text, editor);
      editor.dispatchEvent(new InputEvent('input', { bubbles: true, inputType: 'insertText' }));
      return true;
    }
    select(editor, true);
    return text.split('\n').length <= MOST_INSERTED_LINES && document.execCommand('insertText', false, text);
  },
};

/**
 * @param {HTMLElement} editor
 * @param {string} text
 * @param {string} way
 * @returns {boolean}
 */
function enterText(editor, text, way) {
  return WAYS[way](editor, text);
}
