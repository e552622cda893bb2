//! A tab seen through a provider.

use std::sync::Arc;

use lastword_core::page::PageView;
use lastword_core::site::Location;
use lastword_ports::browser::{self, Pace, Probe, Snapshot, Tab};
use lastword_ports::site::Site;

pub(crate) struct Page {
    pub tab: Box<dyn Tab>,
    pub probe: Probe,
    pub site: Arc<dyn Site>,
    last: Option<(Arc<str>, Arc<PageView>)>,
    /// The document last seen, and the serial of its latest traffic.
    heard: (String, u64),
}

/// One successful look.
pub(crate) struct PageReading {
    pub snapshot: Snapshot,
    pub view: Arc<PageView>,
    pub location: Location,
    /// The project, assistant or account that the address is in.
    pub home: Option<String>,
    /// The copied parts differ from those of the look before.
    pub changed: bool,
}

impl Page {
    pub fn new(tab: Box<dyn Tab>, site: Arc<dyn Site>) -> Self {
        Self { tab, probe: site.probe(&[]), site, last: None, heard: Default::default() }
    }

    pub fn focus(&mut self, ids: Vec<String>) {
        if self.probe.focus != ids {
            self.probe = self.site.probe(&ids);
        }
    }

    pub fn last_serial(&self) -> u64 {
        self.heard.1
    }

    /// All of the page, where a look copies only the parts that the rules name.
    pub async fn whole(&mut self) -> browser::Result<Snapshot> {
        self.tab.look(&self.probe.clone().whole_page(), Pace::NOW).await
    }

    pub async fn look(&mut self, pace: Pace) -> browser::Result<PageReading> {
        let snapshot = self.tab.look(&self.probe, pace).await?;
        if self.heard.0 != snapshot.document {
            self.heard = (snapshot.document.clone(), 0);
        }
        self.heard.1 = snapshot.traffic.last().map_or(self.heard.1, |traffic| traffic.serial);
        let known = self.last.take().filter(|(html, _)| Arc::ptr_eq(html, &snapshot.html));
        let changed = known.is_none();
        let view = match known {
            Some((_, view)) => view,
            None => Arc::new(self.site.read(&snapshot.html, &snapshot.url)?),
        };
        self.last = Some((snapshot.html.clone(), view.clone()));
        Ok(PageReading {
            location: self.site.locate(&snapshot.url),
            home: self.site.home_of(&snapshot.url),
            snapshot,
            view,
            changed,
        })
    }
}

/// Times a state that must last before it is acted on.
pub(crate) struct Debounce<T>(Option<(T, tokio::time::Instant)>);

impl<T> Default for Debounce<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq> Debounce<T> {
    /// How long `state` has held without a break.
    pub fn see(&mut self, state: T) -> std::time::Duration {
        let same = self.0.take().filter(|(earlier, _)| *earlier == state);
        self.0.insert(same.unwrap_or_else(|| (state, tokio::time::Instant::now()))).1.elapsed()
    }

    pub fn reset(&mut self) {
        self.0 = None;
    }
}
