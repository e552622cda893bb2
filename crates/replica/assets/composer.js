// What a site adds around its editor: Enter to send, limits on size and pasting, and a Send that lags the input.

import { parse, trusted } from './dom.js';
import { PILL, textarea } from './editors.js';

const SEND_LAG_MS = 60;

export class Composer {
  /** @type {?import('./editors.js').Editor} */
  #editor = null;
  /** @type {?HTMLElement} */
  #host = null;
  #lag = 0;
  #options;
  hasText = false;
  waking = false;
  pastedFile = false;

  /**
   * @param {object} options
   * @param {import('./types.js').Layout} options.layout
   * @param {import('./editors.js').Mount} options.mount
   * @param {Record<string, any>} options.page
   * @param {() => void} options.changed
   * @param {() => void} options.submit
   */
  constructor(options) {
    this.#options = options;
    const onEditor = (type, handle) => {
      addEventListener(type, (event) => this.#host?.contains(event.target) && handle(event), { capture: true });
    };
    onEditor('keydown', (event) => this.#keydown(event));
    onEditor('paste', (event) => this.#paste(event));
  }

  /** Mounts the editor if the last paint has made a new place for it. */
  attach() {
    const host = document.querySelector('[data-replica="editor"]');
    if (!host || host === this.#host) return;
    this.#host = host;
    this.#editor = null;
    const mount = host instanceof HTMLTextAreaElement ? textarea : this.#options.mount;
    this.#editor = trusted(() => mount(host, () => queueMicrotask(() => this.#changed())));
    if (this.#options.page.draft) this.write(this.#options.page.draft);
  }

  read() {
    return this.#editor?.read() ?? '';
  }

  /** @param {string} text */
  write(text) {
    this.#editor?.write(text);
  }

  /**
   * Puts a tool in the editor, where replacing the text removes it. Says whether this layout does that.
   * @param {string} tool
   */
  addPill(tool) {
    const pill = this.#options.layout.pill?.(tool);
    if (!pill) return false;
    this.#host.querySelector(PILL)?.remove();
    (this.#host.querySelector('p') ?? this.#host).prepend(parse(pill.text));
    return true;
  }

  /** @returns {string | undefined} */
  get pill() {
    return this.#host?.querySelector(PILL)?.dataset.replicaTool;
  }

  #changed() {
    const { layout, page, changed } = this.#options;
    const text = this.read();
    const limit = page.composerFault?.KeepsOnly ?? layout.keepsOnly ?? Infinity;
    if (text.length > limit) return this.write(text.slice(0, limit));
    this.hasText = text.trim() !== '';
    this.waking = this.hasText;
    clearTimeout(this.#lag);
    this.#lag = setTimeout(() => {
      this.waking = false;
      changed();
    }, SEND_LAG_MS);
    changed();
  }

  /** @param {KeyboardEvent} event */
  #keydown(event) {
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.#options.submit();
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const fate = this.#options.layout.onPaste?.(event.clipboardData.getData('text/plain')) ?? 'insert';
    if (fate === 'insert' || (fate === 'ignore' && event.isTrusted)) return;
    event.preventDefault();
    event.stopPropagation();
    this.pastedFile ||= fate === 'file';
    this.#options.changed();
  }
}
