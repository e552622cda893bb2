// Holds the wires of all of a site's tabs.

import { connect } from './wire.js';

addEventListener('connect', ({ ports: [port] }) => {
  /** @type {import('./wire.js').Wire} */
  let wire;
  port.onmessage = ({ data: [command, ...values] }) => {
    if (command === 'start') wire = connect(values[0], () => port.postMessage('refused'));
    else wire[command](...values);
  };
});
