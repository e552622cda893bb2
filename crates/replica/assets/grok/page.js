// Grok's page in its layouts A and B, with one row for each message.

import { config, start } from '../app.js';
import { attr, html, raw } from '../dom.js';
import { iconButton, t, textButton } from '../labels.js';
import { listed } from '../thread.js';
import { images } from '../made.js';
import { chips, pickerMenu, pickerTrigger, privateSwitch } from './controls.js';

/** @typedef {import('../types.js').Scene} Scene */
/** @typedef {import('../types.js').Turn} Turn */

const isB = config.page.layout === 'GrokB';

/**
 * A row's id is temporary until the server has accepted the prompt. Its key stays through the swap.
 * @param {Turn} turn
 * @param {'prompt' | 'reply'} which
 */
function rowIds(turn, which) {
  const local = turn.localId && `${which === 'prompt' ? 'a' : 'b'}${turn.localId.slice(1)}`;
  return { key: local || turn.ids[which], id: (!turn.accepted && local) || turn.ids[which] };
}

/**
 * @param {string} id
 * @param {'user' | 'assistant'} role
 * @param {unknown} content
 */
const bubble = (id, role, content) =>
  html`<div role="article" aria-labelledby="turn-heading-${id}" data-testid="${role}-message" class="message-bubble">
    <h2 id="turn-heading-${id}" class="sr-only" data-no-copy="true">${role === 'user' ? 'You' : 'Grok'}</h2>
    ${content}</div>`;

/** @param {unknown} content */
const markdown = (content) =>
  html`<div class="response-content-markdown markdown"><div class="streamdown-chat-md">${content}</div></div>`;

/** @param {Turn} turn */
function promptRow(turn) {
  const { key, id } = rowIds(turn, 'prompt');
  const content = isB
    ? html`<span data-bubble-text>${turn.prompt}</span>
        <div data-testid="user-message-actions"><button data-testid="user-message-action-copy"></button></div>`
    : markdown(turn.html.prompt ? raw(turn.html.prompt) : html`<p>${turn.prompt}</p>`);
  return html`<div data-plane-row="gateway:${key}">
    <div id="response-${id}"${isB ? attr('data-user-message-row', true) : attr('class', 'items-end')}>
      ${turn.setup.files.map(({ name }) => html`<div class="group/chip"><span>${name}</span></div>`)}
      ${bubble(id, 'user', content)}
      ${!isB && html`<div role="group" class="action-buttons">${iconButton('Edit')}${iconButton('Copy')}</div>`}
    </div></div>`;
}

/** @param {Turn} turn */
function trace({ thinking, hasThought, html: rendered }) {
  const notes = [thinking && html`<div>${thinking}</div>`, rendered.comments.map((comment) => markdown(raw(comment)))];
  if (isB) {
    const header = thinking ? 'Thinking about your request • 2s' : 'Thought for 6s';
    return html`<div data-testid="conversation-trace-slot">${hasThought &&
    html`<div data-testid="conversation-thought"><button data-testid="conversation-thought-toggle">${header}</button>
      ${notes}</div>`}</div>`;
  }
  return html`<div class="thinking-container">${hasThought &&
  html`${notes}<div data-testid="canvas-working-indicator"${attr('data-settled', !thinking && 'true')}>
    <span>${thinking ? 'Working' : 'Worked'} for 3s</span></div>`}</div>`;
}

/**
 * Each image is there twice, once as a backdrop. The real host's name is in the path, as nothing may leave loopback.
 * @param {Turn} turn
 */
const pictures = (turn) =>
  images(turn).map(({ id }) => {
    const source = `${config.streamOrigin}/assets.grok.com/users/ada/generated/${id}/image.png`;
    const both = html`<img alt="" src="${source}"><img alt="Generated image" src="${source}">`;
    return isB ? html`<div data-testid="generated-image-row"><button type="button">${both}</button></div>` : markdown(both);
  });

/** @param {Turn} turn */
function card({ ending }) {
  const notice = (title, text, button) => html`<div><p>${title}</p><p>${text}</p>${button}</div>`;
  const upgrade = html`<button type="button">Upgrade</button>`;
  switch (ending?.kind) {
    case 'UsageLimit':
      return notice('18 hours 49 minutes before limit is gone', 'Wait or upgrade to SuperGrok for higher limits', upgrade);
    case 'Overloaded':
      return notice('High Demand', 'Grok is under heavy usage right now. Please try again later.', upgrade);
    case 'Error':
    case 'ErrorWithoutRetry':
      return notice('No response.', ending.text, ending.kind === 'Error' && textButton('Retry', 'retry'));
    default:
      return null;
  }
}

/**
 * @param {Turn} turn
 * @param {boolean} newest
 */
function bar({ signs }, newest) {
  if (isB) {
    return (
      signs.bar &&
      html`<div data-testid="response-footer-actions"><div role="toolbar" aria-label="${t('Response actions')}">
        ${iconButton('Copy response', { does: 'copy' })}${iconButton('Good response')}${iconButton('Bad response')}
      </div></div>`
    );
  }
  return html`<div role="group" class="action-buttons${newest && ' last-response'}">
    ${signs.bar && [iconButton('Copy', { does: 'copy' }), iconButton('Regenerate'), html`<div>1.3s</div>`]}</div>`;
}

/**
 * @param {Turn} turn
 * @param {boolean} newest
 */
function replyRow(turn, newest) {
  const { key, id } = rowIds(turn, 'reply');
  const waiting = turn.signs.busy && turn.parts.length === 0 && html`<div class="grok-bot"></div>`;
  const content = [trace(turn), waiting, turn.html.parts.map((part) => markdown(raw(part))), pictures(turn), card(turn)];
  return html`<div data-plane-row="gateway:${key}" data-replica-turn="${turn.position}">
    <div id="response-${id}"${attr('class', !isB && 'items-start')}>${bubble(id, 'assistant', content)}
      ${bar(turn, newest)}</div></div>`;
}

/** @param {Scene} scene */
function mainButton({ button, home }) {
  if (button === 'stop') {
    return isB
      ? iconButton('Stop', { does: 'stop', testId: 'composer-stop' })
      : html`<button type="button" aria-label="${t('Stop model response')}" data-replica="stop">
          <svg aria-hidden="true"><g id="name=player-stop"></g></svg></button>`;
  }
  if (button === 'empty' && (home || !isB)) {
    return html`<button type="button" aria-label="Enter voice mode"${attr('data-composer-action', isB && 'voice')}></button>`;
  }
  return html`<button type="submit" data-testid="chat-submit" aria-label="${t(isB ? 'Send' : 'Submit')}"
    ${attr('data-composer-action', isB && 'send')}${attr('disabled', button !== 'send')} data-replica="send"></button>`;
}

/** @param {Scene} scene */
function editor({ editorReady }) {
  const label = t(isB ? 'Message Grok' : 'Ask Grok anything');
  if (!editorReady || config.page.signedOut) {
    return html`<textarea aria-label="${t('Ask Grok anything')}"${attr('data-replica', editorReady && 'editor')}></textarea>`;
  }
  return html`<div class="tiptap ProseMirror query-bar-editor" contenteditable="true" role="textbox" aria-label="${label}"
    data-replica="editor"></div><textarea aria-hidden="true" tabindex="-1" class="autosize"></textarea>`;
}

/** @param {Scene} scene */
const composer = (scene) =>
  html`<form><input class="hidden" type="file" name="files" multiple>${chips(scene.controls)}
    <div data-testid="chat-input">${editor(scene)}</div>
    ${iconButton('Attach', { testId: 'attach-button' })}
    ${pickerTrigger(scene.controls, isB)}${mainButton(scene)}</form>`;

/** @param {Scene} scene */
function overlay({ obstacle, refused, controls }) {
  const dialog = (content) => html`<div class="backdrop"><div role="dialog" data-state="open">${content}</div></div>`;
  if (obstacle === 'Dialog') return dialog(html`<h2>Meet Grok Bot</h2>${textButton('Dismiss', 'dismiss')}`);
  if (obstacle === 'AgeCheck') {
    return dialog(html`<h2>Please confirm your age</h2><label>Birth year <input type="number"></label>`);
  }
  const toast = (text) => html`<ol data-sonner-toaster><li data-sonner-toast>${text}</li></ol>`;
  if (controls.uploads.in('failed').length > 0) return toast('Failed to upload file');
  return (obstacle === 'RateLimit' || refused) && toast('Too many requests. Please try again in 5 minutes.');
}

/** @param {Scene} scene */
function render(scene) {
  const rows = scene.turns.map((turn) => [promptRow(turn), replyRow(turn, turn === scene.turns.at(-1))]);
  const signIn = html`<a href="/sign-in">${t('Sign in')}</a><a href="/sign-up">${t('Sign up')}</a>`;
  const chats = listed(scene, [['/c/00000000-0000-4000-a000-000000000000', 'Close reading of a sonnet']]).map(
    ([path, title]) => html`<a href="${path}">${title}</a>`,
  );
  return html`<nav><a href="/" data-testid="new-chat">New chat</a>
      ${config.page.signedOut ? scene.signsReady && signIn : html`<button type="button">Stop motion ideas</button>${chats}`}</nav>
    <main><header>${scene.home && privateSwitch(scene.controls)}</header>
      <div role="log" data-testid="chat-transcript-scroller" data-transcript-renderer="plane" data-replica="thread">
      <div><div data-plane-row="transcript:top-inset" aria-hidden="true"></div>${rows}
        <div data-plane-row="transcript:submit-spacer" aria-hidden="true"></div></div></div>
      ${composer(scene)}</main>
    <span role="status" aria-live="polite" class="sr-only">${isB && scene.anyFinished && 'Grok finished responding'}</span>
    ${pickerMenu(scene.controls, isB)}${overlay(scene)}`;
}

start({
  render,
  load: (chat) => fetch(`/rest/app-chat/conversations/${chat}/load-responses`, { method: 'POST', body: '{}' }),
  editor: 'tiptap',
  copy: (text) => navigator.clipboard.writeText(text),
  uploadsHoldSend: ['waiting', 'uploading'],
  path: (durable, turn) =>
    turn.accepted && turn.localId && `${durable}${durable.includes('?') ? '&' : '?'}rid=${turn.ids.reply}`,
  hooks: {
    DoneMark: ['response-footer-actions', 'action-buttons', 'role="toolbar"'],
    Composer: ['ProseMirror', 'tiptap', 'query-bar-editor', 'role="textbox"'],
  },
});
