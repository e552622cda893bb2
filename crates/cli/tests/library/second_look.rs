//! A page that starts streaming again at the very look after the proof. No real browser can be timed so exactly.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use lastword_core::browser::*;
use lastword_core::{Defaults, Engine, Report, Status, Wait};
use lastword_providers::Catalogue;

const CHAT: &str = "https://gemini.google.com/app/0123456789abcdef";

const FINISHED: &str = "<chat-window><div class=conversation-container id=a><user-query><p class=query-text>Tea?</p></user-query>\
    <model-response><div class=model-response-text><div class=markdown>Two minutes.</div></div><div class='response-footer complete'></div>\
    </model-response></div><rich-textarea><div class=ql-editor contenteditable=true></div></rich-textarea>";

/// A browser and its one tab, which can only be looked at.
#[derive(Clone)]
struct Scripted {
    looks: Arc<AtomicUsize>,
    /// Stop shows from this look on.
    streams_from: usize,
    pages: [Arc<str>; 2],
}

/// Writes the calls that this page never gets.
macro_rules! only_looked_at {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[async_trait]
        impl Tab for Scripted {
            fn id(&self) -> &str {
                "tab"
            }

            async fn look(&mut self, _: &Probe, pace: Pace) -> Result<Snapshot> {
                tokio::time::sleep(pace.at_most).await;
                let html = self.pages[usize::from(self.looks.fetch_add(1, Ordering::SeqCst) >= self.streams_from)].clone();
                let (url, document, traffic) = (CHAT.into(), "one".into(), Vec::new());
                Ok(Snapshot { url, document, html, loaded: true, idle: true, uploading: false, online: true, heard_all: true, unreachable: false, traffic })
            }

            async fn go(&mut self, _: &str) -> Result<()> {
                Ok(())
            }

            async fn detach(self: Box<Self>) {}

            $(async fn $name(&mut self, $(_: $argument),*) -> Result<$result> {
                panic!("a wait must not call {}", stringify!($name))
            })*
        }
    };
}

only_looked_at! {
    clear(&Handle) -> ();
    enter(&Handle, &str, Entry) -> bool;
    click(&Handle) -> Click;
    hover(&Handle) -> ();
    press(Key, Option<&Handle>) -> ();
    upload(&Handle, &[&str]) -> ();
    click_once(&Handle, &str) -> Click;
    settle_click(&str) -> Click;
    copy(&Handle) -> Option<String>;
    read_frame(&Handle) -> Option<String>;
    click_in_frame(&Handle, &Handle) -> Click;
    download_into(Option<&Path>) -> ();
    fetch(&str, &Path) -> ();
    seek(&Probe, u32) -> ();
    unfold(&Probe) -> ();
}

#[async_trait]
impl Browser for Scripted {
    async fn open(&self, _: &Taps) -> Result<Box<dyn Tab>> {
        Ok(Box::new(self.clone()))
    }

    async fn attach(&self, _: &str, taps: &Taps) -> Result<Box<dyn Tab>> {
        self.open(taps).await
    }

    async fn address_of(&self, _: &str) -> Option<String> {
        Some(CHAT.into())
    }

    async fn close(&self, _: &str) {}

    async fn status(&self) -> BrowserStatus {
        BrowserStatus::default()
    }

    async fn stop(&self) -> Result<bool> {
        Ok(false)
    }

    async fn hand_over(&self, _: &str, _: Finished<'_>) -> Result<()> {
        Ok(())
    }
}

/// The result of a wait, and how many looks it took.
async fn waited(streams_from: usize, wait: Wait) -> (Report, usize) {
    let home = tempfile::tempdir().unwrap();
    let pages = [FINISHED.into(), format!("{FINISHED}<button class='send-button stop'></button>").into()];
    let browser = Scripted { looks: Arc::default(), streams_from, pages };
    let engine =
        Engine::new(home.path().into(), Arc::new(browser.clone()), Arc::new(Catalogue::new(None)), Defaults::default());
    let report = engine.adopt(CHAT, Wait { timeout: Some(Duration::from_secs(20)), ..wait }, &|_| {}).await;
    (report, browser.looks.load(Ordering::SeqCst))
}

#[tokio::test(start_paused = true)]
async fn f9_f10_a_page_that_streams_again_at_the_second_look_is_not_complete() {
    let (plain, looks) = waited(usize::MAX, Wait::default()).await;
    assert_eq!(plain.answer_text.as_deref(), Some("Two minutes."));
    let watching = || Wait { recheck: true, ..Wait::default() };
    assert_eq!(waited(looks + 1, watching()).await.0.status, Status::Complete);

    let (watched, _) = waited(looks, watching()).await;
    assert_eq!((watched.status, watched.answer_text), (Status::Polling, None));
    assert_eq!(watched.warnings, ["watcher-complete-deferred-streaming", "recovery-deferred-streaming"]);
    assert_eq!(waited(looks, Wait { copy: true, ..Wait::default() }).await.0.status, Status::Polling);
}
