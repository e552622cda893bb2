// Listens to the page's own answer streams. It makes no request and changes none.
//
// The record lives in the page, so a process that attaches later still learns how a
// stream ended. Headers are never read.
/* global noteChange */
/* exported traffic, record, trafficAfter, isIdle, isUploading, tapTraffic */

/** @typedef {{serial: number, channel: number, kind: string, value?: string | number}} Traffic */

/** The most characters that are kept. Older entries go first. */
const MOST_KEPT = 16_000_000;

/** A request that is older than this is a long poll, not part of the page's loading. */
const LONG_POLL_MS = 5000;

const traffic = {
  /** @type {Map<number, Traffic>} */
  log: new Map(),
  oldest: 1,
  serial: 0,
  /** The serial of the latest entry that ended a stream. */
  lastEnd: 0,
  size: 0,
  channels: 0,
  /** A request to the page's own origin has failed, so the page may lack what it asked for. */
  faulted: false,
  /** @type {Set<{since: number, carriesFile: boolean}>} */
  pending: new Set(),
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

/** @returns {boolean} */
function isIdle() {
  return [...traffic.pending].every(({ since }) => performance.now() - since > LONG_POLL_MS);
}

/** @returns {boolean} */
function isUploading() {
  return [...traffic.pending].some(({ carriesFile }) => carriesFile);
}

/**
 * @param {unknown} url
 * @param {unknown} body
 * @returns {(status?: number) => void} What to call when the request is over: with 0 if it broke, and with nothing if
 *   the page abandoned it.
 */
function notePending(url, body) {
  const isOwn = addressOf(url).origin === location.origin;
  const isBytes = body instanceof Blob || body instanceof FormData || body instanceof ArrayBuffer || ArrayBuffer.isView(body);
  const request = { since: performance.now(), carriesFile: isBytes || (typeof body === 'string' && body.length > 50_000) };
  traffic.pending.add(request);
  return (status = 200) => {
    traffic.pending.delete(request);
    traffic.faulted ||= isOwn && (status === 0 || status === 429 || status >= 500);
  };
}

/**
 * @param {unknown} url
 * @returns {URL}
 */
function addressOf(url) {
  return new URL(url instanceof Request ? url.url : String(url), location.href);
}

/**
 * @param {unknown} url
 * @returns {number}
 */
function openChannel(url) {
  const channel = ++traffic.channels;
  record(channel, 'request', addressOf(url).pathname);
  return channel;
}

/**
 * Calls `hear` after each call of a method. Nothing that goes wrong there reaches the page.
 * @param {object} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => void} hear
 */
function afterCall(owner, name, hear) {
  const listening = new Proxy(Reflect.get(owner, name), {
    apply(target, self, args) {
      const result = Reflect.apply(target, self, args);
      try {
        hear(self, args, result);
      } catch {
        // A stream that cannot be heard is no witness.
      }
      return result;
    },
  });
  Reflect.set(owner, name, listening);
}

/**
 * @param {number} channel
 * @param {Promise<Response>} pending
 */
async function hearFetch(channel, pending) {
  try {
    const response = (await pending).clone();
    record(channel, 'status', response.status);
    const reader = response.body?.getReader();
    const decoder = new TextDecoder();
    for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
      record(channel, 'data', decoder.decode(piece.value, { stream: true }));
    }
    record(channel, 'end');
  } catch {
    record(channel, 'cut');
  }
}

/**
 * @param {number} channel
 * @param {XMLHttpRequest} request
 */
function hearRequest(channel, request) {
  const listening = new AbortController();
  let heard = -1;
  const hear = () => {
    if (request.readyState < XMLHttpRequest.HEADERS_RECEIVED || request.status === 0) return;
    if (heard < 0) record(channel, 'status', request.status);
    const text = ['', 'text'].includes(request.responseType) ? request.responseText : '';
    heard = Math.max(heard, 0);
    if (text.length > heard) record(channel, 'data', text.slice(heard));
    heard = text.length;
  };
  const finish = () => {
    hear();
    record(channel, request.status === 0 ? 'cut' : 'end');
    listening.abort();
  };
  request.addEventListener('readystatechange', hear, { signal: listening.signal });
  request.addEventListener('loadend', finish, { signal: listening.signal });
}

/** @param {(url: unknown) => boolean} tapped */
function tapSockets(tapped) {
  /** @type {WeakMap<WebSocket, number>} */
  const channels = new WeakMap();
  /** @param {WebSocket} socket */
  const channelOf = (socket) => {
    if (!channels.has(socket) && tapped(socket.url)) {
      const channel = ++traffic.channels;
      channels.set(socket, channel);
      socket.addEventListener('message', ({ data }) => typeof data === 'string' && record(channel, 'in', data));
      socket.addEventListener('close', () => record(channel, 'closed'));
    }
    return channels.get(socket);
  };
  // This also catches a socket that was opened before the script arrived.
  afterCall(WebSocket.prototype, 'send', (socket, [data]) => {
    const channel = channelOf(socket);
    if (channel && typeof data === 'string') record(channel, 'out', data);
  });
  window.WebSocket = new Proxy(WebSocket, {
    construct(target, args, derived) {
      const socket = Reflect.construct(target, args, derived);
      channelOf(socket);
      return socket;
    },
  });
}

/**
 * A page hears only the names that it asks for, so the same goes here. The events are recorded as they were sent.
 * @param {(url: unknown) => boolean} tapped
 */
function tapEventSources(tapped) {
  const listen = EventTarget.prototype.addEventListener;
  /** @type {WeakMap<EventSource, {hear: (event: Event) => void, cut: () => void}>} */
  const listeners = new WeakMap();
  /** @param {EventSource} source */
  const tap = (source) => {
    let channel = openChannel(source.url);
    const cut = () => {
      if (channel) record(channel, 'cut');
      channel = 0;
    };
    /** @param {Event} event */
    const hear = (event) => {
      if (event.type === 'open') channel ||= openChannel(source.url);
      if (event instanceof MessageEvent) {
        record(channel, 'data', `event: ${event.type}\ndata: ${event.data.replaceAll('\n', '\ndata: ')}\n\n`);
      } else if (event.type === 'error') {
        cut();
      }
    };
    listeners.set(source, { hear, cut });
    for (const type of ['open', 'message', 'error']) listen.call(source, type, hear, true);
  };
  // As capturing listeners, ours run before the page's own, which may close the source.
  afterCall(EventSource.prototype, 'addEventListener', (source, [type]) => {
    listen.call(source, type, listeners.get(source)?.hear ?? null, true);
  });
  afterCall(EventSource.prototype, 'close', (source) => listeners.get(source)?.cut());
  window.EventSource = new Proxy(EventSource, {
    construct(target, args, derived) {
      const source = Reflect.construct(target, args, derived);
      if (tapped(source.url)) tap(source);
      return source;
    },
  });
}

/** @param {string[]} patterns */
function tapTraffic(patterns) {
  const expressions = patterns.map((pattern) => new RegExp(pattern));
  /** @param {unknown} url */
  const tapped = (url) => expressions.some((expression) => expression.test(addressOf(url).href));
  afterCall(window, 'fetch', (_, [url, options], pending) => {
    if (tapped(url)) {
      hearFetch(openChannel(url), pending);
    } else {
      const over = notePending(url, options?.body);
      /** @type {Promise<Response>} */ (pending).then(
        (response) => over(response.status),
        (error) => over(error instanceof TypeError ? 0 : undefined),
      );
    }
  });
  /** @type {WeakMap<XMLHttpRequest, unknown>} */
  const addresses = new WeakMap();
  afterCall(XMLHttpRequest.prototype, 'open', (request, [, url]) => addresses.set(request, url));
  afterCall(XMLHttpRequest.prototype, 'send', (request, [body]) => {
    if (request.readyState === XMLHttpRequest.DONE) return;
    const url = addresses.get(request);
    if (tapped(url)) return hearRequest(openChannel(url), request);
    const over = notePending(url, body);
    let abandoned = false;
    request.addEventListener('abort', () => (abandoned = true), { once: true });
    request.addEventListener('loadend', () => over(abandoned ? undefined : request.status), { once: true });
  });
  tapSockets(tapped);
  tapEventSources(tapped);
}
