//! Reads the sources that a site cites: chips that name one, and numbers that point into a list.

use lastword_core::warning::Warning;
use scraper::ElementRef;

use crate::converted::Findings;
use crate::dom;
use crate::links::Addresses;
use crate::markup::{Citation, NumberedCitations};

/// The link that stands for a citation in the text.
#[derive(Clone)]
pub struct Cited {
    pub label: String,
    pub url: String,
}

/// Reads a chip. One with no address is left out of the text, where its label would pass for the model's words.
pub fn chip(chip: ElementRef, rule: &Citation, addresses: Addresses, findings: &mut Findings) -> Option<Cited> {
    let (first_text, more) = name_and_count(chip);
    let label = rule.label.as_ref().and_then(|label| label.select(chip).next()).map(dom::text);
    let label = label.filter(|label| !label.is_empty()).or(first_text);
    let url = addresses.target_in(chip);
    let label = label.or_else(|| url.as_deref().map(host))?;
    if let Some(more) = more {
        findings.warn(Warning::SourcesNotShown, &format!("{more} more behind the citation \"{label}\""));
    }
    let Some(url) = url else {
        findings.warn(Warning::CitationWithoutUrl, &label);
        return None;
    };
    let described = rule.title_attribute.as_deref().and_then(|name| dom::attr(chip, name));
    // The description goes on to spell out the address and the count of further sources.
    let title = described.and_then(|text| text.split(", http").next()).map(dom::fold).filter(|text| !text.is_empty());
    findings.cite(title.as_deref().unwrap_or(&label), &url);
    Some(Cited { label, url })
}

/// A chip can hold the names of several sources, to slide between them. The first belongs to its address.
fn name_and_count(chip: ElementRef) -> (Option<String>, Option<u32>) {
    let (mut name, mut more) = (None, None);
    let mut follows_plus = false;
    for node in dom::descend(chip, |inner| !dom::hides(inner) && !dom::is_inert(inner)) {
        let Some(text) = node.value().as_text() else { continue };
        let text = dom::fold(&text.replace('\u{2060}', ""));
        if text.is_empty() {
            continue;
        }
        // React writes `+{count}` as two text nodes.
        let text = if std::mem::replace(&mut follows_plus, text == "+") { format!("+{text}") } else { text };
        let counted = text.rsplit_once('+').filter(|(before, _)| !before.ends_with('+'));
        let counted = counted.and_then(|(before, count)| Some((before.trim_end(), count.parse().ok()?)));
        more = more.or(counted.map(|(_, count)| count));
        let words = counted.map_or(text.as_str(), |(before, _)| before);
        if name.is_none() && !words.is_empty() && !follows_plus {
            name = Some(words.to_owned());
        }
    }
    (name, more)
}

fn host(url: &str) -> String {
    url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_else(|| url.to_owned())
}

/// Lists the sources that go with a body, and returns the link for each position in the page's list.
pub fn numbered(
    body: ElementRef,
    rule: &NumberedCitations,
    addresses: Addresses,
    findings: &mut Findings,
) -> Vec<Option<Cited>> {
    let Some(scope) = dom::upwards(body).find(|above| rule.scope.matches(*above)) else { return Vec::new() };
    let cite = |entry| {
        let url = addresses.target_in(entry)?;
        let title = rule.title.select(entry).map(dom::text).find(|title| !title.is_empty());
        let number = findings.cite(&title.unwrap_or_else(|| host(&url)), &url);
        Some(Cited { label: format!("[{number}]"), url })
    };
    rule.entry.select(scope).map(cite).collect()
}
