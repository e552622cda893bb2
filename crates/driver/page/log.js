// The record of the page's traffic, its workers' included.
//
// It lives in the page, so a process that attaches later still learns how a stream ended. An exchange at an address
// that the site's rules do not list is held back, and enters the record only if it may be the answer's.
/* global noteChange */
/* exported traffic, record, trafficAfter, noteTraffic, expectPrompt, recordWorkers */

/** @typedef {{serial: number, channel: number, kind: string, value?: string | number}} Traffic */

/** @typedef {{path: string, shared: boolean, timer?: number, entries: [string, (string | number)?][]}} Held */

/** The most characters that are kept. Older entries go first. */
const MOST_KEPT = 16_000_000;

/** A response that is still arriving after this long is a stream. */
const STREAMS_AFTER_MS = 200;

/** How much of a prompt is looked for in a request. */
const PROMPT_LETTERS = 60;

/** A prompt with fewer letters could be in any text, so it must fill a whole value. */
const DISTINCT_LETTERS = 16;

/** How long a worker's last messages may take to arrive once it has ended. */
const LAST_MESSAGES_MS = 200;

const traffic = {
  /** @type {Map<number, Traffic>} */
  log: new Map(),
  oldest: 1,
  serial: 0,
  /** The serial of the latest entry that ended a stream. */
  lastEnd: 0,
  size: 0,
  /** @type {Map<number, Held>} */
  held: new Map(),
  /** The first letters of the prompt that was last entered. */
  prompt: '',
};

/**
 * @param {number} channel
 * @param {string} kind
 * @param {string | number} [value]
 */
function record(channel, kind, value) {
  const serial = ++traffic.serial;
  traffic.log.set(serial, { serial, channel, kind, value: typeof value === 'string' ? value.toWellFormed() : value });
  traffic.size += String(value).length;
  while (traffic.size > MOST_KEPT && traffic.oldest < serial) {
    traffic.size -= String(traffic.log.get(traffic.oldest)?.value).length;
    traffic.log.delete(traffic.oldest++);
  }
  if (kind === 'end' || kind === 'cut') traffic.lastEnd = serial;
  noteChange(false);
}

/**
 * @param {number} serial
 * @returns {Traffic[]}
 */
function trafficAfter(serial) {
  const entries = [];
  for (let next = Math.max(serial + 1, traffic.oldest); next <= traffic.serial; next++) {
    const entry = traffic.log.get(next);
    if (entry) entries.push(entry);
  }
  return entries;
}

/**
 * What is left of a text however often it has been put into JSON: its letters, its digits and its quotes.
 * @param {string} text
 * @returns {string}
 */
function lettersAndQuotes(text) {
  return text
    .replace(/\\+u([0-9a-f]{4})/gi, (_, code) => String.fromCharCode(parseInt(code, 16)))
    .replace(/\\+[nrt]/g, '')
    .replace(/[^\p{L}\p{N}"]+/gu, '');
}

/** @param {string} prompt */
function expectPrompt(prompt) {
  traffic.prompt = lettersAndQuotes(prompt).replaceAll('"', '').slice(0, PROMPT_LETTERS);
}

/**
 * @param {string} body
 * @returns {boolean}
 */
function carriesPrompt(body) {
  const { prompt } = traffic;
  if (!prompt || !body) return false;
  const text = lettersAndQuotes(body);
  if (prompt.length < DISTINCT_LETTERS) return `"${text}"`.includes(`"${prompt}"`);
  return text.replaceAll('"', '').includes(prompt);
}

/**
 * Enters an exchange that was held back.
 * @param {number} channel
 * @param {Held} held
 * @param {boolean} withPrompt
 */
function release(channel, held, withPrompt) {
  clearTimeout(held.timer);
  traffic.held.delete(channel);
  // A worker that several tabs share may be sending another tab's prompt.
  record(channel, withPrompt && !held.shared ? 'prompt' : 'unlisted', held.path);
  for (const [kind, value] of held.entries) record(channel, kind, value);
}

/** @type {Note} */
function noteTraffic(channel, kind, value) {
  if (kind === 'open' && !value) return;
  if (typeof value === 'object') {
    const held = { path: value.path, shared: value.shared ?? false, entries: [] };
    traffic.held.set(channel, held);
    if (carriesPrompt(value.body)) release(channel, held, true);
    return;
  }
  const held = traffic.held.get(channel);
  if (!held) return record(channel, kind, value);
  if (kind === 'in' || (kind === 'out' && !carriesPrompt(String(value)))) return;
  held.entries.push([kind, value]);
  if (kind === 'out') return release(channel, held, true);
  // Server-sent events are a stream, however quickly they come.
  if (kind === 'data' && /^(event|data):/.test(String(value))) return release(channel, held, false);
  if (kind === 'status' || kind === 'data' || kind === 'bytes') {
    held.timer ??= setTimeout(release, STREAMS_AFTER_MS, channel, held, false);
    return;
  }
  // A request that names the chat may be the one that loads it.
  const chat = location.pathname.match(/[\w-]{16,}$/)?.[0];
  if (kind === 'end' && chat && held.path.includes(chat)) return release(channel, held, false);
  clearTimeout(held.timer);
  traffic.held.delete(channel);
}

/**
 * Takes in what `relayTraffic` posts from workers.
 * @param {string} name
 */
function recordWorkers(name) {
  /** @type {Map<string, Set<number>>} Each worker's open channels. */
  const workers = new Map();
  new BroadcastChannel(name).onmessage = ({ data: [worker, channel, kind, value] }) => {
    const open = workers.get(worker) ?? new Set();
    workers.set(worker, open);
    if (kind === 'locked') {
      const cutAll = () => {
        workers.delete(worker);
        for (const channel of open) noteTraffic(channel, 'cut');
      };
      navigator.locks.request(worker, { mode: 'shared' }, () => void setTimeout(cutAll, LAST_MESSAGES_MS));
    }
    if (kind === 'request' || kind === 'open') open.add(channel);
    // A shared worker may have begun it for the page that was here before.
    if (open.has(channel)) noteTraffic(channel, kind, value);
    if (kind === 'end' || kind === 'cut' || kind === 'closed') open.delete(channel);
  };
}
