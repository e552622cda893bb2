//! Reads what an answer points at or embeds: links, citations, pictures, files and controls.

use scraper::ElementRef;

use super::{Walker, any, is};
use crate::dom;
use crate::markdown::citations::{self, Cited};
use crate::markdown::inline::{Mark, Token};
use crate::markdown::markup::{Citation, File, Unreadable};
use crate::markdown::{Image, links};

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
                self.findings.warn("link-without-url", &text);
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
        self.marked(element, Mark::Link { url: url.clone(), title });
        if self.flow.written() == before && links::is_web(&url) {
            self.plain_link(&url, &url);
        }
    }

    fn plain_link(&mut self, text: &str, url: &str) {
        let pushed = self.flow.push_mark(Mark::Link { url: url.to_owned(), title: None });
        self.flow.text(text);
        if pushed {
            self.flow.pop_mark();
        }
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
            None => self.findings.warn("citation-without-url", &format!("source {index}")),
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
            self.findings.warn("image-without-url", if alt.is_empty() { "an image with no description" } else { &alt });
        } else {
            self.flow.token(Token::Image(index));
        }
        self.last_image_at = Some(self.flow.written());
    }

    pub(super) fn control(&mut self, element: ElementRef) {
        let has = |name, value| dom::attr(element, name) == Some(value);
        if has("type", "checkbox") || has("role", "checkbox") {
            let ticked = has("aria-checked", "true") || dom::attr(element, "checked").is_some();
            match &mut self.item {
                Some(item) if item.start == self.flow.written() => _ = item.task.get_or_insert(ticked),
                _ => self.flow.text(if ticked { "[x]" } else { "[ ]" }),
            }
        } else if any(&self.markup.text_buttons, element) {
            self.children(element);
        } else {
            self.pictures(element);
        }
    }

    /// A picture is often a button that enlarges it.
    fn pictures(&mut self, control: ElementRef) {
        for child in control.child_elements() {
            if !dom::hides(child) && !self.widget(child) && !any(&self.markup.omit, child) {
                if child.value().name() == "img" { self.image(child) } else { self.pictures(child) }
            }
        }
    }

    pub(super) fn file(&mut self, element: ElementRef, rule: &File) {
        let attribute = rule.name_attribute.as_deref();
        let named = attribute.and_then(|name| element.descendent_elements().find_map(|inner| dom::attr(inner, name)));
        let name = named.map_or_else(|| dom::text(element), dom::fold);
        if !name.is_empty() {
            self.findings.warn("file-not-included", &name);
            self.flow.text(&name);
        }
    }

    pub(super) fn unreadable(&mut self, element: ElementRef, code: &str, rule: &Unreadable) {
        match rule.title.as_ref().and_then(|title| title.select(element).next()).map(dom::text) {
            Some(title) => self.findings.warn(code, &format!("{} ({title})", rule.detail)),
            None => self.findings.warn(code, &rule.detail),
        }
    }

    pub(super) fn embedded(&mut self, element: ElementRef) {
        let (code, unnamed) = match element.value().name() {
            "svg" if !is_drawing(element) => return,
            "svg" | "canvas" => ("drawing-omitted", "a drawing with no text form"),
            "video" => ("video-omitted", "a video"),
            "audio" => ("audio-omitted", "a sound recording"),
            _ => ("frame-omitted", "a frame whose content is not in the page"),
        };
        let name = ["title", "aria-label"].iter().find_map(|name| dom::attr(element, name));
        self.findings.warn(code, name.filter(|name| !name.trim().is_empty()).unwrap_or(unnamed));
    }
}

/// Goes by the element's own attributes, since the page script leaves out what is inside it.
fn is_drawing(svg: ElementRef) -> bool {
    let width = dom::attr(svg, "width").and_then(|width| width.trim_end_matches("px").parse::<f32>().ok());
    width.is_some_and(|width| width >= MIN_DRAWING_WIDTH)
        || dom::attr(svg, "role").is_some_and(|role| role.contains("graphics-document"))
}
