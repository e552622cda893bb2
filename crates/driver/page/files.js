// Moves files in and out: it catches a file chooser before it opens, and fetches the files of an answer.
/* exported catchChooser, caughtChooser, fetchFile, fetchedPiece, folderInput, folderListing, takeListed */

/** @type {Promise<HTMLInputElement | null>} */
let chooser = Promise.resolve(null);

/** Keeps the next file chooser shut, for up to three seconds. */
function catchChooser() {
  const inputs = HTMLInputElement.prototype;
  const showPicker = inputs.showPicker;
  const listening = new AbortController();
  chooser = new Promise((resolve) => {
    /**
     * @param {EventTarget | null} target
     * @returns {boolean}
     */
    const caught = (target) => {
      const isChooser = target instanceof HTMLInputElement && target.type === 'file';
      if (isChooser) resolve(target);
      return isChooser;
    };
    // An input that is not in the document sends no event to the window.
    inputs.click = function click() {
      if (!caught(this)) HTMLElement.prototype.click.call(this);
    };
    inputs.showPicker = function shown() {
      if (!caught(this)) showPicker.call(this);
    };
    addEventListener('click', (event) => caught(event.target) && event.preventDefault(), { capture: true, signal: listening.signal });
    setTimeout(resolve, 3000, null);
  });
  chooser.then(() => {
    Reflect.deleteProperty(inputs, 'click');
    inputs.showPicker = showPicker;
    listening.abort();
  });
}

/** @returns {Promise<HTMLInputElement | null>} */
function caughtChooser() {
  return chooser;
}

/** @type {Blob | undefined} */
let fetched;

/**
 * Fetches an address with the page's own session, and keeps the result for `fetchedPiece`.
 * @param {string} url
 * @returns {Promise<{size: number} | {failure: string}>}
 */
async function fetchFile(url) {
  let failure = 'the request failed';
  // A host that allows every origin refuses requests that carry cookies.
  for (const credentials of /** @type {const} */ (['include', 'same-origin'])) {
    try {
      const response = await fetch(url, { credentials, signal: AbortSignal.timeout(9000) });
      if (!response.ok) return { failure: `HTTP ${response.status}` };
      fetched = await response.blob();
      return { size: fetched.size };
    } catch (error) {
      failure = String(error);
    }
  }
  return { failure };
}

/** @type {Promise<File[] | null>} */
let listing = Promise.resolve(null);

/**
 * An input outside the document, to which the driver gives a remote browser's download folder.
 * @returns {HTMLInputElement}
 */
function folderInput() {
  const input = Object.assign(document.createElement('input'), { type: 'file', webkitdirectory: true });
  listing = new Promise((resolve) => {
    input.onchange = () => resolve([...(input.files ?? [])]);
    setTimeout(resolve, 3000, null);
  });
  return input;
}

/** @returns {Promise<{name: string, size: number}[] | undefined>} */
async function folderListing() {
  return (await listing)?.map(({ name, size }) => ({ name, size }));
}

/**
 * Keeps one file of the listing for `fetchedPiece`.
 * @param {string} name
 */
async function takeListed(name) {
  fetched = (await listing)?.find((file) => file.name === name);
  if (!fetched) throw new Error('the download is no longer in its folder');
}

/**
 * @param {number} from
 * @param {number} to
 * @returns {Promise<string>} Those bytes, in base 64.
 */
function fetchedPiece(from, to) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(fetched?.slice(from, to) ?? new Blob());
  });
}
