// Scrolls to bring in what the page mounts only while it is in view.
/* global changes, nextChange, noteChange, survey */
/* exported unfoldedCode, seek, unfold */

/** @type {WeakMap<Element, {code: string, height: number}>} */
const unfolded = new WeakMap();

/**
 * The whole of a virtualised code block, unless the block has grown or shrunk since it was scrolled.
 * @param {Element} element
 * @returns {string | undefined}
 */
function unfoldedCode(element) {
  const known = unfolded.get(element);
  return known && Math.abs(known.height - element.scrollHeight) < 4 ? known.code : undefined;
}

/**
 * Sets the scroller's position, because rows that are placed absolutely ignore `scrollIntoView`.
 * @param {Probe} probe
 * @param {number} attempt
 */
function seek(probe, attempt) {
  const { copied, focused } = survey(probe);
  const spacer = focused && copied.slice(0, 3).find((row) => !row.firstElementChild);
  if (spacer) {
    spacer.scrollIntoView({ block: 'start', behavior: 'instant' });
    return;
  }
  let scroller = copied.at(-1)?.parentElement;
  /** @param {Element} element */
  const scrolls = (element) => element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);
  while (scroller && !scrolls(scroller)) scroller = scroller.parentElement;
  const moved = scroller ?? document.scrollingElement;
  if (!moved) return;
  // Our turn is nearly always the last. If it is not, the search goes upwards.
  const top = attempt < 3 || focused ? moved.scrollHeight : moved.scrollTop - moved.clientHeight * 0.9;
  moved.scrollTo({ top, behavior: 'instant' });
}

/**
 * Scrolls `target` into view, and gives the page a moment to mount what that uncovers.
 * @param {Element} target
 */
async function uncover(target) {
  const before = changes.dom;
  target.scrollIntoView({ block: 'start', behavior: 'instant' });
  await nextChange(() => changes.dom > before, 300);
}

/**
 * Collects a block's lines from the top, always going on from the last line that it has.
 * @param {Element} content
 * @param {VirtualCode} shape
 * @returns {Promise<string | undefined>}
 */
async function scrollThrough(content, shape) {
  const until = performance.now() + 12_000;
  const parts = () => [...content.querySelectorAll(`${shape.line},${shape.gap}`)];
  /** @param {Element} part */
  const offset = (part) => part.getBoundingClientRect().top - content.getBoundingClientRect().top;
  /** @type {string[]} */
  const lines = [];
  /** @type {{line: Element, text: string, offset: number} | undefined} */
  let last;
  for (let stuck = 0; stuck < 4 && performance.now() < until && content.isConnected; ) {
    const mounted = parts();
    const known = last;
    // An editor keeps the nodes of lines that stay mounted. A page that redraws them keeps their places.
    let at = mounted.findIndex((part) => part === known?.line && part.textContent === known.text);
    if (known && at < 0) at = mounted.findIndex((part) => part.matches(shape.line) && Math.abs(offset(part) - known.offset) < 4);
    if (known && at < 0) return undefined;
    const before = lines.length;
    for (at += 1; at < mounted.length && !mounted[at].matches(shape.gap); at++) {
      last = { line: mounted[at], text: mounted[at].textContent ?? '', offset: offset(mounted[at]) };
      lines.push(last.text);
    }
    if (at === mounted.length) return lines.join('\n');
    stuck = lines.length > before ? 0 : stuck + 1;
    await uncover(last?.line.isConnected ? last.line : mounted[at]);
  }
  return undefined;
}

/** @param {Probe} probe */
async function unfold(probe) {
  const shape = probe.virtualCode;
  if (!shape) return;
  const blocks = survey(probe).copied.flatMap((row) => [...row.querySelectorAll(shape.content)]);
  const content = blocks.find((block) => block.querySelector(shape.gap) && unfoldedCode(block) === undefined);
  const code = content && (await scrollThrough(content, shape));
  if (content && code !== undefined) unfolded.set(content, { code, height: content.scrollHeight });
  noteChange(true);
}
