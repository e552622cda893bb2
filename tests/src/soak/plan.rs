//! Everything about one run that follows from its seed.

use fastrand::Rng;
use lastword_replica::{Layout, Site, Wire};

use super::timeline::SETTLE_MS;
use super::{Fault, Strike, Timeline};

#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub layout: Layout,
    pub wire: Wire,
    pub chat: Chat,
    pub style: Style,
    /// The browser is one that the user started, unless a fault kills it.
    pub attached: bool,
    /// The prompt goes from a page that the keeper has loaded ahead.
    pub ready_tab: bool,
    pub timeline: Timeline,
    pub strikes: Vec<Strike>,
}

/// Where the prompt goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chat {
    New,
    /// A session that has had one answer.
    FollowUp,
    /// A chat that was begun by hand, named by its URL.
    Joined,
}

/// The commands that the caller prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Ask,
    SendThenPoll,
    SendThenWatch,
    /// `ask` and `poll`, each with a timeout of two seconds.
    ShortWaits,
}

impl Plan {
    pub fn draw(seed: u64) -> Self {
        Self::draw_on(seed, &Layout::SIGNED_IN)
    }

    /// The same seed gives another plan on other layouts.
    pub fn draw_on(seed: u64, layouts: &[Layout]) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let layout = one_of(rng, layouts);
        let changed = [Wire::InWorker, Wire::Moved, Wire::UnknownFormat, Wire::Unheard].map(|wire| (1, wire));
        let other = (2 * usize::from(layout.site() == Site::Claude), Wire::Alternative);
        let wire = weighted(rng, &[&[(6, Wire::Known), other], &changed[..]].concat());
        let chat = weighted(rng, &[(7, Chat::New), (1, Chat::FollowUp), (2, Chat::Joined)]);
        let styles = [(6, Style::Ask), (2, Style::SendThenPoll), (1, Style::SendThenWatch), (1, Style::ShortWaits)];
        let style = weighted(rng, &styles);
        let faults = Fault::draw(rng);
        let timeline = Timeline::draw(rng, layout.site(), &faults);
        let timed = faults.into_iter().filter(|fault| *fault != Fault::CutStream);
        let strikes = timed.map(|fault| Strike::draw(rng, fault, timeline.beats.len())).collect();
        Self { seed, layout, wire, chat, style, attached: rng.usize(..5) == 0, ready_tab: false, timeline, strikes }
    }

    /// Only a new chat in lastword's own browser can have one.
    #[must_use]
    pub fn with_ready_tab(self) -> Self {
        Self { chat: Chat::New, attached: false, ready_tab: true, ..self }
    }

    /// The rules' timings, which are short.
    pub(super) fn timing(&self) -> [(&'static str, u64); 6] {
        [
            ("settleMs", SETTLE_MS),
            ("unreadableSettleMs", 3500),
            ("reloadMs", 700),
            ("stallMs", 12_000),
            ("readyMs", 20_000),
            ("commitMs", 6000),
        ]
    }
}

pub(super) fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub(super) fn weighted<T: Copy>(rng: &mut Rng, choices: &[(usize, T)]) -> T {
    let tickets: Vec<T> = choices.iter().flat_map(|&(weight, choice)| std::iter::repeat_n(choice, weight)).collect();
    one_of(rng, &tickets)
}
