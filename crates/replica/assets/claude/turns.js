// The rows of Claude's transcript: a prompt and a reply, in the markup of layout A or B.

import { config } from '../app.js';
import { attr, html, raw } from '../dom.js';
import { iconButton, textButton } from '../labels.js';
import { icon, thumbnail } from './controls.js';
import { cards, progress } from './documents.js';

/** @typedef {import('../types.js').Turn} Turn */

const isB = config.page.layout === 'ClaudeB';

const WARNINGS = {
  ToolLimit: ['Claude reached its tool-use limit for this turn.', 'Continue'],
  Truncated: ['Claude hit the max length for a message and has paused its response.', 'Continue'],
  Overloaded: ['Due to unexpected capacity constraints, Claude is unable to respond to your message.'],
};

/**
 * @param {Turn} turn
 * @param {'human' | 'assistant'} role
 * @param {unknown} content
 */
function row({ position, signs }, role, content) {
  const own = html` data-replica="${role}-${position}" data-replica-turn="${position}"`;
  if (config.page.layout === 'ClaudeA') return html`<div data-test-render-count="1"${own}><div class="group">${content}</div></div>`;
  return html`<div data-testid="transcript-row" data-perf-row="${role}" data-index="${2 * position + Number(role !== 'human')}"
    ${attr('data-perf-row-streaming', role !== 'human' && Boolean(signs.busy) && 'true')}${own}><div role="article">${content}</div></div>`;
}

/** @param {unknown[]} buttons */
const groupOf = (buttons) =>
  html`<div role="group" aria-label="Message actions"><div><div>${buttons.map((button) => html`<div>${button}</div>`)}</div></div></div>`;

/** @param {Turn} turn */
export function promptRow(turn) {
  const files = turn.setup.files.map((file) => thumbnail(file, isB));
  const bubble = html`<div data-testid="user-message"><p class="whitespace-pre-wrap">${turn.prompt}</p></div>`;
  const heading = html`<h2 class="sr-only"${attr('data-find-omitted', isB)}>You said: ${turn.prompt.slice(0, 40)}</h2>`;
  const bar = groupOf([iconButton('Retry'), iconButton('Edit'), iconButton('Copy', { testId: 'action-bar-copy' })]);
  const content = isB ? html`<div data-cds="UserMessage" data-turn-key="${turn.ids.prompt}">${files}${bubble}</div>` : [files, bubble, bar];
  return row(turn, 'human', [heading, content]);
}

/** @param {unknown} content */
const body = (content) =>
  isB
    ? html`<div data-cds="Prose"><div data-perf-reply-text>${content}</div></div>`
    : html`<div><div class="standard-markdown">${content}</div></div>`;

/**
 * A status row for thinking or a tool, and what follows it. The caption is in the page twice.
 * @param {string} caption
 * @param {{busy?: boolean, notes?: unknown}} state
 * @param {unknown} next
 */
function afterStatus(caption, { busy, notes }, next) {
  const captions = html`<button type="button" class="group/status" aria-expanded="false"><span>${caption}</span>${isB && icon}</button>
    <span class="sr-only" role="status">${caption}</span>`;
  return isB
    ? html`<div data-cds="TurnStatus" data-testid="TurnStatus"${attr('data-state', busy && 'busy')}>${captions}${notes}</div>${next}`
    : html`<div><div><div class="row-start-1"><div>${captions}<div>${notes}</div></div></div>
        <div class="row-start-2"><div class="row-start-1">${next}</div></div></div></div>`;
}

/** @param {Turn} turn */
function blocks(turn) {
  const [first, ...later] = turn.html.parts.map((part) => body(raw(part)));
  const thought = { busy: Boolean(turn.thinking), notes: turn.html.comments.map((comment) => body(raw(comment))) };
  return [
    turn.hasThought ? afterStatus(turn.thinking ?? 'Weighed the question', thought, first) : first,
    progress(turn),
    turn.document?.stage === 'Report' && body(html`<p>Your report is ready.</p>`),
    cards(turn),
    later.map((next) => afterStatus('Searched the web', {}, next)),
  ];
}

/**
 * The same element carries failures and mere hints.
 * @param {Turn} turn
 */
function warning({ ending, parts }) {
  const failure = ending?.kind.startsWith('Error') && [ending.text, ending.kind === 'Error' && 'Retry'];
  const hint = ending && parts.some(({ markdown }) => markdown.includes('```')) && ['Claude cannot run the code that it writes.'];
  const [words, button] = WARNINGS[ending?.kind] || failure || hint || [];
  return words && html`<div data-testid="message-warning"><span>${words}</span>${button && textButton(button, button.toLowerCase())}</div>`;
}

/** @param {Turn} turn */
function bar({ signs, ending }) {
  if (ending?.kind === 'Stopped') {
    return html`<div><span>Claude’s response was interrupted.</span><button type="button">Edit prompt</button>
      ${textButton('Try again', 'retry')}</div>`;
  }
  const copy = iconButton('Copy', { does: 'copy', testId: !isB && 'action-bar-copy' });
  const retry = iconButton('Retry', { does: 'retry', testId: 'action-bar-retry' });
  if (!isB) return signs.bar && groupOf([copy, iconButton('Give positive feedback'), retry]);
  return (
    signs.bar &&
    html`<div><div data-cds="MessageActions" role="toolbar" aria-label="Message actions" data-testid="message-actions">
      ${copy}${retry}<time>1 minute ago</time></div></div>`
  );
}

/** @param {Turn} turn */
export function replyRow(turn) {
  const { signs, ending, parts, ids } = turn;
  const flag = attr('data-is-streaming', ending?.kind !== 'NoDoneMark' && String(!signs.complete && !ending));
  const heading = html`<h2 class="sr-only"${attr('data-find-omitted', isB)}>Claude responded: ${parts[0]?.markdown.slice(0, 40)}</h2>`;
  const content = isB
    ? html`<div data-cds="AssistantMessage" data-testid="assistant-message" data-turn-key="${ids.prompt}-hub-reply"${flag}>
        ${heading}<div data-transcript-engine-root>${blocks(turn)}</div>${warning(turn)}${bar(turn)}</div>`
    : html`<div class="contents"><div class="group"${flag}>${heading}<div class="font-claude-response">${blocks(turn)}</div>
        ${warning(turn)}</div></div>${bar(turn)}`;
  return row(turn, 'assistant', content);
}
