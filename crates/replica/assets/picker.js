// What each site's model picker offers, and the choice, which the account's tabs share.

const TIERS = ['Instant', 'Medium', 'High', 'Extra High', 'Pro'];

/** The row that a cap or a lock applies to. */
const DEAREST = { chatgpt: 'Pro', gemini: '3.1 Pro', grok: 'Heavy', claude: 'Fable 5.1' };

export class Picker {
  #config;
  #tabs = new BroadcastChannel('choice');
  #save;
  /** @type {{model: string, effort: string}} */
  choice;
  /** @type {?string} A variant of `PickerQuirk` in src/page.rs. */
  quirk;

  /**
   * @param {import('./types.js').Config} config
   * @param {(choice: Picker['choice']) => void} save
   * @param {() => void} changed Called when another tab has chosen.
   */
  constructor(config, save, changed) {
    this.#config = config;
    this.#save = save;
    this.quirk = config.page.picker;
    this.choice = { ...config.page.choice };
    if (this.quirk === 'Capped' && config.page.layout.startsWith('ChatGptShell')) this.choice.effort = 'Instant';
    this.#tabs.onmessage = ({ data }) => {
      this.choice = data;
      changed();
    };
  }

  get models() {
    const { site, page } = this.#config;
    if (site === 'gemini') return ['3.5 Flash-Lite', '3.8 Flash', '3.1 Pro'];
    if (site === 'claude') return ['Fable 5.1', 'Opus 5.5', 'Sonnet 5.5', 'Haiku 5.5'];
    if (site === 'grok') return ['Auto', 'Fast', 'Expert', 'Heavy'];
    return page.layout === 'ChatGptClassic' ? ['GPT-5.6 Sol', 'GPT-5.5', 'o3'] : ['GPT-6', 'GPT-5.6 Sol', 'GPT-5.5'];
  }

  get efforts() {
    if (this.#config.site === 'claude') return ['Low', 'Medium', 'High', 'Extra', 'Max'];
    if (this.#config.site === 'gemini') {
      return ['Low', 'Medium', 'High', ...(this.choice.model === '3.1 Pro' ? ['Deep Think'] : [])];
    }
    if (this.quirk === 'FourStops') return TIERS.slice(0, 4);
    if (this.quirk === 'Locked') return TIERS.toSpliced(3, 1);
    if (this.quirk === 'LegacyPro') return TIERS.toSpliced(4, 0, 'GPT-5.4 Pro');
    return this.quirk === 'OnlyLegacyPro' ? TIERS.with(4, 'GPT-5.4 Pro') : TIERS;
  }

  /**
   * @param {'Capped' | 'Locked'} state
   * @param {string} label
   */
  is(state, label) {
    return this.quirk === state && label === DEAREST[this.#config.site];
  }

  /**
   * @param {'model' | 'effort'} what
   * @param {string} label
   */
  choose(what, label) {
    if (this.quirk === 'IgnoresChoice' || this.is('Capped', label) || this.is('Locked', label)) return;
    this.choice = { ...this.choice, [what]: label };
    if (this.choice.effort === 'Deep Think' && !this.efforts.includes('Deep Think')) this.choice.effort = 'High';
    this.#save(this.choice);
    this.#tabs.postMessage(this.choice);
  }

  /** @param {number} stops How far to move ChatGPT's slider, whose ends clamp. */
  slide(stops) {
    const next = this.efforts[this.efforts.indexOf(this.choice.effort) + stops];
    if (next && this.quirk !== 'Capped') this.choose('effort', next);
  }
}
