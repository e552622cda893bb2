// Claude's page, in its layouts A and B and in a mixture of the two.

import { config, start } from '../app.js';
import { attr, html } from '../dom.js';
import { iconButton, textButton } from '../labels.js';
import { listed } from '../thread.js';
import { incognito, pastedCard, pickerMenu, pickerTrigger, thumbnail, toolsMenu, toolsTrigger } from './controls.js';
import { panel } from './documents.js';
import { promptRow, replyRow } from './turns.js';
import { loadChat } from './wire.js';

/** @typedef {import('../types.js').Scene} Scene */

const isA = config.page.layout === 'ClaudeA';

/** The site's limit varies, and is usually far higher. */
const LONGEST_PASTE = 3000;

/** @param {Scene} scene */
function mainButton({ button }) {
  if (button === 'stop') return iconButton('Stop response', { does: 'stop', testId: !isA && 'chat-input-stop' });
  if (button === 'empty' && isA) return iconButton('Use voice mode');
  return html`<button type="button" aria-label="Send message"${attr('data-testid', !isA && 'chat-input-send')}
    ${attr('disabled', button !== 'send')} data-replica="send"></button>`;
}

/** @param {Scene} scene */
function notices({ turns, obstacle, refused, controls }) {
  const capped = obstacle === 'UsageCap' || turns.at(-1)?.ending?.kind === 'UsageLimit';
  const limit = capped ? '5-hour limit reached ∙ resets 7pm' : 'Approaching weekly limit';
  return html`${isA
    ? html`<div data-alert-band-wrapper="true"><div role="status">${limit}</div></div>`
    : html`<div data-testid="hub-composer-notices"><div data-cds-dock-card>${limit}</div></div>`}
    <div class="sr-only" data-testid="failed-send-status-region">${refused && 'Your message was not sent.'}</div>
    ${controls.uploads.in('failed').length > 0 && html`<div role="alert">Upload failed</div>`}`;
}

/** @param {Scene} scene */
function composer(scene) {
  const { controls, editorReady, pastedFile } = scene;
  const files = controls.uploads.in('waiting', 'uploading', 'done').map((file) => thumbnail(file, !isA));
  const decoy = html`<fieldset id="ssr"${attr('inert', editorReady)}${attr('class', editorReady && 'sr-only')}>
    <textarea data-testid="chat-input-ssr" aria-label="Write your prompt to Claude"></textarea></fieldset>`;
  return html`<div data-chat-input-container="true">${notices(scene)}${decoy}
    ${editorReady &&
    html`<fieldset id="live"><input type="file" class="sr-only" data-testid="file-upload" aria-hidden="true" multiple>
      <div${attr('data-cds-composer-attachments-row', !isA)}>${files}${pastedFile && pastedCard}</div>
      <div class="tiptap ProseMirror" contenteditable="true" role="textbox" data-testid="chat-input"
        aria-label="Write your prompt to Claude" data-replica="editor"></div>
      ${toolsTrigger(controls)}${pickerTrigger(controls)}${mainButton(scene)}</fieldset>`}
    <div role="note">Claude is AI and can make mistakes.</div></div>`;
}

/** @param {Scene} scene */
function render(scene) {
  const { controls, turns, home, obstacle } = scene;
  const chats = listed(scene, [['/chat/00000000-0000-4000-a000-000000000000', 'Usage limit reached, and why']]);
  return html`<nav><a href="/new">New chat</a>${chats.map(([path, title]) => html`<a href="${path}">${title}</a>`)}
      ${scene.signsReady && html`<button type="button" data-testid="user-menu-button">Ada</button>`}</nav>
    <main><header>${incognito(controls, home)}</header>
      <div class="sr-only" role="status">${scene.anyFinished && 'Claude finished the response'}</div>
      <div data-replica="thread"><div role="feed">${turns.map((turn) => [promptRow(turn), replyRow(turn)])}</div></div>
      ${composer(scene)}</main>
    ${panel(scene)}${pickerMenu(controls, !isA)}${toolsMenu(controls, config.page.tools)}
    ${obstacle === 'Dialog' &&
    html`<div class="backdrop"><div role="dialog"><h2>Meet Cowork</h2>${textButton('Not now', 'dismiss')}</div></div>`}`;
}

start({
  render,
  load: () => loadChat(config),
  editor: 'tiptap',
  onPaste: (text) => (text.length > LONGEST_PASTE ? 'file' : 'insert'),
  copy: (text) => navigator.clipboard.writeText(text),
  uploadsHoldSend: ['waiting', 'uploading'],
  path: (durable, turn) => turn.accepted && durable,
  hooks: {
    DoneMark: ['data-is-streaming', 'message-actions', 'action-bar-copy'],
    Composer: ['data-testid="chat-input"', 'ProseMirror', 'tiptap', 'role="textbox"'],
  },
});
