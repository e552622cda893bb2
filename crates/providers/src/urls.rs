//! What an address is to a site.

use std::borrow::Cow;

use lastword_base::Problem;
use lastword_core::site::Location;
use lastword_ports::site::Addresses;
use url::{Position, Url};

use crate::rules::Urls;

impl Urls {
    /// The origin and the path with its query, if the address is on the site. Scheme and host must be exact.
    fn split(&self, address: &str) -> Option<(String, String)> {
        let url = Url::parse(address).ok()?;
        let origin = url.origin().ascii_serialization();
        self.origins.contains(&origin).then(|| (origin, url[Position::BeforePath..Position::AfterQuery].to_owned()))
    }
}

impl Addresses for Urls {
    fn start_url(&self) -> String {
        format!("{}{}", self.origins.first().map_or("", String::as_str), self.start)
    }

    fn locate(&self, address: &str) -> Location {
        let on_site = self.split(address);
        let subject = on_site.as_ref().map_or(address, |(_, path)| path);
        if let Some(obstacle) = self.obstacles.values().find(|obstacle| obstacle.pattern.is_match(subject)) {
            return Location::Obstacle(Problem::new(obstacle.code, &obstacle.says));
        }
        let Some((origin, path)) = on_site else { return Location::Foreign };
        let chat_at = |path: &str| {
            let id = self.conversation.as_ref()?.captures(path)?.name("id")?;
            Some(Location::Conversation { id: id.as_str().to_owned(), url: format!("{origin}{}", &path[..id.end()]) })
        };
        let in_fragment = || chat_at(&format!("{path}#{}", address.split_once('#')?.1));
        chat_at(&path).or_else(in_fragment).unwrap_or(Location::Site)
    }

    fn home_of(&self, address: &str) -> Option<String> {
        let (_, path) = self.split(address)?;
        let sends = Url::parse(address)
            .ok()?
            .query_pairs()
            .any(|(name, _)| self.prefills.iter().any(|prefill| *prefill == name));
        let bare = |path: &str| path.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/').to_owned();
        let begins = bare(&path) == bare(&self.start) || self.begins.as_ref().is_some_and(|it| it.is_match(&path));
        if sends || !(begins || matches!(self.locate(address), Location::Conversation { .. })) {
            return None;
        }
        let groups = (self.home.as_ref().and_then(|home| home.captures(&path)))
            .map(|found| found.iter().skip(1).flatten().map(|group| group.as_str().to_owned()).collect());
        Some(groups.unwrap_or_default())
    }

    fn is_temporary(&self, address: &str) -> bool {
        let asks = |(name, value): (Cow<str>, Cow<str>)| {
            self.temporary.as_deref() == Some(&name)
                && (self.temporary_is_bare || value.trim().eq_ignore_ascii_case("true"))
        };
        Url::parse(address).is_ok_and(|url| url.query_pairs().any(asks))
    }

    fn temporary_url(&self, address: &str) -> String {
        match (Url::parse(address), &self.temporary) {
            (Ok(mut url), Some(name)) if self.temporary_is_bare && !self.is_temporary(address) => {
                url.query_pairs_mut().append_key_only(name).finish().to_string()
            }
            (Ok(mut url), Some(name)) if !self.is_temporary(address) => {
                url.query_pairs_mut().append_pair(name, "true").finish().to_string()
            }
            _ => address.to_owned(),
        }
    }

    /// The id comes from the site's stream, so the result must be a chat's address by the same rule as any other.
    fn conversation_url(&self, start_url: &str, id: &str) -> Option<String> {
        let (mut url, path) = self.split(start_url)?;
        if self.is_temporary(start_url) {
            return None;
        }
        let (found, becomes) = self.becomes.values().find_map(|rule| Some((rule.start.captures(&path)?, rule)))?;
        found.expand(&becomes.conversation, &mut url);
        match self.locate(&format!("{url}{id}")) {
            Location::Conversation { id: found, url } if found == id => Some(url),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::load::built_in;

    const ID: &str = "6a3cb94e-f428-83ee-a333-c8179e1d8e47";

    #[test]
    fn only_a_durable_id_on_the_exact_host_is_a_conversation() {
        let cases = [
            ("chatgpt", "https://chatgpt.com/c/ID?messageId=1", "https://chatgpt.com/c/ID"),
            ("chatgpt", "https://chatgpt.com/g/g-p-12ab-tea/c/ID", "https://chatgpt.com/g/g-p-12ab-tea/c/ID"),
            ("chatgpt", "https://chatgpt.com/c/WEB:ID", "site"),
            ("chatgpt", "https://chatgpt.com/c/local-chatgpt%3AID", "site"),
            ("chatgpt", "https://chatgpt.com.example/c/ID", "foreign"),
            ("chatgpt", "http://chatgpt.com/c/ID", "foreign"),
            ("chatgpt", "https://auth.openai.com/log-in", "provider.signed-out"),
            (
                "gemini",
                "https://gemini.google.com/u/1/app/0123456789abcdef?hl=ko",
                "https://gemini.google.com/u/1/app/0123456789abcdef",
            ),
            ("gemini", "https://gemini.google.com/gem/0123456789ab", "site"),
            ("gemini", "https://www.google.com/sorry/index", "provider.human-check"),
            ("grok", "https://grok.com/c/ID?rid=1", "https://grok.com/c/ID"),
            ("grok", "https://grok.com/project/p1?chat=ID&rid=1", "https://grok.com/project/p1?chat=ID"),
            ("grok", "https://accounts.x.ai/accept-tos", "provider.consent"),
            ("claude", "https://claude.ai/chat/ID?x=1", "https://claude.ai/chat/ID"),
            ("claude", "https://claude.ai/cowork/ID", "site"),
            ("claude", "https://claude.ai/login?returnTo=%2Fnew", "provider.signed-out"),
            ("grok", "not an address", "foreign"),
            ("chatgpt", "https://chatgpt.com/c/ID#settings", "https://chatgpt.com/c/ID"),
            ("llama-cpp", "http://127.0.0.1:8080/#/chat/ID", "http://127.0.0.1:8080/#/chat/ID"),
            ("llama-cpp", "http://127.0.0.1:8080/#/settings", "site"),
            ("gradio", "http://127.0.0.1:7860/c/ID", "site"),
        ];
        for (vendor, address, expected) in cases {
            let found = match built_in(vendor).urls.locate(&address.replace("ID", ID)) {
                Location::Conversation { url, .. } => url.replace(ID, "ID"),
                Location::Site => "site".into(),
                Location::Foreign => "foreign".into(),
                Location::Obstacle(problem) => problem.code.as_str().into(),
            };
            assert_eq!(found, expected, "{address}");
        }
    }

    #[test]
    fn a3_a4_a_temporary_chat_is_told_by_its_parameter_in_any_case_and_never_by_a_malformed_address() {
        let urls = built_in("chatgpt").urls;
        for query in ["temporary-chat=true", "a=1&temporary-chat=TRUE", "temporary-chat=%20True+"] {
            assert!(urls.is_temporary(&format!("https://chatgpt.com/?{query}")), "{query}");
        }
        for address in [
            "https://chatgpt.com/?temporary-chat=false",
            "https://chatgpt.com/?x=temporary-chat=true",
            "::?temporary-chat=true",
            "",
        ] {
            assert!(!urls.is_temporary(address), "{address}");
        }
    }

    #[test]
    fn a_chat_begins_only_on_a_page_that_is_made_for_it() {
        let cases = [
            ("chatgpt", "https://chatgpt.com", Some("")),
            ("chatgpt", "https://chatgpt.com/g/g-p-12ab-tea/project?tab=sources", Some("g-p-12ab")),
            ("chatgpt", "https://chatgpt.com/g/g-p-12ab/c/ID", Some("g-p-12ab")),
            ("chatgpt", "https://chatgpt.com/g/g-Ab12-tea-helper", Some("g-Ab12")),
            ("chatgpt", "https://chatgpt.com/share/ID", None),
            ("chatgpt", "https://chatgpt.com/c/WEB:ID", None),
            ("gemini", "https://gemini.google.com/", Some("")),
            ("gemini", "https://gemini.google.com/u/0/app", Some("")),
            ("gemini", "https://gemini.google.com/u/1/gem/tea", Some("/u/1/gem/tea")),
            ("grok", "https://grok.com/project/p1", Some("p1")),
            ("claude", "https://claude.ai/new?incognito", Some("")),
            ("claude", "https://claude.ai/project/p1", Some("p1")),
            ("claude", "https://claude.ai/code", None),
            ("grok", "https://grok.com/?q=sends+at+once", None),
        ];
        for (vendor, address, home) in cases {
            assert_eq!(built_in(vendor).urls.home_of(&address.replace("ID", ID)).as_deref(), home, "{address}");
        }
    }

    #[test]
    fn a_streams_id_gives_an_address_unless_the_chat_is_temporary() {
        let urls = built_in("chatgpt").urls;
        let address = |start: &str, id| urls.conversation_url(&format!("https://chatgpt.com{start}"), id);
        assert_eq!(address("/", ID), Some(format!("https://chatgpt.com/c/{ID}")));
        assert_eq!(address("/g/g-p-12ab/project", ID), Some(format!("https://chatgpt.com/g/g-p-12ab/c/{ID}")));
        assert_eq!(address("/?temporary-chat=true", ID), None);
        assert_eq!(address("/", "../share/1"), None);
    }
}
