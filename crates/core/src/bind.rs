//! Finds the exchange that our prompt began.
//!
//! Once the site's id for the prompt is firm, that id alone decides. Counts never do,
//! since long chats unmount their older turns. On a site with no ids, the prompt's node stands for one.

use crate::page::Exchange;
use crate::session::{Binding, Intent};
use crate::text::shows_prompt;

/// Our prompt, and what is known that could tell its exchange from the others.
pub struct OurPrompt<'a> {
    pub prompt: &'a str,
    pub intent: Option<&'a Intent>,
    pub binding: Option<&'a Binding>,
    /// The page is known to show our chat, and not merely a chat in our tab.
    pub chat_is_ours: bool,
    /// This is the document that was clicked in, and its stream has been heard.
    pub heard_here: bool,
}

impl OurPrompt<'_> {
    pub fn find<'p>(&self, exchanges: &'p [Exchange]) -> Option<&'p Exchange> {
        let known_id = self.binding.and_then(|binding| binding.id.as_ref());
        // A page can fill a node with another message.
        let is_known = |exchange: &&Exchange| {
            known_id.is_some() && exchange.id.as_ref() == known_id && (exchange.place.is_none() || self.shows(exchange))
        };
        if let Some(found) = exchanges.iter().find(is_known) {
            return Some(found);
        }
        if exchanges.iter().any(|exchange| exchange.place.is_some()) {
            return self.find_new_node(exchanges);
        }
        if self.binding.is_some_and(|binding| binding.firm) {
            return None;
        }
        let earlier = &self.intent?.earlier;
        let is_earlier = |exchange: &Exchange| exchange.id.as_ref().is_some_and(|id| earlier.contains(id));
        let unfinished = |exchange: &Exchange| exchange.reply.done_marks.is_empty();
        let candidate = match exchanges.iter().rposition(is_earlier) {
            Some(at) => exchanges.get(at + 1),
            // A greeting can stand before the first prompt.
            None if earlier.is_empty() => exchanges.iter().find(|first| first.id.is_some() || first.prompt.is_some()),
            // With the turns before ours out of sight, an old turn could pass for it by its text alone.
            None => exchanges.last().filter(|last| unfinished(last) || (self.heard_here && self.binding.is_none())),
        }?;
        let trusted = known_id.is_none() || self.chat_is_ours || unfinished(candidate);
        (trusted && self.shows(candidate)).then_some(candidate)
    }

    /// For a tab that someone may have taken to another chat with the same prompt, so that text shows nothing.
    pub fn find_by_ids<'p>(&self, exchanges: &'p [Exchange]) -> Option<&'p Exchange> {
        let ours = self.binding.and_then(|binding| binding.id.as_ref());
        let is_known = |id: &String| ours == Some(id) || self.intent.is_some_and(|intent| intent.earlier.contains(id));
        self.find(exchanges).filter(|_| exchanges.iter().flat_map(|exchange| &exchange.id).any(is_known))
    }

    /// The node that our send made, or the one that took its place when the page drew our chat again. Older prompts
    /// that load in above shift every place, so a place counts only for the chat's last prompt.
    fn find_new_node<'p>(&self, exchanges: &'p [Exchange]) -> Option<&'p Exchange> {
        let intent = self.intent?;
        let is_earlier = |exchange: &Exchange| exchange.id.as_ref().is_some_and(|id| intent.earlier.contains(id));
        let candidate = match exchanges.iter().rposition(is_earlier) {
            Some(at) => exchanges.get(at + 1),
            None => exchanges.last().filter(|last| last.place == Some(intent.prompts_before.unwrap_or(0))),
        }?;
        let trusted = self.binding.is_none() || self.chat_is_ours || self.heard_here;
        (trusted && self.shows(candidate)).then_some(candidate)
    }

    fn shows(&self, exchange: &Exchange) -> bool {
        exchange.prompt.as_deref().is_some_and(|bubble| shows_prompt(bubble, self.prompt))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Finds our "Tea?" among `id:prompt` entries, where a trailing `!` marks a finished one.
    fn found(page: &str, earlier: &str, binding: Option<(&str, bool)>, chat_is_ours: bool) -> Option<String> {
        let exchanges: Vec<Exchange> = (page.split(' ').filter_map(|entry| entry.split_once(':')))
            .map(|(id, prompt)| {
                let mut exchange = Exchange { id: Some(id.into()), prompt: Some(prompt.into()), ..Exchange::default() };
                exchange.reply.done_marks.extend(prompt.ends_with('!').then(|| "done".to_owned()));
                exchange
            })
            .collect();
        let earlier = earlier.split_whitespace().map(str::to_owned).collect();
        let (at, token, document) = Default::default();
        let intent = Intent { at, token, document, after_traffic: 0, earlier, prompts_before: None };
        let binding = binding.map(|(id, firm)| Binding { id: Some(id.into()), firm });
        let prompt = OurPrompt {
            prompt: "Tea?",
            intent: Some(&intent),
            binding: binding.as_ref(),
            chat_is_ours,
            heard_here: false,
        };
        let found = if page.starts_with("moved ") { prompt.find_by_ids(&exchanges) } else { prompt.find(&exchanges) };
        found?.id.clone()
    }

    #[test]
    fn f3_an_earlier_turn_is_never_taken_for_ours() {
        let cases = [
            ("a new chat", "a:Tea", "", None, true, Some("a")),
            ("the same prompt before ours has appeared", "a:Tea!", "a", None, true, None),
            ("the same prompt twice", "a:Tea! b:Tea", "a", None, true, Some("b")),
            ("older turns loading in above", "z:Tea! a:Milk!", "a", None, true, None),
            ("scrolled back to an old turn", "z:Tea!", "a", Some(("b", false)), true, None),
            ("the earlier turns unmounted", "b:Tea", "a", None, true, Some("b")),
            ("someone else's prompt", "a:Tea! b:Milk", "a", None, true, None),
            ("a provisional id replaced", "a:Tea! c:Tea!", "a", Some(("b", false)), true, Some("c")),
            ("a firm id unmounted", "a:Tea! c:Tea!", "a", Some(("b", true)), true, None),
            ("another chat with the same prompt", "x:Tea!", "", Some(("b", false)), false, None),
            ("a person has opened such a chat", "moved x:Tea", "", None, false, None),
            ("and has come back to our id", "moved b:Tea", "", Some(("b", false)), false, Some("b")),
        ];
        for (name, page, earlier, binding, chat_is_ours, expected) in cases {
            assert_eq!(found(page, earlier, binding, chat_is_ours).as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn f3_with_no_ids_a_turn_is_the_node_that_our_send_made() {
        // Ours is the second prompt, and the node of the first was `a`.
        let cases = [
            ("it has appeared", "a:Tea b:Tea", None, true, Some("b")),
            ("it has not", "a:Tea", None, true, None),
            ("it has not, and the page was drawn again", "x:Tea", None, true, None),
            ("it has, and the page was drawn again", "x:Tea y:Tea", Some("b"), true, Some("y")),
            ("another chat that looks the same", "x:Tea y:Tea", Some("b"), false, None),
            ("a person has asked since", "a:Tea b:Tea c:Tea", Some("b"), true, Some("b")),
            ("older prompts have loaded in above", "w:Tea x:Tea y:Tea", Some("b"), true, None),
            ("our node holds another prompt now", "a:Tea b:Milk", Some("b"), true, None),
        ];
        for (name, page, node, chat_is_ours, expected) in cases {
            let entries = page.split(' ').filter_map(|entry| entry.split_once(':')).zip(0..);
            let exchanges: Vec<Exchange> = entries
                .map(|((id, prompt), place)| Exchange {
                    id: Some(id.into()),
                    place: Some(place),
                    prompt: Some(prompt.into()),
                    ..Exchange::default()
                })
                .collect();
            let (at, token, document, after_traffic) = Default::default();
            let intent =
                Intent { at, token, document, after_traffic, earlier: vec!["a".into()], prompts_before: Some(1) };
            let binding = node.map(|id| Binding { id: Some(id.into()), firm: true });
            let (intent, binding) = (Some(&intent), binding.as_ref());
            let prompt = OurPrompt { prompt: "Tea?", intent, binding, chat_is_ours, heard_here: false };
            assert_eq!(prompt.find(&exchanges).and_then(|found| found.id.as_deref()), expected, "{name}");
        }
    }

    #[test]
    fn f3_a_turn_is_told_by_its_id_or_else_by_what_vouches_for_it() {
        assert_eq!(found("a:Tea! b:Milk! c:Tea", "a", Some(("b", true)), true).as_deref(), Some("b"), "a firm id");
        assert_eq!(found("x:Tea!", "", None, false).as_deref(), Some("x"), "finished before the first look");
        assert_eq!(found("x:Tea", "", Some(("b", false)), false).as_deref(), Some("x"), "a new id while it runs");

        let mut old = Exchange { prompt: Some("Tea?".into()), ..Exchange::default() };
        old.reply.done_marks.push("done".into());
        let (at, token, document) = Default::default();
        let intent = Intent { at, token, document, after_traffic: 0, earlier: vec!["a".into()], prompts_before: None };
        let provisional = Binding { id: Some("b".into()), firm: false };
        let cases = [(true, None, true), (false, None, false), (true, Some(&provisional), false)];
        for (heard_here, binding, expected) in cases {
            let prompt = OurPrompt { prompt: "Tea?", intent: Some(&intent), binding, chat_is_ours: true, heard_here };
            assert_eq!(prompt.find(std::slice::from_ref(&old)).is_some(), expected, "{heard_here} {binding:?}");
        }
    }
}
