//! Has a site's rules read one document's traffic.

use lastword_core::judge::heard;
use lastword_core::reading::PageReading;
use lastword_core::session::{Conversation, Intent, Session};
use lastword_core::site::key_of_place;
use lastword_core::wait::Overheard;
use lastword_ports::browser::Flow;
use lastword_ports::site::{Site, StreamParser};

pub(super) struct Listener {
    pub document: String,
    parser: Box<dyn StreamParser>,
    stayed: bool,
    pressed: bool,
    /// Someone has pressed what may be Stop, and the rules cannot say in which turn.
    unplaced_stop: bool,
}

impl Listener {
    pub fn new(site: &dyn Site, document: &str, session: &Session, intent: Option<&Intent>) -> Self {
        let parser = site.stream_parser(session.reopen_at().map(|chat| chat.id.as_str()));
        Self {
            document: document.to_owned(),
            parser,
            pressed: false,
            unplaced_stop: false,
            stayed: intent.is_some_and(|intent| intent.document == document),
        }
    }

    pub fn take(
        &mut self,
        site: &dyn Site,
        reading: &PageReading,
        session: &Session,
        intent: Option<&Intent>,
    ) -> Overheard {
        let after = intent.filter(|intent| intent.document == self.document).map_or(0, |intent| intent.after_traffic);
        let mut stopped = Vec::new();
        for traffic in reading.snapshot.traffic.iter().filter(|traffic| traffic.serial > after) {
            match &traffic.flow {
                Flow::Press(html) => {
                    self.pressed = true;
                    // The button is all that it holds of the controls, so an in-flight signal is that button.
                    let stop = site.read(html, &reading.snapshot.url).ok().filter(|view| !view.in_flight.is_empty());
                    let is_stop = stop.is_some();
                    let id = stop.and_then(|mut view| view.exchanges.pop()?.id);
                    self.unplaced_stop |= id.is_none() && (is_stop || site.may_be_stop(html));
                    stopped.extend(id);
                }
                Flow::Left => self.stayed = false,
                Flow::Reloaded => self.stayed = true,
                _ => self.parser.feed(traffic),
            }
        }
        let (exchanges, known) = (&reading.view.exchanges, session.reopen_at());
        let found = exchanges.last().filter(|_| self.unplaced_stop && !reading.view.by_behaviour.is_empty());
        stopped.extend(found.and_then(|last| last.id.clone()));
        let shown = exchanges.last().map_or("", |last| &last.reply.answer.markdown);
        let named = self.parser.conversation().filter(|_| known.is_none());
        let chat = named.and_then(|id| {
            Some(Conversation { url: site.urls().conversation_url(&session.start_url, id)?, id: id.to_owned() })
        });
        let is_earlier = |id: &String| intent.is_some_and(|intent| intent.earlier.contains(id));
        let later = || exchanges.iter().filter(|exchange| !exchange.id.as_ref().is_some_and(is_earlier));
        // A saved chat can be large, and counts only for a reply that looks finished.
        let is_due = later().any(|exchange| !exchange.reply.done_marks.is_empty());
        let saved = later().filter(|_| is_due).filter_map(|exchange| {
            let id = exchange.id.clone()?;
            let saved = self.parser.saved(&exchange.place.map_or_else(|| id.clone(), key_of_place))?;
            Some((id, saved))
        });
        Overheard {
            stream: heard::behind(shown, self.parser.answers(known.map(|chat| chat.id.as_str()), shown)),
            chat,
            saved: saved.collect(),
            stopped,
            stayed: self.stayed,
            pressed: self.pressed,
        }
    }
}
