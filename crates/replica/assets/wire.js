// The requests that each site's page makes. They run in the page, or in a worker.

import { claude } from './claude/wire.js';

/**
 * @typedef {object} Wire
 * @property {(prompt: string, id: string, setup: import('./types.js').Setup) => void} send
 * @property {() => void} resume Rejoins the answer that was running when the page loaded.
 */

/**
 * @callback Connect
 * @param {import('./types.js').Config} config
 * @param {() => void} refused Called when the server turns a prompt away.
 * @returns {Wire}
 */

/**
 * Reads a response to its end. What the page shows of it is for the script to say.
 * @param {Promise<Response>} pending
 * @returns {Promise<number | undefined>} Its status.
 */
const drain = (pending) => pending.then(async (response) => (await response.text(), response.status)).catch(() => undefined);

/** @type {Connect} */
function chatgpt({ streamOrigin, load, chat, reopened, page }, refused) {
  const address = page.wire === 'Moved' ? '/moved/chatgpt' : '/backend-api/f/conversation';
  let known = reopened;
  // The default content type keeps this a simple request, with no preflight that the real site would not make.
  const post = (path, body) =>
    fetch(streamOrigin + address + path, { method: 'POST', body: JSON.stringify({ load, ...body }) });

  async function stream(path, body) {
    let text = '';
    try {
      const response = await post(path, body);
      if (response.status === 429) refused();
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
    } catch {
      // What the page shows of a broken stream is for the script to say.
      return;
    }
    const handoff = text.match(/^data: (\{.*"type":"stream_handoff".*)$/m);
    const option = handoff && JSON.parse(handoff[1]).options[0];
    if (option?.type === 'resume_sse_endpoint') resume();
    if (option?.type === 'subscribe_ws_topic') {
      const socket = new WebSocket(`ws://${location.host}/ws/chatgpt`);
      socket.onopen = () => socket.send(JSON.stringify({ type: 'subscribe', topic_id: option.topic_id, load }));
    }
  }

  const resume = () => stream('/resume', { conversation_id: chat });

  async function send(prompt, id, setup) {
    await fetch('/backend-api/f/conversation/prepare', { method: 'POST', body: '{}' }).then((reply) => reply.text());
    const message = { id, author: { role: 'user' }, content: { content_type: 'text', parts: [prompt] } };
    const conversation = known ? { conversation_id: chat } : {};
    known = true;
    await stream('', { action: 'next', messages: [message], model: 'gpt-5-6-thinking', setup, ...conversation });
  }

  return { send, resume };
}

/** @type {Connect} */
function gemini({ streamOrigin, load, page }, refused) {
  const onChannel = page.wire === 'Alternative';
  const usual = '/_/BardChatUi/data/assistant.lamda.BardFrontendService/StreamGenerate?rt=c';
  const path = { Alternative: '/v1/processSession?VER=8', Moved: '/moved/gemini' }[page.wire] ?? usual;
  if (onChannel) drain(fetch(`${streamOrigin}${path}&load=${load}`));

  function send(prompt, id, setup) {
    const request = new XMLHttpRequest();
    request.open('POST', streamOrigin + path);
    request.onload = () => request.status === 429 && refused();
    const envelope = JSON.stringify([null, JSON.stringify([[prompt]])]);
    request.send(new URLSearchParams({ 'f.req': envelope, load, setup: JSON.stringify(setup) }));
  }

  // A reloaded page learns of a running answer without a stream.
  return { send, resume() {} };
}

/** @type {Connect} */
function grokLines({ streamOrigin, load }, refused) {
  const chats = `${streamOrigin}/rest/app-chat/conversations`;
  return {
    async send(message, id, setup) {
      const status = await drain(fetch(`${chats}/new`, { method: 'POST', body: JSON.stringify({ load, message, setup }) }));
      if (status === 429) refused();
    },
    resume: () => drain(fetch(`${chats}/reconnect-response-v2/${load}`)),
  };
}

/** @type {Connect} */
function grok({ load, page }, refused) {
  const path = page.wire === 'Moved' ? '/moved/grok' : '/ws/mgw/';
  const emit = (socket, event) => socket.send(JSON.stringify({ event }));
  const open = () =>
    new Promise((opened) => {
      const socket = new WebSocket(`ws://${location.host}${path}?uid=${load}`);
      socket.onmessage = ({ data }) => JSON.parse(data).event?.type === 'error' && refused();
      socket.onclose = () => (gateway = null);
      socket.onopen = () => {
        emit(socket, { type: 'session.create', session: { model: 'fast' } });
        opened(socket);
      };
    });
  let gateway = open();

  async function send(text, id, setup) {
    const socket = await (gateway ??= open());
    emit(socket, { type: 'conversation.item.create', item: { role: 'user', content: [{ type: 'input_text', text }] } });
    emit(socket, { type: 'response.create', event_id: id, setup });
  }

  // The gateway sends a running answer to every socket that opens.
  return { send, resume() {} };
}

/** @type {Connect} */
export const connect = (config, refused) =>
  ({ chatgpt, claude, gemini, grok: config.page.wire === 'Alternative' ? grokLines : grok })[config.site](config, refused);
