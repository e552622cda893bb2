// The page that ChatGPT gives a signed-out visitor. It answers like any other.

import { start } from '../app.js';
import { attr, html, raw } from '../dom.js';
import { iconButton, t, textButton } from '../labels.js';
import { behaviour, dialog } from './common.js';

/** @typedef {import('../types.js').Turn} Turn */

const offer = () => html`<button type="button">${t('Log in')}</button><button type="button">${t('Sign up for free')}</button>`;

/** @param {Turn} turn */
const prompt = (turn) =>
  html`<li data-message-role="user"><h4 aria-label="${t('You said:')}"></h4>
    <div data-user-message-bubble><p data-user-message-copy>${turn.prompt}</p></div></li>`;

/** @param {Turn} turn */
function reply({ ending, signs, position, html: rendered }) {
  if (ending?.kind.startsWith('Error')) {
    return html`<li data-message-role="assistant" data-conversation-recovery>
      <div data-conversation-recovery-status="failed"><span>${ending.text}</span>${textButton('Retry', 'retry')}</div></li>`;
  }
  return html`<li data-message-role="assistant" data-replica-turn="${position}"
    ${attr('data-message-streaming', signs.busy)}${attr('data-message-complete', signs.complete)}>
    <h4 aria-label="${t('ChatGPT said:')}"></h4>
    <div data-assistant-markdown data-assistant-markdown-root>${rendered.parts.map(raw)}</div>
    ${signs.bar &&
    html`<div aria-label="${t('Response actions')}" role="group">${iconButton('Copy response', { does: 'copy' })}</div>
      <section><h3>Get more from your chats</h3>${offer()}</section>`}</li>`;
}

/** @param {import('../types.js').Scene} scene */
function render(scene) {
  const stop = scene.button === 'stop';
  return html`<div id="web-mobile-root"><main><header>${scene.signsReady && offer()}</header>
    <div data-replica="thread"><ol aria-label="Conversation" data-conversation-transcript>
      ${scene.turns.map((turn) => [prompt(turn), reply(turn)])}</ol></div>
    <form><textarea id="mobile-composer-prompt" name="prompt" aria-label="${t('Chat with ChatGPT')}"
      data-mobile-composer-prompt data-replica="editor"></textarea>
      <button type="submit" aria-label="${t(stop ? 'Stop generating' : 'Send message')}" data-composer-submit
        ${attr('data-stop-generating', stop)} data-replica="${stop ? 'stop' : 'send'}"></button></form></main></div>
    ${dialog(scene)}`;
}

start({
  ...behaviour,
  render,
  path: (durable, turn) => (turn.accepted ? durable.replace('/c/', '/uc/') : null),
  hooks: { DoneMark: ['data-message-complete'], Composer: ['mobile-composer-prompt', 'name="prompt"'] },
});
