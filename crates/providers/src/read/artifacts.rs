//! Finds the images and files that a reply holds.

use lastword_core::generated::Offered;
use lastword_core::page::Artifact;
use lastword_markdown::dom;
use scraper::ElementRef;
use url::{Url, form_urlencoded};

use super::element::{button, click_target, outermost};
use crate::rules::Rules;

/// How far above a picture its download button can be.
const NEAR: usize = 6;

pub(super) fn read(replies: &[ElementRef], rules: &Rules, base: Option<&Url>) -> Vec<Artifact> {
    let (shape, turns) = (&rules.generated, &rules.turns);
    let find = |css| replies.iter().flat_map(move |row| outermost(*row, css, |inner| turns.is_never_answer(inner)));
    let address =
        |element, name| dom::attr(element, name).and_then(|address| Url::options().base_url(base).parse(address).ok());
    let mut found: Vec<Artifact> = Vec::new();
    for image in find(&shape.images) {
        let link = address(image, "src").map(String::from);
        // Sites draw a picture twice over, once as its own backdrop.
        if link.is_some() && !found.iter().any(|known| known.offered.link == link) {
            let around = dom::ancestors(image).take(NEAR);
            let control = shape.full_size.as_ref().and_then(|css| around.flat_map(|above| css.select(above)).next());
            let control = control.map(button).map(click_target);
            found.push(Artifact { url: link.clone(), control, offered: Offered { name: None, link } });
        }
    }
    for file in shape.files.iter().flat_map(find) {
        let href = address(file, "href");
        let named = shape.name_attributes.iter().find_map(|name| dom::attr_within(file, name));
        let in_path =
            href.as_ref().filter(|href| href.scheme() == "sandbox").and_then(|href| href.path().rsplit('/').next());
        let decoded = |name: String| form_urlencoded::parse(name.as_bytes()).map(|(name, _)| name).collect();
        let in_path = in_path.map(|name| decoded(name.replace('+', "%2B")));
        let name = named.filter(|name| !name.is_empty()).map(dom::fold).or(in_path).unwrap_or_else(|| dom::text(file));
        // Only what the site itself serves is fetched: a model can write a link to anywhere.
        let ours = |href: &&Url| href.scheme() == "blob" || base.is_some_and(|base| base.origin() == href.origin());
        if href.as_ref().is_none_or(|href| href.scheme() == "sandbox" || ours(&href)) {
            let url = href.as_ref().filter(ours).map(Url::to_string);
            let offered = Offered { name: Some(name), link: href.map(String::from) };
            found.push(Artifact { control: url.is_none().then(|| click_target(file)), url, offered });
        }
    }
    found
}
