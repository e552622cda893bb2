// Notes what someone else does in the page, since it may keep no other trace of a Stop, or of a move to another chat.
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
    if (event.target instanceof Element && event.target.closest('a[href]:not([target=_blank], [download])')) {
      record(0, 'left');
    }
    const button = event.target instanceof Element ? event.target.closest('button, [role=button]') : null;
    if (probe?.rows && button && !button.closest(probe.rows) && !isOurClick(event)) {
      record(0, 'press', copyAround(button, probe));
    }
  };
  addEventListener('click', note, true);
  const navigation = Reflect.get(window, 'navigation');
  // `popstate` would not do, since it also fires when a page sets its own fragment.
  navigation?.addEventListener('navigate', (/** @type {{navigationType: string}} */ { navigationType }) => {
    if (navigationType === 'traverse') record(0, 'left');
  });
  if (navigation?.activation?.navigationType === 'reload') record(0, 'reloaded');
}
