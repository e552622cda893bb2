//! Decides when a site's rules have found nothing for long enough that the part should be looked for by its behaviour.

use std::time::Duration;

use crate::reading::PageReading;
use crate::site::{Location, Stream};
use crate::text::shows_prompt;
use crate::time::{Debounce, Now};

/// A search that keeps finding nothing is repeated up to this many times more slowly.
const MOST_SLOWING: u32 = 8;

/// What is known of a chat besides its page.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clues {
    /// The session's prompts that may be on the page, oldest first.
    pub prompts: Vec<String>,
    /// Set once ours has gone: the ids of the prompts that were on the page before it.
    pub earlier: Option<Vec<String>>,
    pub stream: Stream,
}

/// What a page ought to show by now, and its rules do not find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lack {
    Composer,
    Send,
    /// The ids of a chat's earlier turns, without which ours could not be told from them.
    EarlierIds,
    Prompt,
    Reply,
}

impl Lack {
    fn of(reading: &PageReading, clues: &Clues, unmarked: bool) -> Option<Self> {
        let (snapshot, view) = (&reading.snapshot, &*reading.view);
        let is_on_site = matches!(reading.location, Location::Site | Location::Conversation { .. });
        if !is_on_site || !snapshot.loaded || view.booting {
            return None;
        }
        let (last, composer) = (view.exchanges.last(), view.composer.as_ref().filter(|_| view.layout.is_some()));
        let no_composer =
            (composer.is_none() && snapshot.idle && reading.obstacle().is_none()).then_some(Self::Composer);
        let Some(earlier) = &clues.earlier else {
            let Some(composer) = composer else { return no_composer };
            let is_waiting = view.in_flight.is_empty() && composer.attachments.is_empty();
            return match last {
                _ if is_waiting && composer.send.is_none() && !composer.text.trim().is_empty() => Some(Self::Send),
                _ if clues.prompts.is_empty() => None,
                None => snapshot.idle.then_some(Self::Prompt),
                Some(last) => last.id.is_none().then_some(Self::EarlierIds),
            };
        };
        let is_unsent = composer.zip(clues.prompts.last()).is_some_and(|(it, ours)| shows_prompt(&it.text, ours));
        let Some(ours) = last.filter(|last| !last.id.as_ref().is_some_and(|id| earlier.contains(id))) else {
            return (!is_unsent).then_some(Self::Prompt);
        };
        let (reply, has_text) = (&ours.reply, !ours.reply.answer.markdown.trim().is_empty());
        let is_running = !view.in_flight.is_empty() || !reply.in_flight.is_empty();
        let is_over = !is_running && !matches!(clues.stream, Stream::Open { .. });
        let is_plain = reply.problem.is_none() && !reply.research.is_shown();
        if ours.prompt.is_none() && (has_text || reply.in_flight.is_empty()) {
            Some(Self::Prompt)
        } else if is_over && is_plain && (ours.id.is_none() || !has_text || (reply.done_marks.is_empty() && !unmarked))
        {
            Some(Self::Reply)
        } else {
            no_composer
        }
    }

    /// How long a page that has not changed may take to show it.
    fn grace(self) -> Duration {
        Duration::from_millis(match self {
            Self::Composer => 2000,
            Self::Send => 1000,
            Self::EarlierIds => 0,
            Self::Prompt => 500,
            Self::Reply => 700,
        })
    }
}

/// Times what the rules fail to find.
#[derive(Default)]
pub struct DriftWatch {
    lack: Debounce<(Lack, String)>,
    /// The searches that have found nothing since the lack began.
    misses: u32,
}

impl DriftWatch {
    /// Whether this reading has lacked something for too long. `unmarked` says that the site has no done mark.
    pub fn is_overdue(&mut self, reading: &PageReading, clues: &Clues, unmarked: bool, now: Now) -> bool {
        let Some(lack) = Lack::of(reading, clues, unmarked) else {
            *self = Self::default();
            return false;
        };
        let pause = Duration::from_millis(500) * self.misses.min(MOST_SLOWING);
        self.lack.see((lack, reading.snapshot.document.clone()), now) >= lack.grace() + pause
    }

    pub fn found_nothing(&mut self) {
        self.misses += 1;
        self.lack.reset();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{START, empty_page, snapshot};
    use crate::page::{Exchange, PageView};

    fn ours(page: &mut PageView) -> &mut Exchange {
        &mut page.exchanges[0]
    }

    #[test]
    fn only_what_a_page_owes_by_now_is_looked_for() {
        type Change = fn(&mut PageView);
        let cases: [(&str, bool, Change, Option<Lack>); 10] = [
            ("a finished turn", true, |_| {}, None),
            ("a new chat", false, |page| page.exchanges.clear(), None),
            ("no composer", false, |page| page.composer = None, Some(Lack::Composer)),
            ("an app that is starting", false, |page| (page.composer, page.booting) = (None, true), None),
            ("no turn after the click", true, |page| page.exchanges.clear(), Some(Lack::Prompt)),
            ("only an earlier turn", true, |page| ours(page).id = Some("old".into()), Some(Lack::Prompt)),
            ("no done mark", true, |page| ours(page).reply.done_marks.clear(), Some(Lack::Reply)),
            ("no id", true, |page| ours(page).id = None, Some(Lack::Reply)),
            (
                "a turn that is running",
                true,
                |page| (ours(page).reply, page.in_flight) = (Default::default(), vec!["stop".into()]),
                None,
            ),
            (
                "a prompt that is pending",
                true,
                |page| {
                    *ours(page) = Exchange::default();
                    ours(page).reply.in_flight.push("pending".into());
                },
                None,
            ),
        ];
        for (name, sent, change, expected) in cases {
            let mut turn = Exchange { id: Some("u1".into()), prompt: Some("Tea?".into()), ..Exchange::default() };
            (turn.reply.answer.markdown, turn.reply.done_marks) = ("Yes.".into(), vec!["copy".into()]);
            let mut view = PageView { exchanges: vec![turn], ..empty_page() };
            change(&mut view);
            let (snapshot, view, location) = (snapshot(START), view.into(), Location::Site);
            let reading = PageReading { snapshot, view, location, home: None, changed: true, last_serial: 0 };
            let prompts = Vec::from_iter(sent.then(|| "Tea?".to_owned()));
            let clues = Clues { prompts, earlier: sent.then(|| vec!["old".into()]), ..Clues::default() };
            assert_eq!(Lack::of(&reading, &clues, false), expected, "{name}");
        }
    }
}
