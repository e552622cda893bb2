// The words on the sites' controls, in the page's language, and the buttons that carry them.

import { attr, html } from './dom.js';

const CHINESE = {
  'Ask ChatGPT': '询问 ChatGPT',
  'Ask Grok anything': '向 Grok 提任何问题',
  'Bad response': '错误回复',
  Chat: '聊天',
  'Chat with ChatGPT': '与 ChatGPT 聊天',
  'ChatGPT said:': 'ChatGPT 说：',
  'Composer mode': '输入模式',
  Copy: '复制',
  'Copy message': '复制消息',
  'Copy prompt': '复制提示',
  'Copy response': '复制回复',
  Dictate: '听写',
  'Enter a prompt for Gemini': '为 Gemini 输入提示',
  'Gemini said': 'Gemini 说',
  'Good response': '最佳回复',
  'Got it': '知道了',
  'Log in': '登录',
  'Message Grok': '给 Grok 发消息',
  'More actions': '更多操作',
  'Open profile menu': '打开个人资料菜单',
  'Read aloud': '朗读',
  Regenerate: '重新生成',
  'Regenerate response': '重新生成回复',
  'Response actions': '回复操作',
  'Response complete': '回复已完成',
  Retry: '重试',
  Send: '发送',
  'Send message': '发送消息',
  'Send prompt': '发送提示',
  Share: '分享',
  'Sign in': '登录',
  'Sign up': '注册',
  'Sign up for free': '免费注册',
  'Start Voice': '开始语音',
  Stop: '停止',
  'Stop answering': '停止生成',
  'Stop model response': '停止模型響應',
  'Stop response': '停止回答',
  Submit: '提交',
  Thinking: '正在思考',
  'Thinking failed': '无法思考',
  Work: '工作',
  'You said': '你说',
  'You said:': '你说：',
};

let words = {};

/** @param {'English' | 'Chinese'} language */
export function speak(language) {
  words = language === 'Chinese' ? CHINESE : {};
  document.documentElement.lang = language === 'Chinese' ? 'zh-CN' : 'en';
}

/** @param {string} english */
export const t = (english) => words[english] ?? english;

/**
 * A button that shows only an icon.
 * @param {string} label
 * @param {{does?: string, testId?: string}} [options] `does` names the control to the page's own handler.
 */
export const iconButton = (label, { does, testId } = {}) =>
  html`<button type="button" aria-label="${t(label)}"${attr('data-testid', testId)}${attr('data-replica', does)}>
    <svg></svg></button>`;

/**
 * @param {string} text
 * @param {string} does
 * @param {string} [testId]
 */
export const textButton = (text, does, testId) =>
  html`<button type="button"${attr('data-testid', testId)} data-replica="${does}">${t(text)}</button>`;
