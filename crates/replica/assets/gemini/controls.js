// The controls of Gemini's composer: the picker with its thinking levels, the tools menu and the files.

import { does } from '../controls.js';
import { attr, html } from '../dom.js';

/** @typedef {import('../controls.js').Controls} Controls */

const BLURBS = {
  '3.5 Flash-Lite': 'Fastest answers',
  '3.8 Flash': 'All-around help',
  '3.1 Pro': 'Advanced reasoning',
  Low: 'Quick and efficient',
  Medium: 'Balanced depth',
  High: 'Extra thorough',
};

/** @param {Controls} controls */
export function pickerTrigger({ picker, menu }) {
  const short = picker.choice.model.replace(/^[\d.]+ /, '');
  return (
    picker.quirk !== 'Missing' &&
    html`<button data-test-id="bard-mode-menu-button" aria-label="Open mode picker, currently ${short}"
      aria-haspopup="menu" aria-expanded="${String(menu === 'picker')}"${does('menu', 'picker')}>
      <span class="picker-primary-text">${short}</span></button>`
  );
}

/** @param {Controls} controls */
function pickerMenu({ picker, submenu }) {
  const content = (label, blurb) =>
    html`<gem-menu-item-content><span class="label">${label}</span><span class="sublabel">${blurb}</span>
    </gem-menu-item-content>`;
  const row = (what) => (label, i) => {
    const id = what === 'model' && `${picker.is('Locked', label) ? 'upsell_' : ''}56fdd19931281${i}`;
    return html`<gem-menu-item role="menuitem" tabindex="-1"${attr('data-mode-id', id)}
      ${attr('class', label === picker.choice[what] && 'selected')} aria-disabled="${String(picker.is('Capped', label))}"
      ${does(what, label)}>${content(label, BLURBS[label])}</gem-menu-item>`;
  };
  return html`<gem-menu role="menu" data-test-id="gem-mode-menu" data-visible="true" data-replica-menu>
      ${picker.models.map(row('model'))}
      <gem-menu-item role="menuitem" tabindex="-1" value="thinking_level" aria-haspopup="menu" aria-controls="levels"
        aria-expanded="${String(submenu)}"${does('submenu')}>${content('Thinking level', picker.choice.effort)}
      </gem-menu-item></gem-menu>
    <gem-menu role="menu" id="levels" data-visible="${String(submenu)}" data-replica-menu="sub">
      ${picker.efforts.map(row('effort'))}</gem-menu>`;
}

/** @param {import('../types.js').Scene} scene */
const toolsMenu = ({ controls, config }) =>
  html`<div role="menu" id="tools" data-replica-menu>
    <button role="menuitem" data-test-id="local-images-files-uploader-button"${does('chooseFiles')}>Upload files</button>
    ${config.page.tools !== 'Missing' &&
    html`<button role="menuitemcheckbox" aria-checked="${String(controls.tool === 'research')}"${does('tool', 'research')}>
      <mat-icon aria-hidden="true" fonticon="travel_explore" data-mat-icon-name="travel_explore"></mat-icon>
      <span class="label">Deep Research</span></button>`}</div>`;

/** @param {import('../types.js').Scene} scene */
export function menus(scene) {
  const { menu } = scene.controls;
  return (
    menu &&
    html`<div id="shield" class="backdrop cdk-overlay-backdrop cdk-overlay-backdrop-showing"${does('menu', menu)}></div>
      ${menu === 'picker' ? pickerMenu(scene.controls) : toolsMenu(scene)}`
  );
}

/** @param {Controls} controls */
export const tools = ({ menu, tool, fileInput }) =>
  html`<simplified-input-menu>
    <button aria-label="Upload &amp; tools" aria-haspopup="menu" aria-expanded="${String(menu === 'tools')}"
      ${does('menu', 'tools')}><mat-icon aria-hidden="true" fonticon="plus" data-mat-icon-name="plus"></mat-icon></button>
    ${fileInput && html`<input type="file" class="hidden" name="Filedata" multiple>`}</simplified-input-menu>
    ${tool &&
    html`<button class="toolbox-drawer-item-deselect-button" aria-label="Deselect Deep Research"${does('tool')}>
      Deep Research</button>`}`;

/**
 * A file's name is shown without its extension.
 * @param {string} name
 */
export function fileLabels(name) {
  const [, stem, extension = ''] = name.match(/^(.+?)(?:\.([^.]+))?$/s);
  return html`<div data-test-id="filename-label" class="filename-label">${stem}</div>
    <div data-test-id="extension-label" class="extension-label">${extension.toUpperCase()}</div>`;
}

/** @param {Controls} controls */
export const chips = ({ uploads }) =>
  uploads.chips.map(
    ({ name, state }) => html`<uploader-file-preview class="file-preview-chip">${fileLabels(name)}
      ${state === 'uploading' && html`<mat-progress-spinner role="progressbar"></mat-progress-spinner>`}
      ${state === 'failed' && html`<mat-icon fonticon="error" data-mat-icon-name="error"></mat-icon>`}
      <button aria-label="Remove file ${name}"></button></uploader-file-preview>`,
  );
