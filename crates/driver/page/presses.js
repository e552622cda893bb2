// Notes the buttons that someone else presses, since a page may keep no other trace of a Stop.
/* global copyAround, isOurClick, record */
/* exported presses, watchPresses */

const presses = {
  /**
   * That of the latest look, which says what a row is.
   * @type {Probe | undefined}
   */
  probe: undefined,
};

function watchPresses() {
  /** @param {MouseEvent} event */
  const note = (event) => {
    const { probe } = presses;
    const button = event.target instanceof Element ? event.target.closest('button, [role=button]') : null;
    if (probe?.rows && button && !button.closest(probe.rows) && !isOurClick(event)) {
      record(0, 'press', copyAround(button, probe));
    }
  };
  addEventListener('click', note, true);
}
