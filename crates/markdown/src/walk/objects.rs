//! Reads what an answer points at or embeds: links, citations, pictures and files.

use lastword_core::warning::Warning;
use scraper::ElementRef;

use super::{Walker, is};
use crate::citations::{self, Cited};
use crate::converted::Image;
use crate::inline::{Mark, Token};
use crate::markup::{Citation, File, Unreadable};
use crate::{dom, links};

/// Set by the page script on an image that the browser has decoded.
const LOADED: &str = "data-lw-loaded";

/// An `svg` at least this many pixels wide is a drawing and not an icon.
const MIN_DRAWING_WIDTH: f32 = 100.0;

impl Walker<'_> {
    pub(super) fn link(&mut self, element: ElementRef) {
        let href = dom::attr(element, "href").filter(|href| !href.trim().is_empty());
        let Some(url) = href.and_then(|href| self.addresses.target(href)) else {
            let text = dom::text(element);
            if href.is_none() && !text.is_empty() && !links::is_web(&text) {
                self.findings.warn(Warning::LinkWithoutUrl, &text);
            }
            return self.children(element);
        };
        if is(&self.markup.cited_links, element) && links::is_web(&url) {
            let text = dom::text(element);
            self.findings.cite(if text.is_empty() { &url } else { &text }, &url);
        }
        let before = self.flow.written();
        let title = dom::attr(element, "title").map(str::to_owned);
        // A link that shows its own address would show the tracking too.
        if href != Some(&url) && href == Some(&dom::text(element)) {
            return self.plain_link(&url, &url);
        }
        self.marked(Mark::Link { url: url.clone(), title }, |walker| walker.children(element));
        if self.flow.written() == before && links::is_web(&url) {
            self.plain_link(&url, &url);
        }
    }

    fn plain_link(&mut self, text: &str, url: &str) {
        self.marked(Mark::Link { url: url.to_owned(), title: None }, |walker| walker.flow.text(text));
    }

    pub(super) fn citation(&mut self, element: ElementRef, rule: &Citation) {
        if let Some(Cited { label, url }) = citations::chip(element, rule, self.addresses, &mut self.findings) {
            // The site sets a chip off with a margin.
            self.flow.space();
            self.plain_link(&label, &url);
        }
    }

    pub(super) fn numbered_citation(&mut self, index: &str) {
        let position = index.trim().parse::<usize>().ok().and_then(|index| index.checked_sub(1));
        match position.and_then(|position| self.numbered.get(position)?.clone()) {
            Some(Cited { label, url }) => self.plain_link(&label, &url),
            None => self.findings.warn(Warning::CitationWithoutUrl, &format!("source {index}")),
        }
    }

    pub(super) fn image(&mut self, element: ElementRef) {
        let src = dom::attr(element, "src").and_then(|src| self.addresses.resolve(src)).unwrap_or_default();
        let alt = dom::fold(dom::attr(element, "alt").unwrap_or_default());
        let loaded = dom::attr(element, LOADED).is_some();
        let images = &mut self.findings.converted.images;
        // Sites draw a picture two or three times over, for a blurred backdrop and a fade.
        let follows_image = self.last_image_at == Some(self.flow.written());
        if let Some(same) = images.last_mut().filter(|last| follows_image && last.src == src) {
            same.loaded |= loaded;
            if same.alt.is_empty() {
                same.alt = alt;
            }
            return;
        }
        images.push(Image { src: src.clone(), alt: alt.clone(), loaded });
        let index = images.len() - 1;
        if src.is_empty() {
            self.findings
                .warn(Warning::ImageWithoutUrl, if alt.is_empty() { "an image with no description" } else { &alt });
        } else {
            self.flow.token(Token::Image(index));
        }
        self.last_image_at = Some(self.flow.written());
    }

    pub(super) fn file(&mut self, element: ElementRef, rule: &File) {
        let attribute = rule.name_attribute.as_deref();
        let named = attribute.and_then(|name| dom::attr_within(element, name));
        let name = named.map_or_else(|| dom::text(element), dom::fold);
        if !name.is_empty() {
            self.findings.warn(Warning::FileNotIncluded, &name);
            self.flow.text(&name);
        }
    }

    pub(super) fn unreadable(&mut self, element: ElementRef, code: &str, rule: &Unreadable) {
        let code = |detail| Warning::from(format!("{code}: {detail}"));
        match rule.title.as_ref().and_then(|title| title.select(element).next()).map(dom::text) {
            Some(title) => self.findings.warn(code, &format!("{} ({title})", rule.detail)),
            None => self.findings.warn(code, &rule.detail),
        }
    }

    pub(super) fn embedded(&mut self, element: ElementRef) {
        let labels = drawn_words(element);
        if !labels.is_empty() {
            self.flow.space();
            self.flow.text(&labels);
            self.flow.space();
        }
        let (code, unnamed): (fn(String) -> Warning, _) = match element.value().name() {
            "svg" if !is_drawing(element) => return,
            "svg" | "canvas" => (Warning::DrawingOmitted, "a drawing with no text form"),
            "video" => (Warning::VideoOmitted, "a video"),
            "audio" => (Warning::AudioOmitted, "a sound recording"),
            _ => (Warning::FrameOmitted, "a frame whose content is not in the page"),
        };
        let name = ["title", "aria-label"].iter().find_map(|name| dom::attr(element, name));
        self.findings.warn(code, name.filter(|name| !name.trim().is_empty()).unwrap_or(unnamed));
    }
}

/// The words that an `svg` draws. A diagram's are left to its source, since their order in the page means nothing.
fn drawn_words(svg: ElementRef) -> String {
    if svg.value().name() != "svg" || is_diagram(svg) {
        return String::new();
    }
    let is_text = |inner: ElementRef| matches!(inner.value().name(), "text" | "foreignObject");
    let inside = dom::descend(svg, |inner| !is_text(inner) && !dom::hides(inner)).filter_map(ElementRef::wrap);
    let texts = inside.filter(|inner| is_text(*inner) && !dom::hides(*inner));
    dom::fold(&texts.map(dom::text).collect::<Vec<_>>().join(" "))
}

fn is_diagram(svg: ElementRef) -> bool {
    dom::attr(svg, "role").is_some_and(|role| role.contains("graphics-document"))
}

/// Goes by the element's own attributes, since the page script leaves out its shapes.
fn is_drawing(svg: ElementRef) -> bool {
    let width = dom::attr(svg, "width").and_then(|width| width.trim_end_matches("px").parse::<f32>().ok());
    width.is_some_and(|width| width >= MIN_DRAWING_WIDTH) || is_diagram(svg)
}
