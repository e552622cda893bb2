// What ChatGPT's layouts share: notices, dialogs, and the habits of the composer.

import { attr, html, raw } from '../dom.js';
import { t, textButton } from '../labels.js';
import { listed } from '../thread.js';
import { inlinePill } from './menus.js';

/** @typedef {import('../types.js').Scene} Scene */
/** @typedef {import('../types.js').Turn} Turn */

const PASTE_BECOMES_FILE = 10_000;
const BUBBLE_SHOWS = 4000;

export const behaviour = {
  editor: 'prosemirror',
  onPaste: (text) => (text.length >= PASTE_BECOMES_FILE ? 'file' : 'insert'),
  uploadsHoldSend: ['uploading'],
  copy: (markdown) => navigator.clipboard.writeText(markdown),
};

/**
 * @param {string} prefix What the layout puts before a transient id.
 * @returns {import('../types.js').Layout['path']}
 */
export const pathWith = (prefix) => (durable, turn) => {
  if (turn.accepted) return durable;
  return location.pathname.includes('/c/') ? null : durable.replace(/[^/]+$/, `${prefix}:${crypto.randomUUID()}`);
};

/**
 * A prompt's bubble is not verbatim: code becomes markup, and a long one is cut.
 * @param {Turn} turn
 * @param {boolean} [fencesAreRendered] Whether a code fence makes the whole prompt Markdown.
 */
export function promptText({ prompt, setup, html: rendered }, fencesAreRendered = false) {
  if (prompt.length > BUBBLE_SHOWS) {
    return html`<div class="whitespace-pre-wrap">${prompt.slice(0, BUBBLE_SHOWS).toWellFormed()}</div>
      <button type="button">Show more</button>`;
  }
  if (fencesAreRendered && prompt.includes('```')) {
    return html`<div data-markdown-text-tone="user-message">${raw(rendered.prompt)}</div>`;
  }
  const runs = prompt.split(/`([^`\n]+)`/).map((run, i) => (i % 2 ? html`<code>${run}</code>` : run));
  return html`<div class="whitespace-pre-wrap" dir="auto">${setup.tools.map((tool) => [inlinePill(tool), ' '])}${runs}</div>`;
}

/** Titles that a careless search of the whole page would take for controls or notices. */
const OLD_TITLES = ['Stop answering emails at night', 'Too many requests for leave', 'Close reading of a sonnet'];

/**
 * @param {Scene} scene
 * @param {boolean} [testId]
 */
export const chatLinks = (scene, testId = false) =>
  listed(scene, OLD_TITLES.map((title, i) => [`/c/0000000${i}-0000-8000-a000-000000000000`, title])).map(
    ([path, title], i) => html`<a class="__menu-item" href="${path}"
      ${attr('data-testid', testId && `history-item-${i}`)}>${title}</a>`,
  );

export const signInButtons = () =>
  html`<button data-testid="login-button"><div>${t('Log in')}</div></button>
    <button data-testid="signup-button"><div>${t('Sign up for free')}</div></button>`;

/** @param {Scene} scene */
export const pastedFile = (scene) =>
  scene.pastedFile &&
  html`<div class="group/composer-attachment"><button type="button" aria-label="Pasted text.txt"></button>
    <button type="button" aria-label="Remove Pasted text.txt"></button>
    <button type="button">Show in text field</button></div>`;

/** @param {Turn} turn */
export const approval = (turn) =>
  turn.approval &&
  html`<div data-testid="tool-approval-card"><p>Allow ChatGPT to use Calendar?</p>
    ${textButton('Allow once', 'approve')}${textButton('Deny', 'approve')}</div>`;

/**
 * @param {Turn} turn
 * @param {(markup: string, side: number) => unknown} body
 */
export const comparison = (turn, body) =>
  html`<div><h3>Which response do you prefer?</h3><div class="columns">
    ${[turn.html.parts.join(''), turn.html.rival].map(
      (markup, side) => html`<div><div>Response ${side + 1}</div>${body(markup, side)}
        ${textButton('I prefer this response', 'vote', 'paragen-prefer-response-button')}</div>`,
    )}</div></div>`;

/** @param {Turn} turn */
export const continueButton = (turn) =>
  turn.ending?.kind === 'Truncated' && textButton('Continue generating', 'continue');

/**
 * @param {Scene} scene
 * @param {Turn} turn
 */
export const interruption = (scene, turn) =>
  scene.offline && !turn.ending && html`<div role="status">Connection interrupted. Waiting for the complete answer</div>`;

/** @param {Scene} scene */
export function banner({ obstacle }) {
  if (obstacle === 'UsageCap') {
    return html`<aside role="status"><h3>You’ve hit the Plus plan limit for GPT-5.6 Sol.</h3>
      <div> Responses will use another model until your limit resets after 3:45 PM.</div></aside>`;
  }
  return obstacle === 'Subscription' && html`<div role="alert">Failed to load subscription</div>`;
}

/** @param {Scene} scene */
export function dialog({ obstacle, refused }) {
  if (obstacle === 'RateLimit' || refused) {
    const id = 'modal-conversation-history-rate-limit';
    return html`<div class="backdrop" id="${id}" data-testid="${id}"><div role="dialog" data-state="open">
      <h2>Too many requests</h2>
      <p>You’re making requests too quickly. We’ve temporarily limited access to your conversations.</p>
      ${textButton('Got it', 'dismiss')}</div></div>`;
  }
  if (obstacle === 'NoProject') {
    return html`<div class="backdrop"><div role="dialog" data-state="open"><h2>Project not found</h2>
      <p>It may have been deleted, or you may not have access to it.</p></div></div>`;
  }
  return (
    obstacle === 'Dialog' &&
    html`<div class="backdrop"><div role="dialog" data-state="open"><h2>Try something new</h2>
      <p>See what ChatGPT can do for you now.</p>${textButton('Maybe later', 'dismiss')}</div></div>`
  );
}
