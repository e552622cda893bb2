//! Where a chat lives: the addresses of plain chats, projects, custom GPTs and Gems.

use axum::http::Uri;

use crate::Site;

/// What the URL of a chat page names. With neither part, it is a plain new chat.
pub(crate) struct Place<'a> {
    pub project: Option<&'a str>,
    pub chat: Option<&'a str>,
}

impl<'a> Place<'a> {
    pub fn parse(site: Site, uri: &'a Uri) -> Option<Self> {
        let segments: Vec<_> = uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let (project, chat) = match (site, &segments[..]) {
            (Site::ChatGpt | Site::Grok, []) | (Site::Gemini, ["app"]) => (None, None),
            (Site::ChatGpt | Site::Grok, &["c", chat]) | (Site::Gemini, &["app", chat]) => (None, Some(chat)),
            (Site::ChatGpt, &["g", project] | &["g", project, "project"]) | (Site::Gemini, &["gem", project]) => {
                (Some(project), None)
            }
            (Site::ChatGpt, &["g", project, "c", chat]) | (Site::Gemini, &["gem", project, chat]) => {
                (Some(project), Some(chat))
            }
            (Site::Grok, &["project", project]) => {
                let query = uri.query().unwrap_or_default();
                (Some(project), query.split('&').find_map(|pair| pair.strip_prefix("chat=")))
            }
            (Site::Claude, ["new"]) => (None, None),
            (Site::Claude, &["chat", chat]) => (None, Some(chat)),
            (Site::Claude, &["project", project]) => (Some(project), None),
            _ => return None,
        };
        Some(Self { project, chat })
    }

    pub fn path(&self, site: Site) -> String {
        match (site, self.project, self.chat) {
            (_, None, None) => site.start_path().to_owned(),
            (Site::ChatGpt | Site::Grok, None, Some(chat)) => format!("/c/{chat}"),
            (Site::ChatGpt, Some(project), None) if project.starts_with("g-p-") => format!("/g/{project}/project"),
            (Site::ChatGpt, Some(gpt), None) => format!("/g/{gpt}"),
            (Site::ChatGpt, Some(project), Some(chat)) => format!("/g/{project}/c/{chat}"),
            (Site::Gemini, None, Some(chat)) => format!("/app/{chat}"),
            (Site::Gemini, Some(gem), None) => format!("/gem/{gem}"),
            (Site::Gemini, Some(gem), Some(chat)) => format!("/gem/{gem}/{chat}"),
            (Site::Claude, _, Some(chat)) => format!("/chat/{chat}"),
            (Site::Grok | Site::Claude, Some(project), None) => format!("/project/{project}"),
            (Site::Grok, Some(project), Some(chat)) => format!("/project/{project}?chat={chat}"),
        }
    }
}
