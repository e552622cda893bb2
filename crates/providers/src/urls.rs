//! What an address is to a site.

use lastword_core::Problem;
use lastword_core::provider::Location;
use url::{Position, Url};

use crate::rules::Urls;

impl Urls {
    pub fn start_url(&self) -> String {
        format!("{}{}", self.origins.first().map_or("", String::as_str), self.start)
    }

    /// The origin and the path with its query, if the address is on the site. Scheme and host must be exact.
    fn split(&self, address: &str) -> Option<(String, String)> {
        let url = Url::parse(address).ok()?;
        let origin = url.origin().ascii_serialization();
        self.origins.contains(&origin).then(|| (origin, url[Position::BeforePath..Position::AfterQuery].to_owned()))
    }

    pub fn locate(&self, address: &str) -> Location {
        let on_site = self.split(address);
        let subject = on_site.as_ref().map_or(address, |(_, path)| path);
        if let Some(obstacle) = self.obstacles.values().find(|obstacle| obstacle.pattern.0.is_match(subject)) {
            return Location::Obstacle(Problem::new(obstacle.code, &obstacle.says));
        }
        let Some((origin, path)) = on_site else { return Location::Foreign };
        let chat =
            self.conversation.0.captures(&path).and_then(|found| Some((found.name("before")?, found.name("id")?)));
        match chat.map(|(before, id)| (before.as_str(), id.as_str())) {
            Some((before, id)) => Location::Conversation { id: id.to_owned(), url: format!("{origin}{before}{id}") },
            None => Location::Site,
        }
    }

    /// The id comes from the site's stream, so the result must be a chat's address by the same rule as any other.
    pub fn conversation_url(&self, start_url: &str, id: &str) -> Option<String> {
        let (mut url, path) = self.split(start_url)?;
        if self.temporary.as_ref().is_some_and(|temporary| temporary.0.is_match(&path)) {
            return None;
        }
        let (found, becomes) = self.becomes.values().find_map(|rule| Some((rule.start.0.captures(&path)?, rule)))?;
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
    use crate::rules::load;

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
            ("grok", "not an address", "foreign"),
        ];
        for (vendor, address, expected) in cases {
            let found = match load(vendor, None).unwrap().rules.urls.locate(&address.replace("ID", ID)) {
                Location::Conversation { url, .. } => url.replace(ID, "ID"),
                Location::Site => "site".into(),
                Location::Foreign => "foreign".into(),
                Location::Obstacle(problem) => problem.code.as_str().into(),
            };
            assert_eq!(found, expected, "{address}");
        }
    }

    #[test]
    fn a_streams_id_gives_an_address_unless_the_chat_is_temporary() {
        let urls = load("chatgpt", None).unwrap().rules.urls;
        let address = |start: &str, id| urls.conversation_url(&format!("https://chatgpt.com{start}"), id);
        assert_eq!(address("/", ID), Some(format!("https://chatgpt.com/c/{ID}")));
        assert_eq!(address("/g/g-p-12ab/project", ID), Some(format!("https://chatgpt.com/g/g-p-12ab/c/{ID}")));
        assert_eq!(address("/?temporary-chat=true", ID), None);
        assert_eq!(address("/", "../share/1"), None);
    }
}
