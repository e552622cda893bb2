// The turns that a page knows of, and the few of them that it keeps mounted.

/** @typedef {import('./types.js').Turn} Turn */

const MOUNTED_AT_FIRST = 7;
const OLDER_AT_A_TIME = 5;

/**
 * A finished turn that never passed through the server.
 * @param {string} site
 * @param {number} n
 * @returns {Turn}
 */
export function earlierTurn(site, n) {
  const id = (kind) => {
    const serial = String(n).padStart(12, '0');
    return site === 'gemini' ? `e00${kind}${serial}` : `0000000${kind}-0000-4000-a000-${serial}`;
  };
  const markdown = `Earlier answer ${n}.`;
  return {
    ids: { prompt: id(1), reply: id(2) },
    prompt: `Earlier question ${n}`,
    setup: { tools: [], files: [] },
    accepted: true,
    signs: { bar: true, complete: true },
    parts: [{ id: id(3), markdown }],
    ending: { kind: 'Finished' },
    html: { comments: [], parts: [`<p>${markdown}</p>`] },
  };
}

/**
 * What a sidebar lists: the chats that the server knows, above some that never passed through it.
 * @param {import('./types.js').Scene} scene
 * @param {[path: string, title: string][]} older
 * @returns {[path: string, title: string][]}
 */
export const listed = ({ chats, config }, older) =>
  config.page.chatList === 'Absent' ? [] : [...chats.map((path) => [path, 'A recent chat']), ...older];

export class Thread {
  /** @type {Turn[]} */
  #earlier;
  /** @type {Turn[]} */
  #turns = [];
  #mounted = MOUNTED_AT_FIRST;

  /** @param {import('./types.js').Config} config */
  constructor({ site, reopened, page }) {
    this.#earlier = Array.from({ length: reopened ? page.earlierTurns : 0 }, (_, n) => earlierTurn(site, n + 1));
  }

  /** @returns {Turn | undefined} */
  get last() {
    return this.#turns.at(-1);
  }

  /**
   * Shows a prompt before the server has heard of it.
   * @param {string} prompt
   * @param {string} localId
   * @param {import('./types.js').Setup} setup
   */
  addLocal(prompt, localId, setup) {
    this.#turns.push({
      ids: { prompt: localId, reply: localId },
      localId,
      prompt,
      setup,
      accepted: false,
      // Only the server renders Markdown, and no site shows such a prompt as plain text first.
      unmounted: prompt.includes('```'),
      signs: { stop: true, busy: true },
      parts: [],
      html: { comments: [], parts: [] },
    });
  }

  /** Takes back a prompt that the server turned away. */
  dropLast() {
    return this.#turns.pop();
  }

  /** @param {[number, Turn][]} changes */
  apply(changes) {
    for (const [index, turn] of changes) this.#turns[index] = { ...turn, localId: this.#turns[index]?.localId };
  }

  mountOlder() {
    this.#mounted += OLDER_AT_A_TIME;
  }

  mounted() {
    const all = [...this.#earlier, ...this.#turns].map((turn, position) => ({ ...turn, position }));
    return all.slice(-this.#mounted).filter((turn) => !turn.unmounted);
  }
}
