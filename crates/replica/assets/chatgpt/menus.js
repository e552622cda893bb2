// ChatGPT's plus menu and chat menu, and what they leave in the composer.

import { does } from '../controls.js';
import { attr, html } from '../dom.js';

/** @typedef {import('../controls.js').Controls} Controls */
/** @typedef {import('../types.js').Scene} Scene */

const TOOLS = {
  research: { label: 'Deep research', blurb: 'Get a detailed report', id: 'plugin:connector_openai_deep_research' },
  search: { label: 'Web search', blurb: 'Find real-time news and info', id: 'search', short: 'Search' },
};

/**
 * @param {Controls} controls
 * @param {'tools' | 'chat'} name
 */
export const opens = ({ menu }, name) =>
  html` aria-haspopup="menu" aria-expanded="${String(menu === name)}"${does('menu', name, 'pointerdown')}`;

/**
 * A tool as the editor and a sent prompt show it.
 * @param {keyof TOOLS} tool
 */
export function inlinePill(tool) {
  const { id, label, short } = TOOLS[tool];
  return html`<span data-inline-selection-pill contenteditable="false" data-id="${id}" data-system-hint-type="${id}"
    data-keyword="${short ?? label}" data-replica-tool="${tool}"><span class="truncate">${short ?? label}</span></span>`;
}

/** @param {Controls} controls */
export function footerPill({ tool }) {
  const name = tool && (TOOLS[tool].short ?? TOOLS[tool].label);
  return tool && html`<button id="tool" type="button" aria-label="${name}, click to remove"${does('tool')}>${name}</button>`;
}

/**
 * @param {Scene} scene
 * @param {boolean} classic
 */
export function toolsMenu({ controls, config }, classic) {
  const row = (role, action, content) =>
    classic
      ? html`<div role="${role}" class="__menu-item" tabindex="-1"${action}>${content}</div>`
      : html`<button type="button"${action}>${content}</button>`;
  const tools = Object.entries(config.page.tools === 'Missing' ? {} : TOOLS).map(([tool, { label, blurb }]) =>
    row('menuitemradio', does('tool', tool), html`<span>${label}</span><span>${blurb}</span>`),
  );
  return (
    controls.menu === 'tools' &&
    html`<div role="menu" id="radix-tools" data-state="open" data-replica-menu>
      ${row('menuitem', does('chooseFiles'), html`<span>Add photos &amp; files</span>`)}${tools}</div>`
  );
}

/** @param {Controls} controls */
export const chatMenu = ({ menu }) =>
  menu === 'chat' &&
  html`<div role="menu" id="radix-chat" aria-labelledby="chat-menu" data-state="open" data-replica-menu>
    <div role="menuitem" tabindex="-1"${does('press', 'delete')}>Delete</div>
    <div role="menuitem" tabindex="-1"${does('archive')}>Archive</div></div>`;

/** @param {Controls} controls */
export function toast({ toast: text, uploads }) {
  const [failed] = uploads.in('failed');
  const shown = failed ? `Unable to upload ${failed.name}` : text;
  return shown && html`<div id="toast" role="alert" data-testid="toast">${shown}</div>`;
}

/**
 * @param {Controls} controls
 * @param {boolean} classic
 */
export const chips = ({ uploads }, classic) =>
  uploads.in('waiting', 'uploading', 'done').map(({ name, state }) => {
    const progress = state === 'uploading' && html`<span role="progressbar"></span>`;
    return classic
      ? html`<div role="group" aria-label="${name}"><div>${name}</div>${progress}
          <button type="button" aria-label="Remove file"></button></div>`
      : html`<div class="group/composer-attachment"${attr('aria-busy', state === 'uploading' && 'true')}>
          <button type="button" aria-label="${name}"></button>${progress}
          <button type="button" aria-label="Remove ${name}"></button></div>`;
  });
