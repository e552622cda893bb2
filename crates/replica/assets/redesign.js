// Renames a page's markup, as the sites do without notice. The page works as before for a person.

/**
 * @param {string} markup
 * @param {?('Everything' | 'DoneMark' | 'Composer' | 'DoneMarkAndComposer')} renamed
 * @param {import('./types.js').Layout['hooks']} hooks
 */
export function redesign(markup, renamed, hooks) {
  if (!renamed) return markup;
  if (renamed === 'Everything') {
    return markup
      .replace(/ (data-(?!replica)[\w-]+|id|class|name|aria-label|href)(="[^"]*")?(?=[ >])/g, (_, name) => ` x-${name}`)
      .replace(/<(\/?)(\w+-[\w-]+)/g, '<$1x-$2');
  }
  const rename = (hook) => hook.replace(/[\w-]+(?="?$)/, (word) => [...word.replaceAll('-', '')].reverse().join(''));
  const chosen = renamed === 'DoneMarkAndComposer' ? [...hooks.DoneMark, ...hooks.Composer] : hooks[renamed];
  return chosen.reduce((text, hook) => text.replaceAll(hook, rename(hook)), markup);
}
