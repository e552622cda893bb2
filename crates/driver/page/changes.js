// Counts what happens in the page, so that a look can wait for it instead of polling.
/* exported changes, noteChange, nextChange, watchChanges */

const changes = {
  /** Changes to the document. */
  dom: 0,
  /** Those, and everything else that is worth a look. */
  any: 0,
  /** @type {Set<() => void>} */
  waiting: new Set(),
};

/** @param {boolean} inDom */
function noteChange(inDom) {
  changes.any += 1;
  if (inDom) changes.dom += 1;
  for (const wake of [...changes.waiting]) wake();
}

/**
 * Resolves once `enough` holds, which is asked after each change, or after `ms`.
 * @param {() => boolean} enough
 * @param {number} ms
 * @returns {Promise<void>}
 */
function nextChange(enough, ms) {
  return new Promise((resolve) => {
    if (ms <= 0 || enough()) {
      resolve();
      return;
    }
    const finish = () => {
      clearTimeout(timer);
      changes.waiting.delete(wake);
      resolve();
    };
    const wake = () => {
      if (enough()) finish();
    };
    const timer = setTimeout(finish, ms);
    changes.waiting.add(wake);
  });
}

function watchChanges() {
  const everything = { subtree: true, childList: true, characterData: true, attributes: true };
  new MutationObserver(() => noteChange(true)).observe(document, everything);
  // Typed values, loaded images and finished transitions change what is shown, but no node.
  for (const type of ['input', 'load', 'transitionend', 'readystatechange']) {
    document.addEventListener(type, () => noteChange(true), true);
  }
  for (const type of ['online', 'offline', 'popstate']) addEventListener(type, () => noteChange(false));
  Reflect.get(window, 'navigation')?.addEventListener('currententrychange', () => noteChange(false));
}
