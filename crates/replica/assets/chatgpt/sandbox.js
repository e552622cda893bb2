// Runs in the outer research frame, on a site of its own, and paints the job into a second frame inside it.

import { html, morph, parse, raw } from '../dom.js';

const query = new URLSearchParams(location.search);
const inner = document.body.appendChild(document.createElement('iframe'));
inner.id = 'root';
inner.style = 'width: 100%; height: 380px; border: 0';

const steps = html`<ul><li>Collect what growers advise</li><li>Compare the trials</li><li>Write the report</li></ul>`;

/** A counter is a reel of all ten digits, of which one is in view. */
const counter = html`<div style="display: inline-block; height: 1.2em; overflow: hidden">
  ${[...'0123456789'].map((digit) => html`<div>${digit}</div>`)}</div>`;

/** @param {import('../types.js').Turn} turn */
function content({ document: { stage, title }, html: rendered }) {
  switch (stage) {
    case 'Plan':
      return html`<section><h2>${title}</h2>${steps}<button>Edit</button><button>Cancel</button>
        <button data-replica="start"><span>Start</span> <span>59</span></button><p>Plan starts in 59 seconds.</p></section>`;
    case 'Running':
      return html`<section><h2>${title}</h2><button>Update</button>${steps}
        <p class="loading-shimmer">Researching...</p><button aria-label="Stop research"></button></section>`;
    case 'Report':
      return html`<div><div><span>Research completed in 4m · </span>${counter}<span> citations · </span>
        ${counter}<span> searches</span></div><div>${title}</div><div>${raw(rendered.document)}</div></div>`;
    default:
      return html`<div>${raw(rendered.document)}</div>`;
  }
}

const feed = new WebSocket(`ws://${location.host}/replica/feed/${query.get('load')}`);
feed.onmessage = ({ data }) => {
  const [, turn] = JSON.parse(data).find(([, { ids }]) => ids.reply === query.get('reply')) ?? [];
  if (turn?.document) morph(inner.contentDocument.body, parse(content(turn).text));
};
inner.contentDocument.addEventListener('click', ({ target }) => {
  const button = target.closest('button');
  if (button) feed.send(JSON.stringify({ press: button.dataset.replica ?? 'other-research-control' }));
});
