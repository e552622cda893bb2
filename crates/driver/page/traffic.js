// Listens to the requests and sockets of a page or a worker. It makes no request and changes none.
//
// Of the headers, only a response's type is read.
/* exported taps, isIdle, isUploading, tapTraffic */

/**
 * Is told of each thing that happens on a channel. One begins with `request` and its path if the rules list its
 * address, and otherwise with `open`, its path and what was sent. A listed socket begins with a bare `open`.
 * @typedef {(channel: number, kind: string, value?: string | number | {path: string, body: string, shared?: boolean}) => void} Note
 */

/** A request that is older than this is a long poll, not part of the page's loading. */
const LONG_POLL_MS = 5000;

/** A body with more bytes than this is a file, and no prompt. */
const MOST_SENT_BYTES = 4_000_000;

/** The most that is passed on of a response at an unlisted address. */
const MOST_UNLISTED = 4_000_000;

const NO_ANSWER = /^(image|audio|video|font)\/|javascript|css|wasm|zip|pdf/;

/** The types of response that would not survive being decoded as text. */
const PROTOBUF = /^application\/(connect\+)?proto\b/;

const taps = {
  /** @type {RegExp[]} */
  listed: [],
  /** @type {Note} */
  note: () => {},
  channels: 0,
  /** A request to the page's own origin has failed, so the page may lack what it asked for. */
  faulted: false,
  /** @type {Set<{since: number, carriesFile: boolean}>} */
  pending: new Set(),
};

/** @returns {boolean} */
function isIdle() {
  return [...taps.pending].every(({ since }) => performance.now() - since > LONG_POLL_MS);
}

/** @returns {boolean} */
function isUploading() {
  return [...taps.pending].some(({ carriesFile }) => carriesFile);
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
  taps.pending.add(request);
  return (status = 200) => {
    taps.pending.delete(request);
    taps.faulted ||= isOwn && (status === 0 || status === 429 || status >= 500);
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
 * @returns {boolean}
 */
function isListed(url) {
  return taps.listed.some((expression) => expression.test(addressOf(url).href));
}

/**
 * The text that a request or a socket's frame carries, with a form's values decoded.
 * @param {unknown} body
 * @returns {string}
 */
function sentText(body) {
  if (typeof body === 'string') return /^[\w.%-]+=\S*$/.test(body) ? sentText(new URLSearchParams(body)) : body;
  if (body instanceof URLSearchParams || body instanceof FormData) return JSON.stringify([...body.values()]);
  const isBytes = body instanceof ArrayBuffer || ArrayBuffer.isView(body);
  return isBytes && body.byteLength <= MOST_SENT_BYTES ? new TextDecoder().decode(body) : '';
}

/**
 * @param {unknown} url
 * @param {unknown} [body]
 * @returns {number}
 */
function openChannel(url, body) {
  const channel = ++taps.channels;
  const { pathname: path, searchParams } = addressOf(url);
  if (isListed(url)) taps.note(channel, 'request', path);
  else taps.note(channel, 'open', { path, body: sentText(body ?? searchParams) });
  return channel;
}

/**
 * Calls `observe` after each call of a method. Nothing that goes wrong there reaches the page.
 * @param {object} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => void} observe
 */
function afterCall(owner, name, observe) {
  const listening = new Proxy(Reflect.get(owner, name), {
    apply(target, self, args) {
      const result = Reflect.apply(target, self, args);
      try {
        observe(self, args, result);
      } catch {
        // A stream that cannot be recorded proves nothing, and that is all.
      }
      return result;
    },
  });
  Reflect.set(owner, name, listening);
}

/**
 * @param {Uint8Array} bytes
 * @returns {string}
 */
function inBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/**
 * @param {number} channel
 * @param {Promise<Response>} pending
 * @param {boolean} listed
 */
async function recordFetch(channel, pending, listed) {
  try {
    const response = await pending;
    taps.note(channel, 'status', response.status);
    const type = response.headers.get('content-type') ?? '';
    const isFile = !listed && NO_ANSWER.test(type);
    const reader = isFile ? undefined : response.clone().body?.getReader();
    const decoder = new TextDecoder();
    let left = listed ? Infinity : MOST_UNLISTED;
    for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
      if (left > 0 && PROTOBUF.test(type)) taps.note(channel, 'bytes', inBase64(piece.value));
      else if (left > 0) taps.note(channel, 'data', decoder.decode(piece.value, { stream: true }));
      left -= piece.value.length;
    }
    taps.note(channel, 'end');
  } catch {
    taps.note(channel, 'cut');
  }
}

/**
 * @param {number} channel
 * @param {XMLHttpRequest} request
 * @param {boolean} listed
 */
function recordRequest(channel, request, listed) {
  const listening = new AbortController();
  let recorded = -1;
  const observe = () => {
    if (request.readyState < XMLHttpRequest.HEADERS_RECEIVED || request.status === 0) return;
    if (recorded < 0) taps.note(channel, 'status', request.status);
    if (!listed && recorded > MOST_UNLISTED) return;
    const text = ['', 'text'].includes(request.responseType) ? request.responseText : '';
    recorded = Math.max(recorded, 0);
    if (text.length > recorded) taps.note(channel, 'data', text.slice(recorded));
    recorded = text.length;
  };
  const finish = () => {
    observe();
    taps.note(channel, request.status === 0 ? 'cut' : 'end');
    listening.abort();
  };
  request.addEventListener('readystatechange', observe, { signal: listening.signal });
  request.addEventListener('loadend', finish, { signal: listening.signal });
}

function tapFetch() {
  afterCall(globalThis, 'fetch', (_, [url, options], pending) => {
    const listed = isListed(url);
    recordFetch(openChannel(url, options?.body), pending, listed);
    if (listed) return;
    const over = notePending(url, options?.body);
    /** @type {Promise<Response>} */ (pending).then(
      (response) => over(response.status),
      (error) => over(error instanceof TypeError ? 0 : undefined),
    );
  });
}

function tapRequests() {
  /** @type {WeakMap<XMLHttpRequest, unknown>} */
  const addresses = new WeakMap();
  afterCall(XMLHttpRequest.prototype, 'open', (request, [, url]) => addresses.set(request, url));
  afterCall(XMLHttpRequest.prototype, 'send', (request, [body]) => {
    if (request.readyState === XMLHttpRequest.DONE) return;
    const url = addresses.get(request);
    const listed = isListed(url);
    recordRequest(openChannel(url, body), request, listed);
    if (listed) return;
    const over = notePending(url, body);
    let abandoned = false;
    request.addEventListener('abort', () => (abandoned = true), { once: true });
    request.addEventListener('loadend', () => over(abandoned ? undefined : request.status), { once: true });
  });
}

function tapSockets() {
  /** @type {WeakMap<WebSocket, number>} */
  const channels = new WeakMap();
  /** @param {WebSocket} socket */
  const tap = (socket) => {
    const channel = ++taps.channels;
    channels.set(socket, channel);
    taps.note(channel, 'open', isListed(socket.url) ? undefined : { path: addressOf(socket.url).pathname, body: '' });
    socket.addEventListener('message', ({ data }) => typeof data === 'string' && taps.note(channel, 'in', data));
    socket.addEventListener('close', () => taps.note(channel, 'closed'));
    return channel;
  };
  // This also catches a socket that was opened before the script arrived.
  afterCall(WebSocket.prototype, 'send', (socket, [data]) => {
    const channel = channels.get(socket) ?? tap(socket);
    if (typeof data === 'string') taps.note(channel, 'out', data);
  });
  globalThis.WebSocket = new Proxy(WebSocket, {
    construct(target, args, derived) {
      const socket = Reflect.construct(target, args, derived);
      tap(socket);
      return socket;
    },
  });
}

/** A page gets only the events that it asks for, so the same goes here. The events are recorded as they were sent. */
function tapEventSources() {
  const listen = EventTarget.prototype.addEventListener;
  /** @type {WeakMap<EventSource, {observe: (event: Event) => void, cut: () => void}>} */
  const listeners = new WeakMap();
  /** @param {EventSource} source */
  const tap = (source) => {
    let channel = openChannel(source.url);
    const cut = () => {
      if (channel) taps.note(channel, 'cut');
      channel = 0;
    };
    /** @param {Event} event */
    const observe = (event) => {
      if (event.type === 'open') channel ||= openChannel(source.url);
      if (event instanceof MessageEvent) {
        taps.note(channel, 'data', `event: ${event.type}\ndata: ${event.data.replaceAll('\n', '\ndata: ')}\n\n`);
      } else if (event.type === 'error') {
        cut();
      }
    };
    listeners.set(source, { observe, cut });
    for (const type of ['open', 'message', 'error']) listen.call(source, type, observe, true);
  };
  // As capturing listeners, ours run before the page's own, which may close the source.
  afterCall(EventSource.prototype, 'addEventListener', (source, [type]) => {
    listen.call(source, type, listeners.get(source)?.observe ?? null, true);
  });
  afterCall(EventSource.prototype, 'close', (source) => listeners.get(source)?.cut());
  globalThis.EventSource = new Proxy(EventSource, {
    construct(target, args, derived) {
      const source = Reflect.construct(target, args, derived);
      tap(source);
      return source;
    },
  });
}

/**
 * @param {string[]} patterns The addresses that the rules list.
 * @param {Note} note
 */
function tapTraffic(patterns, note) {
  taps.listed = patterns.map((pattern) => new RegExp(pattern));
  taps.note = note;
  tapFetch();
  tapSockets();
  tapEventSources();
  // A service worker has none.
  if ('XMLHttpRequest' in globalThis) tapRequests();
}
