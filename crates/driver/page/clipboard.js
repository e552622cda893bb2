// Takes what a Copy button gives to the clipboard, and keeps it from getting there.
/* exported copyThrough */

const COPY_LIMIT_MS = 5000;

/** A page may write more than once for one click, so the clipboard stays shielded this much longer. */
const COPY_GRACE_MS = 250;

/**
 * @param {HTMLElement} button
 * @returns {Promise<string | null>}
 */
async function copyThrough(button) {
  /** @type {string | null} */
  let copied = null;
  /** @type {(value?: unknown) => void} */
  let done = () => {};
  /** @param {string} text */
  const take = (text) => {
    copied = text.toWellFormed();
    setTimeout(done, COPY_GRACE_MS);
  };
  /** @param {ClipboardItem[]} items */
  const write = async (items) => {
    const item = items.find((each) => each.types.includes('text/plain'));
    if (item) take(await (await item.getType('text/plain')).text());
  };
  /**
   * @param {string} command
   * @param {any[]} rest
   */
  const execCommand = (command, ...rest) => {
    if (command.toLowerCase() !== 'copy') return Document.prototype.execCommand.call(document, command, ...rest);
    const clipboardData = new DataTransfer();
    const field = document.activeElement ?? document.body;
    field.dispatchEvent(new ClipboardEvent('copy', { clipboardData, bubbles: true, cancelable: true }));
    take(clipboardData.getData('text/plain') || (field instanceof HTMLTextAreaElement ? field.value : String(getSelection())));
    return true;
  };
  /** @type {[object, string, unknown][]} */
  const shields = [
    [navigator.clipboard ?? {}, 'writeText', async (/** @type {unknown} */ text) => take(String(text))],
    [navigator.clipboard ?? {}, 'write', write],
    [document, 'execCommand', execCommand],
  ];
  const originals = shields.map(([owner, name]) => Object.getOwnPropertyDescriptor(owner, name));
  for (const [owner, name, value] of shields) Object.defineProperty(owner, name, { value, configurable: true, writable: true });
  try {
    await new Promise((resolve) => {
      done = resolve;
      setTimeout(resolve, COPY_LIMIT_MS);
      // No pointer input: action bars take it only while they are hovered.
      button.click();
    });
    return copied;
  } finally {
    shields.forEach(([owner, name], at) => {
      const original = originals[at];
      if (original) Object.defineProperty(owner, name, original);
      else Reflect.deleteProperty(owner, name);
    });
  }
}
