// Builds markup, and paints it with as few changes as a real site's framework would make.

/** Markup that is safe to insert as it is. */
export class Html {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** @param {string} text Markup that the server has rendered. */
export const raw = (text) => new Html(text);

/**
 * A template whose values are escaped. Lists are joined, and `false`, `null` and `undefined` leave nothing.
 * A line break between tags is dropped; one inside a tag is a space.
 * @param {TemplateStringsArray} strings
 * @param {...unknown} values
 */
export function html(strings, ...values) {
  const tidy = (part) => part.replace(/(^|>)\n\s*(?=<|$)/g, '$1').replace(/\n\s*/g, ' ');
  return new Html(strings.map((part, i) => tidy(part) + markup(values[i])).join(''));
}

/**
 * An attribute that is left out when its value is `false`, `null` or `undefined`, and bare when it is `true`.
 * @param {string} name
 * @param {unknown} value
 */
export function attr(name, value) {
  return raw(value === false || value == null ? '' : ` ${name}="${value === true ? '' : markup(value)}"`);
}

/** @param {unknown} value */
function markup(value) {
  if (value instanceof Html) return value.text;
  if (Array.isArray(value)) return value.map(markup).join('');
  if (value === false || value == null) return '';
  return String(value).replace(/[&<>"\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

let trusting = false;

/**
 * For a page that enforces Trusted Types, and no other: ProseMirror passes each paste through a default policy if
 * there is one, and this one would empty it.
 */
export function installPolicy() {
  const ifTrusting = (text) => (trusting ? text : null);
  trustedTypes.createPolicy('default', { createHTML: ifTrusting, createScriptURL: ifTrusting });
}

/**
 * Lets the page's own code past Trusted Types. Anyone else's assignment to `innerHTML` still throws.
 * @template T
 * @param {() => T} action
 */
export function trusted(action) {
  trusting = true;
  try {
    return action();
  } finally {
    trusting = false;
  }
}

/** @param {string} text */
export function parse(text) {
  const template = document.createElement('template');
  trusted(() => (template.innerHTML = text));
  return template.content;
}

const KEYS = ['data-replica', 'data-turn-key', 'data-turn-id-container', 'data-plane-row', 'id'];

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const key = KEYS.find((name) => node.hasAttribute(name));
  return `${node.nodeName} ${key ? node.getAttribute(key) : node.attributes[0]?.name}`;
}

/**
 * Makes the children of `live` like those of `next`. A node that stays is never moved, so it keeps its focus.
 * @param {Node} live
 * @param {Node} next
 */
export function morph(live, next) {
  let cursor = live.firstChild;
  const removeUntil = (end) => {
    while (cursor !== end) {
      const gone = cursor;
      cursor = cursor.nextSibling;
      gone.remove();
    }
  };
  for (const wanted of [...next.childNodes]) {
    const key = identity(wanted);
    let match = cursor;
    while (match && identity(match) !== key) match = wanted instanceof Element ? match.nextSibling : null;
    if (match) {
      removeUntil(match);
      update(match, wanted);
      cursor = match.nextSibling;
    } else {
      live.insertBefore(wanted, cursor);
    }
  }
  removeUntil(null);
}

/**
 * @param {Node} live
 * @param {Node} next
 */
function update(live, next) {
  if (!(live instanceof Element)) {
    if (live.nodeValue !== next.nodeValue) live.nodeValue = next.nodeValue;
    return;
  }
  // An editor owns its element once it is mounted.
  if (live.dataset.replica === 'editor' || live.isEqualNode(next)) return;
  for (const name of live.getAttributeNames()) if (!next.hasAttribute(name)) live.removeAttribute(name);
  for (const { name, value } of next.attributes) if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  morph(live, next);
}
