// In a worker, passes its traffic on to the page's record.
/* global taps, tapTraffic */
/* exported relayTraffic */

/**
 * @param {string[]} patterns
 * @param {string} name What the page listens on.
 * @param {boolean} shared The worker serves other tabs too, so no address says that a request is ours.
 */
function relayTraffic(patterns, name, shared) {
  const [number] = crypto.getRandomValues(new Uint32Array(1));
  const worker = `${name}.${number}`;
  /** @type {BroadcastChannel | undefined} */
  let page;
  // This script runs before the worker has an address, and a channel or `location` would then crash the tab.
  const connect = () => {
    const opened = new BroadcastChannel(name);
    // A worker cannot say that it is being terminated, but it then lets go of its locks.
    const holdForLife = () => new Promise(() => opened.postMessage([worker, 0, 'locked']));
    navigator.locks?.request(worker, holdForLife).catch(() => {});
    return opened;
  };
  taps.channels = (number + 1) * 2 ** 20;
  tapTraffic(shared ? [] : patterns, (channel, kind, value) => {
    page ??= connect();
    page.postMessage([worker, channel, kind, typeof value === 'object' ? { ...value, shared } : value]);
  });
}
