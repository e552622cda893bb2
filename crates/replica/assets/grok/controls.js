// The controls of Grok's composer: the picker, the files and the private switch.

import { does } from '../controls.js';
import { html } from '../dom.js';

/** @typedef {import('../controls.js').Controls} Controls */

const BLURBS = { Auto: 'Chooses Fast or Expert', Fast: 'Quick responses', Expert: 'Thinks hard', Heavy: 'Team of Experts' };

/**
 * @param {Controls} controls
 * @param {boolean} isB
 */
export const pickerTrigger = ({ picker, menu }, isB) =>
  picker.quirk !== 'Missing' &&
  html`<button type="button" id="model-select-trigger" aria-label="${isB ? `Model: ${picker.choice.model}` : 'Model select'}"
    aria-haspopup="menu" aria-expanded="${String(menu === 'picker')}"${does('menu', 'picker', isB ? 'click' : 'pointerdown')}>
    <span>${picker.choice.model}</span></button>`;

/**
 * @param {Controls} controls
 * @param {boolean} isB
 */
export function pickerMenu({ picker, menu }, isB) {
  const row = (label) =>
    isB
      ? html`<div role="menuitemcheckbox" aria-checked="${String(label === picker.choice.model)}" tabindex="-1"
          ${does('model', label)}><span>${label}</span></div>`
      : html`<div role="menuitem" aria-disabled="false" tabindex="-1"${does('model', label)}>
          <span class="font-semibold">${label}</span><span>${BLURBS[label]}</span></div>`;
  return (
    menu === 'picker' &&
    html`<div role="menu" id="modes" aria-labelledby="model-select-trigger" data-replica-menu>${picker.models.map(row)}
      <div role="menuitem"${does('press', 'upgrade')}><button type="button">Upgrade</button></div>
      <div role="menuitem"><span>Custom Instructions</span></div></div>`
  );
}

/**
 * A chip shows no progress. Only Send, which is disabled meanwhile, tells that a file is still on its way.
 * @param {Controls} controls
 */
export const chips = ({ uploads }) =>
  uploads.in('waiting', 'uploading', 'done').map(
    ({ name }) => html`<div class="group/chip"><span>${name}</span>
      <button type="button" aria-label="Remove this attachment"></button></div>`,
  );

/** @param {Controls} controls */
export const privateSwitch = ({ temporary }) =>
  html`<button type="button" aria-label="${temporary ? 'Exit Private Chat' : 'Switch to Private Chat'}"
    aria-pressed="${String(temporary)}"${does('temporary')}></button>`;
