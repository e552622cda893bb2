//! A tab seen through its site's rules.

use std::sync::Arc;

use lastword_core::page::PageView;
use lastword_core::reading::PageReading;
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

impl Page {
    pub fn new(tab: Box<dyn Tab>, site: Arc<dyn Site>) -> Self {
        Self { tab, probe: site.probe(&[]), site, last: None, heard: Default::default() }
    }

    /// Drops the page. Its tab stays as it is.
    pub async fn let_go(page: &mut Option<Self>) {
        if let Some(page) = page.take() {
            page.tab.detach().await;
        }
    }

    pub fn focus(&mut self, ids: Vec<String>) {
        if self.probe.focus != ids {
            self.probe = self.site.probe(&ids);
        }
    }

    /// The parts that the last look copied.
    pub fn last_html(&self) -> Option<&str> {
        self.last.as_ref().map(|(html, _)| &**html)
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
            location: self.site.urls().locate(&snapshot.url),
            home: self.site.urls().home_of(&snapshot.url),
            snapshot,
            view,
            changed,
            last_serial: self.heard.1,
        })
    }
}
