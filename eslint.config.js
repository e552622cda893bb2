import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', '**/dist/'] },
  js.configs.recommended,
  { files: ['crates/**/*.js', 'tests/editors/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['tests/mcp-client/*'], languageOptions: { globals: globals.node } },
  // The page script's files are joined into one function, so they share a scope instead of importing.
  { files: ['crates/driver/page/*.js'], languageOptions: { sourceType: 'script' } },
];
