//! A site's rules, as the engine's provider.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use lastword_base::{Code, Problem};
use lastword_core::model::{AvailableModels, CheckedChoice, ModelChoice, Selection};
use lastword_core::page::{Artifact, PageView, Reply};
use lastword_core::site::{Feature, Location, Timing, Traits};
use lastword_ports::browser::{self, Probe, Tab, Taps};
use lastword_ports::outline::{Checkup, Extent, Item};
use lastword_ports::site::{Site, StreamParser};

use crate::controls::Controls;
use crate::picker::{self, Plan};
use crate::rules::{Loaded, Rules, Source};
use crate::{capture, checkup, outline, read, research, stream};

pub(crate) struct RuledSite {
    pub vendor: String,
    pub name: String,
    pub rules: Rules,
    pub source: Source,
    taps: Vec<String>,
}

impl RuledSite {
    pub fn new(vendor: &str, Loaded { rules, name, source }: Loaded) -> Self {
        let saved = rules.stream.saved.iter().map(|saved| &saved.request);
        let taps = rules.stream.taps.iter().chain(saved).map(|tap| tap.0.as_str().to_owned()).collect();
        Self { vendor: vendor.to_owned(), name, rules, source, taps }
    }
}

#[async_trait]
impl Site for RuledSite {
    fn vendor(&self) -> &str {
        &self.vendor
    }

    fn rules(&self) -> &str {
        &self.name
    }

    fn timing(&self) -> Timing {
        self.rules.timing
    }

    fn traits(&self) -> Traits {
        self.rules.traits()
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

    fn home_of(&self, url: &str) -> Option<String> {
        self.rules.urls.home_of(url)
    }

    fn is_lasting(&self, id: &str) -> bool {
        self.rules.turns.lasting_id.as_ref().is_some_and(|lasting| lasting.0.is_match(id))
    }

    fn is_temporary(&self, url: &str) -> bool {
        self.rules.urls.is_temporary(url)
    }

    fn temporary_url(&self, url: &str) -> String {
        self.rules.urls.temporary_url(url)
    }

    fn check_choice(&self, model_choice: &ModelChoice) -> Result<CheckedChoice, Problem> {
        Ok(Plan::new(&self.rules.picker, &self.vendor, model_choice)?.checked)
    }

    fn check_feature(&self, feature: Feature) -> Result<(), Problem> {
        if self.is_switch(feature) || (feature == Feature::Temporary && self.rules.urls.temporary.is_some()) {
            return Ok(());
        }
        Err(Problem::new(
            Code::Unsupported,
            format!("{} has no switch for {feature} that could be confirmed", self.vendor),
        ))
    }

    fn check_uploads(&self, files: &[(&str, u64)]) -> Result<(), Problem> {
        let (rules, vendor) = (&self.rules.uploads, &self.vendor);
        if let ([(name, _), ..], 0) = (files, rules.most_files) {
            let message = format!("the rules of {vendor} have no way to upload {name}; text can go in as context");
            return Err(Problem::new(Code::Unsupported, message));
        }
        if files.len() > rules.most_files {
            let message = format!(
                "{} files are more than the {} that {vendor} takes; context packs many as one",
                files.len(),
                rules.most_files
            );
            return Err(Problem::input(message));
        }
        for (name, size) in files {
            let limit = rules.most_bytes.iter().find(|(_, limit)| limit.names.0.is_match(&name.to_lowercase()));
            if let Some((kind, limit)) = limit.filter(|(_, limit)| *size > limit.bytes) {
                return Err(Problem::input(format!(
                    "{name} has {size} bytes, and the limit for a {kind} on {vendor} is {}",
                    limit.bytes
                )));
            }
        }
        Ok(())
    }

    fn is_switch(&self, feature: Feature) -> bool {
        self.rules.tools.get(feature).is_some()
    }

    async fn turn_on(&self, tab: &mut dyn Tab, feature: Feature) -> browser::Result<()> {
        Controls::new(tab, &self.rules).turn_on(feature).await
    }

    async fn turn_off(&self, tab: &mut dyn Tab, feature: Feature) -> browser::Result<()> {
        Controls::new(tab, &self.rules).turn_off(feature).await
    }

    async fn choose(&self, tab: &mut dyn Tab, model_choice: &ModelChoice) -> browser::Result<Selection> {
        picker::choose(
            &mut Controls::new(tab, &self.rules),
            &Plan::new(&self.rules.picker, &self.vendor, model_choice)?,
        )
        .await
    }

    async fn reselect(&self, tab: &mut dyn Tab, selection: &Selection) -> browser::Result<Selection> {
        let plan = Plan::of_selection(&self.rules.picker, &self.vendor, selection)?;
        picker::choose(&mut Controls::new(tab, &self.rules), &plan).await
    }

    async fn selection(&self, tab: &mut dyn Tab) -> browser::Result<Selection> {
        picker::selection(&mut Controls::new(tab, &self.rules)).await
    }

    async fn offer(&self, tab: &mut dyn Tab) -> browser::Result<AvailableModels> {
        if self.rules.picker.buttons.is_empty() {
            return Err(picker::no_picker(&self.vendor).into());
        }
        picker::offer(&mut Controls::new(tab, &self.rules)).await
    }

    async fn attach(&self, tab: &mut dyn Tab, paths: &[&str]) -> browser::Result<()> {
        Controls::new(tab, &self.rules).attach(paths).await
    }

    async fn fetch(&self, tab: &mut dyn Tab, artifact: &Artifact, folder: &Path) -> browser::Result<PathBuf> {
        Controls::new(tab, &self.rules).fetch(artifact, folder).await
    }

    async fn archive(&self, tab: &mut dyn Tab) -> browser::Result<()> {
        Controls::new(tab, &self.rules).archive().await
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

    fn read_frame(&self, html: &str, reply: &mut Reply) {
        // A frame that cannot be read leaves the reply with no report.
        if let Ok(document) = read::parse(html) {
            research::read_frame(&document, &self.rules, reply);
        }
    }

    fn without_markers(&self, markdown: &str) -> String {
        self.rules.stream.shown(markdown)
    }

    fn sanitise(&self, html: &str, redact: bool) -> Result<String, Problem> {
        Ok(capture::sanitise(&read::parse(html)?, &self.rules, redact))
    }

    fn outline(&self, html: &str, extent: &Extent) -> Result<Vec<Item>, Problem> {
        outline::outline(&read::parse(html)?, &self.rules, extent)
    }

    fn check_rules(&self, html: &str, url: &str) -> Result<Checkup, Problem> {
        Ok(checkup::check_rules(&read::parse(html)?, self, checkup::Origin::Live(url)))
    }

    fn stream_parser(&self, conversation: Option<&str>) -> Box<dyn StreamParser> {
        Box::new(stream::AllTraffic::new(&self.rules.stream, conversation))
    }
}
