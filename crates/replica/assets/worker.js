// Holds the feed, which is no part of a site's traffic, and the wire on request.

import { connect } from './wire.js';

/** @type {WebSocket} */
let feed;
/** @type {Promise<unknown>} */
let feedOpen;
/** @type {import('./wire.js').Wire} */
let wire;

/** A listener in a worker needs a way out of it. */
function silence() {
  BroadcastChannel.prototype.postMessage = () => {};
}

const commands = {
  /** @param {import('./types.js').Config} config */
  start(config) {
    feed = new WebSocket(`ws://${location.host}/replica/feed/${config.load}`);
    feedOpen = new Promise((opened) => (feed.onopen = opened));
    feed.onmessage = ({ data }) => postMessage(['changes', JSON.parse(data)]);
    feed.onclose = () => postMessage(['offline']);
    if (config.page.wire !== 'InWorker') silence();
    if (['InWorker', 'Unheard'].includes(config.page.wire)) wire = connect(config, () => postMessage(['refused']));
  },
  report: (message) => feedOpen.then(() => feed.send(JSON.stringify(message))),
  send: (...message) => wire.send(...message),
  resume: () => wire.resume(),
};

addEventListener('message', ({ data: [command, ...values] }) => commands[command](...values));
