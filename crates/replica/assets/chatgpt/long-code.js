// CodeMirror keeps only the lines near the view in the page, and a `.cm-gap` for each run of the others.

const SCROLLER = '.chatgpt-code-scrollport';
const LINES_KEPT = 36;
const LINES_ABOVE = 8;
/** As in style.css. */
const LINE_HEIGHT = 20;

/** @param {DocumentFragment} next */
export function trimLongCode(next) {
  const live = document.querySelectorAll(SCROLLER);
  next.querySelectorAll(`${SCROLLER} .cm-content`).forEach((content, i) => {
    const lines = [...content.children];
    const firstInView = Math.floor((live[i]?.scrollTop ?? 0) / LINE_HEIGHT);
    const first = Math.max(0, Math.min(firstInView - LINES_ABOVE, lines.length - LINES_KEPT));
    const kept = lines.slice(first, first + LINES_KEPT);
    content.replaceChildren(...gap(first), ...kept, ...gap(lines.length - first - kept.length));
  });
}

/** @param {number} lines */
function gap(lines) {
  const element = document.createElement('div');
  element.className = 'cm-gap';
  element.style.height = `${lines * LINE_HEIGHT}px`;
  return lines > 0 ? [element] : [];
}
