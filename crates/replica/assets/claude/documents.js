// What Claude keeps out of a reply's text: artifacts, files and Research, each a card that opens in the side panel.

import { does } from '../controls.js';
import { html, raw } from '../dom.js';
import { files } from '../made.js';

/** @typedef {import('../types.js').Turn} Turn */

/**
 * @param {Turn} turn
 * @returns {{id: string, title: string, preview?: string, content?: string}[]} A file has no content to show.
 */
function documents(turn) {
  const { ids, artifacts = [], document, html: rendered } = turn;
  const written = artifacts.map((artifact, at) => [artifact, rendered.artifacts[at]]);
  if (document?.stage === 'Report') written.push([document, rendered.document]);
  return [
    ...written.map(([{ title, markdown }, content], at) => ({ id: `${ids.reply}-${at}`, title, preview: markdown.slice(0, 60), content })),
    ...files(turn).map(({ id, name }) => ({ id, title: name })),
  ];
}

/** @param {Turn} turn */
export const cards = (turn) =>
  documents(turn).map(
    ({ id, title, preview, content }) => html`<div><div role="button" tabindex="0" aria-label="Preview contents"${does('panel', id)}>
      <div class="artifact-block-cell"><div><div><div class="line-clamp-1">${title}</div>
        <div class="line-clamp-1">${content ? 'Document' : 'Code'}</div></div></div>
        <div>${content ? html`<div>${preview}</div>` : html`<button aria-label="Download"${does('download', id)}>Download</button>`}</div>
      </div></div></div>`,
  );

/** @param {Turn} turn */
export const progress = ({ document }) =>
  document &&
  html`<div><button type="button"><div title="${document.title}">${document.title}</div>
    <div>${document.stage === 'Report' ? 'Research complete' : 'Gathering sources'}<span>•</span>
      <div title="108 sources">108 sources</div><span>•</span><div class="tabular-nums">3m 31s</div></div></button></div>`;

/**
 * It has no title. Until a card is clicked, it shows the last document that was written while the page was open.
 * @param {import('../types.js').Scene} scene
 */
export function panel({ turns, controls, config }) {
  const latest = !config.page.panelShut && turns.filter((turn) => turn.localId).flatMap(documents).at(-1);
  const shown = turns.flatMap(documents).find(({ id }) => id === controls.panel) ?? latest;
  return (
    shown &&
    html`<div data-replica="panel"><div><button type="button">Copy</button><button type="button">Publish</button></div>
      ${shown.content &&
      html`<div id="markdown-artifact" class="font-claude-response" tabindex="0">
        <div><div class="standard-markdown">${raw(shown.content)}</div></div></div>`}</div>`
  );
}
