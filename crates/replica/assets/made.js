// The images and files that a turn has made, and the ways in which a page fetches them.

/** @param {import('./types.js').Turn} turn */
export const images = ({ made = [] }) => made.filter(({ name }) => !name);

/** @param {import('./types.js').Turn} turn */
export const files = ({ made = [] }) => made.filter(({ name }) => name);

/** @param {string} id */
export const downloadUrl = (id) => `/backend-api/files/${id}/download`;

/** @param {string} id */
export function download(id) {
  Object.assign(document.createElement('a'), { href: downloadUrl(id), download: '' }).click();
}

/** The `blob:` URLs of images, which only this page can read. */
export class Blobs {
  /** @type {Map<string, ?string>} */
  #urls = new Map();
  #arrived;

  /** @param {() => void} arrived */
  constructor(arrived) {
    this.#arrived = arrived;
  }

  /**
   * @param {string} source
   * @returns {?string} Null until the bytes have come.
   */
  of(source) {
    if (!this.#urls.has(source)) this.#fetch(source);
    return this.#urls.get(source);
  }

  /** @param {string} source */
  async #fetch(source) {
    this.#urls.set(source, null);
    this.#urls.set(source, URL.createObjectURL(await (await fetch(source)).blob()));
    this.#arrived();
  }
}
