// What a Gemini turn holds besides text: a research plan, a card and its panel, generated images and files.

import { does } from '../controls.js';
import { attr, html, raw } from '../dom.js';
import { files, images } from '../made.js';

/** @typedef {import('../types.js').Scene} Scene */
/** @typedef {import('../types.js').Turn} Turn */

/** @param {unknown} content */
const attachment = (content) => html`<div class="attachment-container"><response-element>${content}</response-element></div>`;

/** @param {Turn} turn */
function plan({ document: { stage, title } }) {
  const started = stage === 'StartedPlan';
  const button = (id, label, control) =>
    html`<gem-button data-test-id="${id}"${attr('inert', started)}>
      <button aria-label="${label}"${attr('disabled', started)} data-replica="${control}"></button></gem-button>`;
  return html`<deep-research-confirmation-widget><div class="container hide-from-message-actions">
    <div role="heading" aria-level="3" data-test-id="title">${title}</div>
    <div data-test-id="research-steps">${['Research Websites', 'Analyze Results', 'Create Report'].map(
      (step) => html`<div class="research-step"><div class="research-step-title">${step}</div></div>`,
    )}</div>
    ${button('edit-button', 'Edit the research plan', 'other-research-control')}
    ${button('confirm-button', 'Start research', 'start')}</div></deep-research-confirmation-widget>`;
}

/** @param {Turn} turn */
const card = ({ ids, document: { stage, title } }) =>
  html`<immersive-entry-chip><gem-processing-card role="status" class="${stage === 'Running' ? 'processing' : 'completed'}"
    ${does('panel', ids.reply)}><div class="container"><span class="card-title">${title}</span><div class="body-area">
      <span class="current-step">${stage === 'Running' ? 'Researching 12 websites' : 'Jan 5, 9:50 AM'}</span>
    </div></div></gem-processing-card></immersive-entry-chip>`;

/**
 * The picture on the page is a preview. Only the button gives the image itself.
 * @param {Scene} scene
 * @param {string} id
 */
function image({ controls }, id) {
  const source = controls.blobs.of(`/replica/preview?${id}`);
  return html`<generated-image><single-image class="generated-image large">
    <button class="image-button"><img class="image${source && ' loaded'}" alt="Image of "${attr('src', source)}></button>
    <div class="generated-image-controls hide-from-message-actions"><download-generated-image-button>
      <button aria-label="Download full size image" data-test-id="download-generated-image-button"${does('download', id)}>
      </button></download-generated-image-button></div></single-image></generated-image>`;
}

/** @param {{name: string}} file */
const fileChip = ({ name }) =>
  html`<generated-file><div class="chip-lr clickable">
    <div data-test-id="file-name" class="file-name-lr" title="${name}">${name.replace(/\.\w+$/, '')}</div>
    <div class="file-type-lr">${name.split('.').at(-1).toUpperCase()}</div>
    <button data-test-id="open-button" class="open-button"><span>Open</span></button></div></generated-file>`;

/**
 * @param {Scene} scene
 * @param {Turn} turn
 */
export const attachments = (scene, turn) =>
  [
    ...(turn.document ? [turn.document.stage.endsWith('Plan') ? plan(turn) : card(turn)] : []),
    ...images(turn).map(({ id }) => image(scene, id)),
    ...files(turn).map(fileChip),
  ].map(attachment);

/**
 * @param {string} name
 * @param {[title: string, url: string][]} sources
 */
const sourceList = (name, sources) =>
  html`<div class="source-list ${name}">${sources.map(
    ([title, url]) => html`<browse-web-item><a data-test-id="browse-web-item-link" href="${url}">
      <div data-test-id="domain-name" class="display-name">${new URL(url).host}</div>
      <div data-test-id="sub-title" class="sub-title">${title}</div>
      <span class="cdk-visually-hidden">Opens in a new window</span></a></browse-web-item>`,
  )}</div>`;

/**
 * The chat's first document opens by itself, and stays until another's card is clicked.
 * @param {Scene} scene
 */
export function panel({ controls, config, turns }) {
  const ready = turns.filter((turn) => ['Report', 'Canvas'].includes(turn.document?.stage));
  const turn = ready.find(({ ids }) => ids.reply === controls.panel) ?? (!config.page.panelShut && ready[0]);
  if (!turn) return null;
  const toolbar = html`<toolbar><h2 class="title-text">${turn.document.title}</h2>
    <button data-test-id="export-menu-button" aria-haspopup="menu">Share &amp; Export</button></toolbar>`;
  if (turn.document.stage === 'Canvas') {
    return html`<immersive-panel><extended-response-panel>${toolbar}<immersive-editor>
      <div class="ProseMirror" contenteditable="true">${raw(turn.html.document)}</div>
    </immersive-editor></extended-response-panel></immersive-panel>`;
  }
  return html`<immersive-panel><deep-research-immersive-panel>${toolbar}<response-container>
    <structured-content-container data-test-id="message-content"><message-content id="extended-response-message-content">
      <div class="markdown markdown-main-panel" id="extended-response-markdown-content" aria-busy="false">
        ${raw(turn.html.document)}</div></message-content></structured-content-container>
    <div aria-hidden="true" class="end-of-report-marker"></div>
    <deep-research-source-lists>${sourceList('used-sources', turn.sources)}
      ${sourceList('unused-sources', [['Read but not cited', 'https://unused.example.org/']])}</deep-research-source-lists>
    </response-container></deep-research-immersive-panel></immersive-panel>`;
}
