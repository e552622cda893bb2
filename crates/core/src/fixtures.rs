//! Values for tests, here and in the crates above.

use std::time::Duration;

use lastword_base::{Code, Problem};

use crate::browser::{Entry, Handle, Snapshot, Trigger};
use crate::judge::saved::Check;
use crate::judge::{Judge, Observation, Proven, Verdict};
use crate::page::{Answer, Composer, Exchange, Obstacle, PageView, Reach, Reply};
use crate::site::{Evidence, Millis, Stream, Timing};

pub const TIMING: Timing = Timing {
    settle_ms: Millis(3000),
    short_settle_ms: Millis(200),
    unreadable_settle_ms: Millis(20_000),
    reload_ms: Millis(3000),
    stall_ms: Millis(120_000),
    ready_ms: Millis(48_000),
    commit_ms: Millis(60_000),
    late_signs_ms: Millis(3000),
    id_swap_ms: Millis(1),
};

/// `answer` as the judge proves it on a finished page whose saved chat agrees.
pub fn proven(answer: Answer) -> Proven {
    let reply = Reply { answer, done_marks: vec!["copy".into()], ..Reply::default() };
    let ours = Exchange { id: Some("u1".into()), reply, ..Exchange::default() };
    let page = PageView { layout: Some("test".into()), exchanges: vec![ours], ..PageView::default() };
    let seen = || Observation {
        page: &page,
        ours: page.exchanges.first(),
        stream: &Stream::Unheard,
        cut_at: None,
        running_at: None,
        stop_pressed: false,
        stop_seen: false,
        check: &Check::Passed,
        research: false,
        evidence: Evidence::default(),
    };
    let mut judge = Judge::new(TIMING, "test");
    match (0..4).map(|second| judge.observe(Some(seen()), Duration::from_secs(second))).last() {
        Some(Verdict::Proven(proven)) => *proven,
        other => panic!("{other:?}"),
    }
}

pub const START: &str = "https://site.example/";
pub const CHAT: &str = "https://site.example/c/1";

pub fn empty_page() -> PageView {
    let composer = Composer {
        editor: Handle("editor".into()),
        entry: vec![Entry::Paste],
        text: String::new(),
        send: Some(Trigger::Button(Handle("send".into()))),
        stop: None,
        attachments: Vec::new(),
        upload_error: None,
        model: Some("auto".into()),
        features: Vec::new(),
    };
    PageView { layout: Some("test".into()), composer: Some(composer), ..PageView::default() }
}

pub fn snapshot(url: &str) -> Snapshot {
    let (url, document, html, traffic) = (url.into(), String::new(), "".into(), Vec::new());
    let (loaded, idle, online, heard_all) = (true, true, true, true);
    Snapshot {
        url,
        document,
        html,
        loaded,
        idle,
        faulted: false,
        uploading: false,
        online,
        unreachable: false,
        heard_all,
        traffic,
    }
}

pub fn obstacle(code: Code) -> Obstacle {
    Obstacle { problem: Problem::new(code, "test"), reach: Reach::All }
}

impl PartialEq<&str> for crate::warning::Warning {
    fn eq(&self, text: &&str) -> bool {
        self.to_string().as_str().eq(*text)
    }
}
