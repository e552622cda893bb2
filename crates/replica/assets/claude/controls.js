// The controls of Claude's composer: the picker, the menu of tools, the files and incognito.

import { does } from '../controls.js';
import { attr, html } from '../dom.js';

/** @typedef {import('../controls.js').Controls} Controls */

const OLDER_MODELS = ['Opus 4.8', 'Sonnet 5'];

export const icon = html`<span data-cds="Icon" aria-hidden="true">&#xe001;</span>`;

/** @param {Controls} controls */
export const pickerTrigger = ({ picker: { quirk, choice }, menu }) =>
  quirk !== 'Missing' &&
  html`<button type="button" id="_r_8l_" data-testid="model-selector-dropdown" aria-label="Model: ${choice.model} ${choice.effort}"
    aria-haspopup="menu" aria-expanded="${String(menu === 'picker')}"${does('menu', 'picker')}>
    <div>${choice.model}</div><span>${choice.effort}</span></button>`;

/**
 * @param {Controls} controls
 * @param {boolean} staysMounted
 */
export function pickerMenu({ picker, menu, submenu }, staysMounted) {
  const row = (what) => (label) => {
    const locked = picker.is('Locked', label);
    return html`<div role="menuitemradio" tabindex="-1" aria-checked="${String(label === picker.choice[what])}"
      ${attr('data-model-id', what === 'model' && `claude-${label.toLowerCase().replace(/[ .]/g, '-')}`)}
      ${locked ? does('press', 'upgrade') : does(what, label)}><span><span>${label}</span></span>
      ${locked && html`<span>Pro</span><span>Upgrade</span>`}${label === 'Medium' && html`<span>Default</span>`}</div>`;
  };
  const door = (name, value) =>
    html`<div role="menuitem" id="${name.replace(' ', '-')}" tabindex="-1" aria-haspopup="menu"
      aria-expanded="${String(submenu === name)}"${does('submenu', name, 'pointerover')}>
      <span>${name}</span><span><span>${value}</span>${icon}</span></div>`;
  const inner = { Effort: picker.efforts.map(row('effort')), 'More models': OLDER_MODELS.map(row('model')) }[submenu];
  const models = [...OLDER_MODELS.filter((label) => label === picker.choice.model), ...picker.models];
  return (
    (menu === 'picker' || staysMounted) &&
    html`<div role="menu" id="models" aria-labelledby="_r_8l_" data-cds="ModelSelector"${attr('data-closed', menu !== 'picker')}
        data-replica-menu><div role="group">${models.map(row('model'))}</div><div role="separator"></div>
        ${door('Effort', picker.choice.effort)}${door('More models')}</div>
      ${inner && html`<div role="menu" id="inner" aria-labelledby="${submenu.replace(' ', '-')}" data-replica-menu="sub">${inner}</div>`}`
  );
}

/** @param {Controls} controls */
export const toolsTrigger = ({ menu, tool }) =>
  html`<button type="button" id="_r_8h_" aria-label="Add files, connectors, and more" aria-haspopup="menu"
      aria-expanded="${String(menu === 'tools')}"${does('menu', 'tools')}>+</button>
    ${tool && html`<button type="button" aria-label="Research mode" aria-pressed="true"${does('tool')}></button>`}`;

/**
 * @param {Controls} controls
 * @param {?string} fault
 */
export const toolsMenu = ({ menu, tool }, fault) =>
  menu === 'tools' &&
  html`<div role="menu" id="tools" aria-labelledby="_r_8h_" data-replica-menu>
    <div role="menuitem"${does('chooseFiles')}>Add files or photos</div>
    ${fault !== 'Missing' &&
    html`<div role="menuitemcheckbox" aria-checked="${String(Boolean(tool))}"${does('tool', 'research')}>Research</div>`}</div>`;

/**
 * @param {{name: string, state?: string}} file
 * @param {boolean} isB
 */
export const thumbnail = ({ name, state }, isB) =>
  html`<div data-testid="file-thumbnail"${attr('aria-busy', state === 'uploading' && 'true')}>
    ${isB
      ? html`<div data-cds="Card"><span data-cds="CardLink" role="button" title="${name}"><bdi>${name}</bdi></span><span>3 lines</span></div>`
      : html`<button type="button"><h3>${name}</h3><p>3 lines</p></button>`}</div>`;

export const pastedCard = html`<div data-testid="file-thumbnail"><button type="button"><p>PASTED</p></button></div>`;

/**
 * @param {Controls} controls
 * @param {boolean} home
 */
export const incognito = ({ temporary }, home) =>
  temporary
    ? html`<span>Incognito chat</span><button type="button" aria-label="Exit incognito"${does('temporary')}></button>`
    : home && html`<button type="button" aria-label="Use incognito"${does('temporary')}></button>`;
