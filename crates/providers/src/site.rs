//! A site's rules, as the engine's provider.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use lastword_core::Problem;
use lastword_core::browser::{Probe, Taps};
use lastword_core::page::PageView;
use lastword_core::provider::{Location, Provider, Sites, Timing, Witness};

use crate::rules::{BUILT_IN, Loaded, Rules, load};
use crate::{capture, read, stream};

/// The three sites. A site's rules are read when it is first used.
pub struct Catalogue {
    patches: Option<PathBuf>,
    loaded: Mutex<HashMap<String, Arc<Site>>>,
}

impl Catalogue {
    /// `patches` is the folder that may hold a user's `<vendor>.json`.
    pub fn new(patches: Option<PathBuf>) -> Self {
        Self { patches, loaded: Mutex::default() }
    }

    pub(crate) fn site(&self, vendor: &str) -> Result<Arc<Site>, Problem> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(site) = loaded.get(vendor) {
            return Ok(site.clone());
        }
        let Loaded { rules, name } = load(vendor, self.patches.as_deref())?;
        let taps = rules.stream.taps.iter().map(|tap| tap.0.as_str().to_owned()).collect();
        let site = Arc::new(Site { vendor: vendor.to_owned(), name, rules, taps });
        loaded.insert(vendor.to_owned(), site.clone());
        Ok(site)
    }
}

impl Sites for Catalogue {
    fn vendors(&self) -> Vec<String> {
        BUILT_IN.iter().map(|(vendor, _)| (*vendor).to_owned()).collect()
    }

    fn provider(&self, vendor: &str) -> Result<Arc<dyn Provider>, Problem> {
        Ok(self.site(vendor)?)
    }
}

pub(crate) struct Site {
    pub vendor: String,
    name: String,
    pub rules: Rules,
    taps: Vec<String>,
}

impl Provider for Site {
    fn vendor(&self) -> &str {
        &self.vendor
    }

    fn rules(&self) -> &str {
        &self.name
    }

    fn timing(&self) -> Timing {
        self.rules.timing
    }

    fn prompt_limit(&self) -> Option<usize> {
        self.rules.composer.limit
    }

    fn start_url(&self) -> String {
        self.rules.urls.start_url()
    }

    fn locate(&self, url: &str) -> Location {
        self.rules.urls.locate(url)
    }

    fn conversation_url(&self, start_url: &str, id: &str) -> Option<String> {
        self.rules.urls.conversation_url(start_url, id)
    }

    fn probe(&self, focus: &[String]) -> Probe {
        read::probe(&self.rules, focus)
    }

    fn taps(&self) -> &Taps {
        &self.taps
    }

    fn read(&self, html: &str, url: &str) -> Result<PageView, Problem> {
        Ok(read::Page::new(&read::parse(html)?, &self.rules).view(url))
    }

    fn without_markers(&self, markdown: &str) -> String {
        self.rules.stream.not_text.0.replace_all(markdown, "").into_owned()
    }

    fn sanitise(&self, html: &str, redact: bool) -> Result<String, Problem> {
        Ok(capture::sanitise(&read::parse(html)?, &self.rules, redact))
    }

    fn witness(&self, conversation: Option<&str>) -> Box<dyn Witness> {
        stream::witness(&self.vendor, &self.rules.stream, conversation)
    }
}
