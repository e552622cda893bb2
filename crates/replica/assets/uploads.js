// The files in the composer. A prompt carries only those that have finished uploading.

/**
 * @typedef {object} Chip
 * @property {string} name
 * @property {'waiting' | 'uploading' | 'done' | 'failed'} state While `waiting`, it looks as it will when done.
 * @property {number} [number] The server's number for it.
 */

const LATE_MS = 1200;
const UPLOAD_MS = 300;

/** @param {number} ms */
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

export class Uploads {
  /** @type {Chip[]} */
  chips = [];
  #page;
  #changed;

  /**
   * @param {Record<string, any>} page
   * @param {() => void} changed
   */
  constructor(page, changed) {
    this.#page = page;
    this.#changed = changed;
  }

  /** @param {File} file */
  async add(file) {
    const chip = { name: file.name };
    const become = (state) => {
      chip.state = state;
      this.#changed();
    };
    this.chips.push(chip);
    if (this.#page.upload === 'LateProgress') {
      become('waiting');
      await pause(LATE_MS);
    }
    become('uploading');
    await pause(UPLOAD_MS);
    if (this.#page.upload?.Rejects === file.name) return become('failed');
    const reply = await fetch(`/replica/uploads?name=${encodeURIComponent(file.name)}`, { method: 'POST', body: file });
    chip.number = await reply.json();
    become('done');
  }

  /** @param {...Chip['state']} states */
  in(...states) {
    return this.chips.filter((chip) => states.includes(chip.state));
  }

  /** Empties the composer of files, and returns those that can go. */
  take() {
    const done = this.in('done');
    this.chips = [];
    return done;
  }
}
