// Makes sure that a click meant for one element reaches that element or nothing,
// and remembers whether it did. The same goes for the Enter or the message that sends a prompt.
/* exported aim, aimEnter, postOnce, settleClick, isHalfClick, isOurClick, guardClicks */

/** @typedef {{target: HTMLElement, x: number, y: number, landed: boolean, released: boolean, settled: boolean}} Aim */

/** @type {Map<string, Aim>} */
const aims = new Map();

/** @type {Aim | undefined} */
let currentAim;

/** @type {Aim | undefined} */
let awaitedEnter;

/**
 * Returns the point to click, or null if the element is covered or has no size.
 * @param {HTMLElement} target
 * @param {string} token
 * @returns {{x: number, y: number} | null}
 */
function aim(target, token) {
  if (aims.get(token)?.landed) return null;
  for (const scroll of [false, true]) {
    if (scroll) target.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const box = target.getBoundingClientRect();
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    if (target.contains(document.elementFromPoint(x, y))) {
      currentAim = { target, x, y, landed: false, released: false, settled: false };
      aims.set(token, currentAim);
      return { x, y };
    }
  }
  return null;
}

/**
 * Expects an Enter in the editor. Says whether it may be pressed.
 * @param {HTMLElement} target
 * @param {string} token
 * @returns {boolean}
 */
function aimEnter(target, token) {
  if (aims.get(token)?.landed) return false;
  awaitedEnter = { target, x: NaN, y: NaN, landed: false, released: false, settled: false };
  aims.set(token, awaitedEnter);
  return true;
}

/** @param {KeyboardEvent} event */
function guardEnter(event) {
  const ours = awaitedEnter;
  if (!ours || !event.isTrusted || event.key !== 'Enter') return;
  // Any later one is a person's.
  awaitedEnter = undefined;
  if (!ours.settled && event.target instanceof Node && ours.target.contains(event.target)) {
    ours.landed = ours.released = true;
  } else {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * @param {object} message
 * @param {string} token
 * @returns {boolean}
 */
function postOnce(message, token) {
  if (aims.has(token)) return false;
  aims.set(token, { target: document.body, x: NaN, y: NaN, landed: true, released: true, settled: true });
  postMessage(message, location.origin);
  return true;
}

/**
 * Whether the click landed. If it has not, one that is still on its way is turned back.
 * @param {string} token
 * @returns {boolean}
 */
function settleClick(token) {
  const known = aims.get(token);
  if (known) known.settled = true;
  return known?.landed ?? false;
}

/**
 * Whether the button went down on its target and never came up, as when the sender dies in between.
 * @param {string} token
 * @returns {boolean}
 */
function isHalfClick(token) {
  const known = aims.get(token);
  return Boolean(known?.landed && !known.released);
}

/**
 * @param {MouseEvent} event
 * @param {Aim} ours
 * @returns {boolean}
 */
function isAt(event, ours) {
  return Math.abs(event.clientX - ours.x) <= 1 && Math.abs(event.clientY - ours.y) <= 1;
}

/**
 * @param {MouseEvent} event
 * @returns {boolean}
 */
function isOurClick(event) {
  return currentAim !== undefined && !currentAim.settled && isAt(event, currentAim);
}

function guardClicks() {
  /** @param {Event} event */
  const guard = (event) => {
    const ours = currentAim;
    if (!ours || !event.isTrusted || !(event instanceof MouseEvent)) return;
    if (ours.landed) {
      ours.released ||= !event.type.endsWith('down');
      return;
    }
    // A click anywhere else is a person's.
    if (!isAt(event, ours)) return;
    if (!ours.settled && event.target instanceof Node && ours.target.contains(event.target)) {
      ours.landed = true;
      ours.released = !event.type.endsWith('down');
    } else {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) addEventListener(type, guard, true);
  addEventListener('keydown', guardEnter, true);
}
