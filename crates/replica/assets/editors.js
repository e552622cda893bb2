// Small imitations of the sites' editors, with the habits that matter to a program that types into them.

import { parse } from './dom.js';

export const PILL = '[data-inline-selection-pill]';

/**
 * @typedef {object} Editor
 * @property {() => string} read The text that a send would carry.
 * @property {(text: string) => void} write Replaces the text.
 */

/**
 * @callback Mount
 * @param {HTMLElement} host The editable element, or for Quill its container.
 * @param {() => void} changed To be called after each change of the text.
 * @returns {Editor}
 */

/**
 * Blocks and `<br>` are line breaks, except for the `<br>` that only keeps a block's last line open.
 * @param {Node} node
 * @returns {string}
 */
function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches?.(PILL)) return '';
  if (node.nodeName === 'BR') return node.nextSibling ? '\n' : '';
  const isBlock = (child) => ['P', 'DIV'].includes(child.nodeName);
  return [...node.childNodes].map((child, i) => (i > 0 && isBlock(child) ? '\n' : '') + textOf(child)).join('');
}

/** @param {...(Node | string)} children */
function paragraph(...children) {
  const p = document.createElement('p');
  p.append(...children);
  return p;
}

const lineBreak = (className = '') => Object.assign(document.createElement('br'), className && { className });

/** @type {Mount} */
export function prosemirror(host, changed) {
  const read = () => textOf(host);
  const write = (text, pills = []) => {
    const p = paragraph(...pills);
    text.split('\n').forEach((line, i) => p.append(...(i > 0 ? [lineBreak()] : []), ...(line ? [line] : [])));
    if (text === '' || text.endsWith('\n')) p.append(lineBreak('ProseMirror-trailingBreak'));
    host.replaceChildren(p);
    if (document.activeElement === host) getSelection().collapse(p, p.childNodes.length);
    changed();
  };
  host.addEventListener('input', changed);
  host.addEventListener('paste', (event) => {
    event.preventDefault();
    const rich = event.clipboardData.getData('text/html');
    const blocks = rich ? parse(rich) : null;
    blocks?.querySelectorAll('p').forEach((p) => p.append(lineBreak()));
    // Like the real editor, this loses the blank lines of plain text.
    const pasted = blocks ? textOf(blocks) : event.clipboardData.getData('text/plain').replace(/(\r?\n)+/g, '\n');
    if (getSelection().isCollapsed) write(read() + pasted, host.querySelectorAll(PILL));
    else write(pasted);
  });
  write('');
  return { read, write };
}

export const tiptap = prosemirror;

/** @type {Mount} */
export function quill(host, changed) {
  const root = host.firstElementChild;
  const read = () => textOf(root);
  const noteChange = () => {
    root.classList.toggle('ql-blank', read() === '');
    changed();
  };
  const write = (text) => {
    const lines = document.createDocumentFragment();
    for (const line of text.replace(/\n$/, '').split(/\r?\n/)) lines.append(paragraph(line || lineBreak()));
    root.replaceChildren(lines);
    noteChange();
  };
  root.addEventListener('input', noteChange);
  host.__quill = {
    root,
    setText: write,
    getText: () => `${read()}\n`,
    getLength: () => read().length + 1,
    focus: () => root.focus(),
  };
  write('');
  return { read, write };
}

/** @type {Mount} */
export function textarea(host, changed) {
  host.addEventListener('input', changed);
  const write = (text) => {
    host.value = text;
    changed();
  };
  return { read: () => host.value, write };
}
