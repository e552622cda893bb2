// Gemini's page, in which one container holds a prompt and its reply.

import { config, start } from '../app.js';
import { does } from '../controls.js';
import { attr, html, installPolicy, raw } from '../dom.js';
import { iconButton, t, textButton } from '../labels.js';
import { listed } from '../thread.js';
import { chips, fileLabels, menus, pickerTrigger, tools } from './controls.js';
import { attachments, panel } from './made.js';

/** @typedef {import('../types.js').Scene} Scene */
/** @typedef {import('../types.js').Turn} Turn */

const EDITOR_KEEPS = 32_000;
const BUBBLE_COLLAPSES = 2000;

/** @param {Turn} turn */
function query({ prompt, setup }) {
  const shown = prompt.length > BUBBLE_COLLAPSES ? `${prompt.slice(0, 100)}…${prompt.slice(-640)}`.toWellFormed() : prompt;
  return html`<user-query><user-query-content><div class="file-preview-container">
    ${setup.files.map(({ name }) => html`<div data-test-id="uploaded-file">${fileLabels(name)}</div>`)}</div>
    <div class="query-text" role="heading" aria-level="2"><span class="cdk-visually-hidden">${t('You said')}</span>
      ${shown.split('\n').map((line) => html`<p class="query-text-line">${line ? ` ${line} ` : html`<br>`}</p>`)}</div>
    <gem-icon-button data-test-id="prompt-copy-button">${iconButton('Copy prompt')}</gem-icon-button>
    </user-query-content></user-query>`;
}

const dots = html`<thinking-dots-animation><div class="thinking-dots-animation"></div></thinking-dots-animation>`;

/**
 * @param {Turn} turn
 * @param {unknown} content
 */
const body = ({ ids, signs }, content) =>
  html`<message-content id="message-content-id-r_${ids.reply}">
    <div class="markdown markdown-main-panel${signs.busy && ' animate'}" aria-live="polite"
      aria-busy="${String(Boolean(signs.busy))}">${content}</div></message-content>`;

const actions = () =>
  html`<message-actions>
    <thumb-up-button data-test-id="thumb-up-button">${iconButton('Good response')}</thumb-up-button>
    <regenerate-button data-test-id="regenerate-button">${iconButton('Regenerate')}</regenerate-button>
    <copy-button>${iconButton('Copy', { does: 'copy' })}</copy-button></message-actions>`;

const processingCard = html`<response-element><gem-processing-card class="processing">
  <span>Generating your response…</span><span> Check back later</span></gem-processing-card></response-element>`;

/**
 * @param {Scene} scene
 * @param {Turn} turn
 */
function response(scene, turn) {
  const { signs, thinking, ending } = turn;
  const stopped = ending?.kind === 'Stopped';
  const isResearch = turn.document && turn.document.stage !== 'Canvas';
  return html`<model-response><response-container><div class="response-container">
    <div class="response-container-header"><div class="response-container-header-processing-state"></div></div>
    <div class="response-content">
      <thinking-overlay>${thinking && [dots, html`<span>${thinking}</span>`]}${turn.html.comments.map(raw)}
      </thinking-overlay>
      <div class="model-response-label-announcer" aria-busy="false">
        <h2 class="cdk-visually-hidden">${t('Gemini said')}</h2></div>
      <structured-content-container class="model-response-text processing-state-visible">
        ${body(turn, [turn.html.parts.map(raw), turn.deepThink && processingCard, attachments(scene, turn)])}
      </structured-content-container>
      <div class="stopped-draft-message" hidden>You stopped this response</div>
      <div class="response-footer gap ${signs.complete ? 'complete' : 'animated'}"><sources-list></sources-list>
        ${stopped && html`<response-info-line role="status"><span>You stopped this response</span></response-info-line>`}
      </div></div>
    <div class="response-container-footer">${signs.bar && !stopped && !isResearch && actions()}</div>
    </div></response-container></model-response>`;
}

/** @param {Turn} turn */
const drafts = (turn) =>
  html`<dual-model-response><h3>Which response is more helpful?</h3><div class="columns">
    ${[turn.html.parts.join(''), turn.html.rival].map(
      (markup, side) => html`<response-selection-panel><div>Choice ${'AB'[side]}</div>${body(turn, raw(markup))}
        <button class="select-button" data-replica="vote">This response is more helpful</button>
      </response-selection-panel>`,
    )}</div><button class="close-button" aria-label="Close" data-replica="vote"></button></dual-model-response>`;

/**
 * @param {Scene} scene
 * @param {Turn} turn
 */
function container(scene, turn) {
  if (!turn.accepted) {
    return html`<pending-request class="conversation-container">${query(turn)}${dots}
      <pending-response><response-container></response-container></pending-response></pending-request>`;
  }
  return html`<div class="conversation-container" id="${turn.ids.reply}" data-replica-turn="${turn.position}">
    ${query(turn)}${turn.ending?.kind === 'Comparison' ? drafts(turn) : response(scene, turn)}</div>`;
}

/** @param {Scene['button']} button */
function mainButton(button) {
  if (button === 'empty') return null;
  const [state, control, label] = button === 'stop' ? ['stop', 'stop', 'Stop response'] : ['submit', 'send', 'Send message'];
  return html`<div data-test-id="send-button-container" class="send-button-container visible">
    <gem-icon-button class="send-button ${state}" aria-disabled="${String(button === 'waking')}">
      <button aria-label="${t(label)}" data-replica="${control}">
        <mat-icon aria-hidden="true" data-mat-icon-name="${control}" fonticon="${control}"></mat-icon></button>
    </gem-icon-button></div>`;
}

/** @param {Scene} scene */
const composer = (scene) =>
  html`<input-area-v2>${chips(scene.controls)}<rich-textarea class="ql-container" data-replica="editor">
    <div class="ql-editor textarea" contenteditable="true" role="textbox" aria-multiline="true"
      aria-label="${t('Enter a prompt for Gemini')}"></div>
    <div class="ql-clipboard" contenteditable="true" tabindex="-1"></div></rich-textarea>
    ${tools(scene.controls)}${pickerTrigger(scene.controls)}
    ${mainButton(scene.button)}</input-area-v2>`;

const account = () =>
  config.page.signedOut
    ? html`<a href="https://accounts.google.com/ServiceLogin?continue=gemini">${t('Sign in')}</a>`
    : html`<a href="https://accounts.google.com/SignOutOptions" aria-label="Google Account: Ada Lovelace (ada@example.org)">A</a>`;

/** @param {Scene} scene */
function overlay(scene) {
  const { obstacle, refused, turns, controls } = scene;
  const ending = turns.at(-1)?.ending;
  const failure =
    (refused && 'Something went wrong (1095)') ||
    (controls.uploads.in('failed').length > 0 && "File upload error, Couldn't upload") ||
    (ending?.kind.startsWith('Error') && ending.text);
  return html`<div class="cdk-overlay-container">${menus(scene)}
    ${failure && html`<mat-snack-bar-container><div role="alert">${failure}</div></mat-snack-bar-container>`}
    ${obstacle === 'Dialog' &&
    html`<div class="backdrop cdk-overlay-backdrop cdk-overlay-backdrop-showing">
      <mat-dialog-container role="dialog" aria-modal="true"><h1>Try something new</h1>
        ${textButton('Not now', 'dismiss')}</mat-dialog-container></div>`}</div>`;
}

/** @param {Scene} scene */
const render = (scene) =>
  html`<nav><div id="gb">${scene.signsReady && account()}</div>
      <gem-nav-list-item data-test-id="new-chat-button"><a href="/app">New chat</a></gem-nav-list-item>
      <temp-chat-button><button aria-label="Temporary chat"${does('temporary')}></button></temp-chat-button>
      <conversations-list>${listed(scene, [['/app/0123456789abcdef', 'Close reading of a sonnet']]).map(
        ([path, title]) => html`<a href="${path}">${title}</a>`,
      )}</conversations-list>
      <mat-progress-spinner role="progressbar"></mat-progress-spinner></nav>
    <main><chat-window class="${scene.controls.temporary && 'is-temporary-chat'}">
      ${scene.controls.temporary && scene.home && html`<div class="temporary-chat-card">Temporary chat</div>`}
      <infinite-scroller data-test-id="chat-history-container" class="chat-history" data-replica="thread">
        <div>${scene.turns.map((turn) => container(scene, turn))}</div></infinite-scroller>
      <input-container${attr('hidden', !scene.editorReady)}>
        ${scene.obstacle === 'UsageCap' &&
        html`<gemini-quota-banner><div data-test-id="gemini-quota-banner-lm">
          <span>You’ve reached your Pro limit. Responses will use other models until it resets on Dec 26, 9:41 AM.</span>
        </div></gemini-quota-banner>`}
        ${scene.editorReady && composer(scene)}</input-container>${panel(scene)}</chat-window></main>
    ${overlay(scene)}`;

/** @param {string} markdown */
function copy(markdown) {
  const blob = (type, text) => ({ [type]: new Blob([text], { type }) });
  const item = new ClipboardItem({ ...blob('text/plain', markdown), ...blob('text/html', html`<p>${markdown}</p>`.text) });
  return navigator.clipboard.write([item]);
}

installPolicy();
start({
  render,
  copy,
  editor: 'quill',
  keepsOnly: EDITOR_KEEPS,
  onPaste: () => 'ignore',
  load: (chat) => fetch(`/_/BardChatUi/data/batchexecute?rpcids=hNvQHb&source-path=/app/${chat}`, { method: 'POST' }),
  path: (durable, turn) => (turn.accepted ? durable : null),
  hooks: {
    DoneMark: ['gap complete', 'message-actions', 'thumb-up-button', 'regenerate-button'],
    Composer: ['rich-textarea', 'ql-editor', 'role="textbox"'],
  },
});
