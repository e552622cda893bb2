// Follows a click into a frame. The driver adds this to the calls that need it.
/* exported freePoint, pointOutside, expectPress, wasPressed */

/** @typedef {{x: number, y: number}} Point */

const PRESSED = Symbol.for('lastword.pressed');

/**
 * Brings an element into view, and returns its centre unless something covers that.
 * @param {HTMLElement} target
 * @returns {Point | null}
 */
function freePoint(target) {
  target.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  const box = target.getBoundingClientRect();
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  return target.contains(document.elementFromPoint(x, y)) ? { x, y } : null;
}

/**
 * Where a point of a frame lies in this document, unless something covers it.
 * @param {HTMLElement} frame
 * @param {Point} inside
 * @returns {Point | null}
 */
function pointOutside(frame, inside) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth;
  const x = box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + inside.x) * scale;
  const y = box.top + (frame.clientTop + parseFloat(style.paddingTop) + inside.y) * scale;
  return document.elementFromPoint(x, y) === frame ? { x, y } : null;
}

/** @param {HTMLElement} target */
function expectPress(target) {
  Reflect.set(window, PRESSED, false);
  /** @param {Event} event */
  const note = (event) => Reflect.set(window, PRESSED, event.composedPath().includes(target));
  addEventListener('pointerdown', note, { capture: true, once: true });
}

/** @returns {boolean} */
function wasPressed() {
  return Reflect.get(window, PRESSED) === true;
}
