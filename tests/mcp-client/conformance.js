// Runs scenarios of the official conformance suite against a server on loopback, and fails if any of them does.
// Usage: node conformance.js URL TOKEN SCENARIO...
//
// The suite cannot send a token, so it goes through a relay that adds one and changes nothing else.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SUITE = fileURLToPath(new URL('node_modules/@modelcontextprotocol/conformance/dist/index.js', import.meta.url));
const [url, token, ...scenarios] = process.argv.slice(2);

const relay = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
  const forwarded = request(url, { method: incoming.method, headers }, (response) => {
    outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
    response.pipe(outgoing);
  });
  incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
}).listen(0, '127.0.0.1');
await once(relay, 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (relay.address());

for (const scenario of scenarios) {
  const args = [SUITE, 'server', '--url', `http://127.0.0.1:${port}/mcp`, '--scenario', scenario];
  const { stdout } = await promisify(execFile)(process.execPath, args).catch((error) => error);
  const passed = /Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/.test(stdout);
  console.log(passed ? `passed: ${scenario}` : `FAILED: ${scenario}\n${stdout}`);
  if (!passed) process.exitCode = 1;
}
relay.closeAllConnections();
relay.close();
