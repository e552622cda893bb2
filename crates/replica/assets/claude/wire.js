// The requests that Claude's page makes, on either of its transports.

/** @typedef {import('../types.js').Config} Config */

const SERVICE = '/claudeai-rpc/anthropic.bard.api.v1alpha.ConversationService';
const CHATS = '/api/organizations/00000000-0000-4000-a000-0000000000aa/chat_conversations';
const RETRY_MS = 400;

/** @param {Config['page']} page */
const hasTimeline = ({ layout, wire }) => (layout === 'ClaudeB') !== (wire === 'Alternative');

/** @type {import('../wire.js').Connect} */
export function claude({ streamOrigin, load, chat, page }, refused) {
  const post = async (usual, moved, body) => {
    const response = await fetch(`${streamOrigin}${page.wire === 'Moved' ? moved : usual}?load=${load}`, { method: 'POST', body });
    if (response.status === 429) refused();
    await response.arrayBuffer();
  };
  const follow = () =>
    post(`${SERVICE}/StreamTimeline`, '/moved/claude/follow').then(
      () => void follow(),
      () => setTimeout(follow, RETRY_MS),
    );
  if (hasTimeline(page)) follow();
  const addresses = hasTimeline(page)
    ? [`${SERVICE}/PerformAction`, '/moved/claude/act']
    : [`${CHATS}/${chat}/completion`, '/moved/claude/answer'];
  return {
    // What the page shows of a broken stream is for the script to say.
    send: (prompt, id, setup) => post(...addresses, JSON.stringify({ load, prompt, id, setup })).catch(() => {}),
    resume() {},
  };
}

/**
 * The timeline brings the chat by itself. Where that cannot be read, one opening of it stands for the saved chat.
 * @param {Config} config
 * @returns {Promise<Response> | undefined}
 */
export function loadChat({ load, chat, page }) {
  if (!hasTimeline(page)) return fetch(`${CHATS}/${chat}?tree=True&rendering_mode=messages&render_all_tools=true`);
  if (!['Unheard', 'UnknownFormat'].includes(page.wire)) return undefined;
  return fetch(`${SERVICE}/StreamTimeline?load=${load}&once=true`, { method: 'POST' });
}
