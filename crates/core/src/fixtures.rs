//! Values for tests, here and in the crates above.

use std::time::Duration;

use crate::judge::saved::Check;
use crate::judge::{Judge, Observation, Proven, Verdict};
use crate::page::{Answer, Exchange, PageView, Reply};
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
