// Catches the file input behind a control that would open the system's file chooser.
/* exported catchChooser, caughtChooser */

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
