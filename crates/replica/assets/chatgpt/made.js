// What a ChatGPT turn holds besides text: the research frame, generated images and files.

import { config } from '../app.js';
import { does } from '../controls.js';
import { attr, html } from '../dom.js';
import { downloadUrl, files, images } from '../made.js';

/** @typedef {import('../types.js').Scene} Scene */
/** @typedef {import('../types.js').Turn} Turn */

const SANDBOX = 'connector-openai-deep-research.web-sandbox.oaiusercontent.localhost';

/** @param {string} id */
const imageUrl = (id) => `/backend-api/estuary/content?id=${id}`;

/**
 * @param {Turn} turn
 * @param {boolean} classic
 */
export const frame = (turn, classic) =>
  turn.document &&
  html`<div${attr(classic ? 'data-conversation-screenshot-content' : 'data-mcp-app-frame', true)}>
    <iframe title="${classic ? 'internal://deep-research' : 'Deep research'}" width="700" height="400"
      sandbox="allow-scripts allow-same-origin allow-forms"
      src="http://${SANDBOX}:${location.port}/replica/sandbox?load=${config.load}&amp;reply=${turn.ids.reply}"></iframe></div>`;

/**
 * The classic page stacks several copies of each image.
 * @param {Turn} turn
 */
export const classicImages = (turn) =>
  images(turn).map(({ id }) => {
    const copy = html`<div><img alt="Generated image" src="${imageUrl(id)}"></div>`;
    return html`<div class="group/imagegen-image" id="image-${id}"><div aria-label="Generated image">${copy}${copy}</div>
      <button aria-label="Download this image"${does('download', id)}></button></div>`;
  });

/**
 * @param {Scene} scene
 * @param {Turn} turn
 */
export const gallery = ({ controls }, turn) =>
  images(turn).length > 0 &&
  html`<div data-response-body="${turn.ids.reply}" data-chatgpt-search-message-ids="${turn.ids.reply}">
    <div data-testid="generated-image-gallery">${images(turn).map(
      ({ id }, i) => html`<div data-web-image-tile="true">
        <button type="button" data-testid="generated-image-preview" aria-label="Generated image ${i + 1}">
        <img alt="Generated image ${i + 1}"${attr('src', controls.blobs.of(imageUrl(id)))}></button></div>`,
    )}</div></div>`;

/**
 * The markup of one message, the last of which ends with the turn's files. In the app shell a spreadsheet opens a
 * preview, and other files download at once. The classic page has links and buttons by turns.
 * @param {Turn} turn
 * @param {number} part
 * @param {boolean} classic
 */
export function withFiles(turn, part, classic) {
  const reference = ({ id, name }, i) => {
    if (classic && i % 2 === 0) return html`<a href="${downloadUrl(id)}">${name}</a>`;
    if (classic) return html`<button class="behavior-btn"${does('download', id)}>Download ${name}</button>`;
    return html`<span role="button" tabindex="0" data-file-reference="true" data-markdown-copy-text="${name}"
      ${does(name.endsWith('.csv') ? 'panel' : 'download', id)}><span>${name}</span></span>`;
  };
  const shown = part === turn.parts.length - 1 ? files(turn) : [];
  return turn.html.parts[part] + html`${shown.map((file, i) => html`<p>${reference(file, i)}</p>`)}`.text;
}

/** @param {Scene} scene */
export function preview({ controls, turns }) {
  const file = turns.flatMap(files).find(({ id }) => id === controls.panel);
  return (
    file &&
    html`<aside id="preview" data-app-shell-focus-area="right-panel"><span title="${file.name}">${file.name}</span>
      <button type="button" aria-label="Download file"${does('download', file.id)}></button>
      <button type="button" aria-label="Close"${does('panel')}></button></aside>`
  );
}
