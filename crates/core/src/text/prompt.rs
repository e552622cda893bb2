//! Whether a bubble shows a prompt. Bubbles render Markdown, add pills and collapse long text.

use super::{head, kept_of};

/// How many letters of a prompt's beginning are compared.
const COMPARED: usize = 400;

/// How many letters a bubble may add to those, as a pill or a file's name does.
const ADDED: usize = 40;

/// A bubble with this many letters of a prompt's beginning may have collapsed the rest.
const COLLAPSED: usize = 60;

/// How many letters in a row show that the two texts are in step again.
const IN_STEP: usize = 12;

/// Signs that tell one question from another, and that rendering keeps.
const OPERATORS: &str = "+-/=<>^%×÷*?";

/// Where a bubble that renders Markdown may differ from the prompt.
const MARKUP: [char; 6] = ['`', '$', '\\', '<', '[', '&'];

pub fn shows_prompt(bubble: &str, prompt: &str) -> bool {
    let [shown, sent] = [bubble, prompt].map(|text| kept_of(text, char::is_alphanumeric));
    if shown.is_empty() || sent.is_empty() {
        let signs = |text: &str| text.chars().filter(|c| !c.is_whitespace() && !c.is_ascii_punctuation()).collect();
        let [drawn, typed]: [String; 2] = [bubble, prompt].map(signs);
        // A page may draw an emoji as a picture.
        return shown.is_empty() == sent.is_empty()
            && !bubble.trim().is_empty()
            && (drawn.is_empty() || drawn == typed);
    }
    let wanted = head(&sent, COMPARED);
    let before = &shown[..shown.len().min(ADDED + 1)];
    let begins = (0..before.len()).any(|skipped| {
        let rest = &shown[skipped..];
        let common = wanted.iter().zip(rest).take_while(|(sent, shown)| sent == shown).count();
        // What follows a collapsed text is a label such as "Show more", or the prompt's end.
        let is_collapsed = common >= COLLAPSED && is_label_or_later_part(&rest[common..], &sent[common..]);
        let is_whole = common == wanted.len() && (sent.len() > COMPARED || skipped + rest.len() - common <= ADDED);
        let splits_a_number = skipped > 0 && shown[skipped - 1].is_numeric() && sent[0].is_numeric();
        (is_whole || is_collapsed) && !splits_a_number
    });
    (begins || (prompt.contains(MARKUP) && is_rendering(&shown, &sent))) && operators_agree(bubble, prompt)
}

fn find(text: &[char], run: &[char]) -> Option<usize> {
    text.windows(run.len().max(1)).position(|window| window == run)
}

fn is_label_or_later_part(shown: &[char], sent: &[char]) -> bool {
    let is_label = shown.len() <= ADDED / 2 && sent.len() > shown.len() + ADDED;
    shown.is_empty() || is_label || (shown.len() >= COLLAPSED && find(sent, head(shown, COLLAPSED)).is_some())
}

/// Rendering drops a fence's language, a tag or a formula's source, and adds a header or a formula's glyphs. The
/// rest must be there in runs, in order from the prompt's beginning.
fn is_rendering(shown: &[char], sent: &[char]) -> bool {
    let is_cut_off = shown.len() >= COLLAPSED || sent.len() <= COLLAPSED * 2;
    let (shown, sent) = (head(shown, COMPARED), head(sent, COMPARED));
    let run = (shown.len().min(sent.len()) / 4).clamp(1, IN_STEP);
    let (mut here, mut there, mut matched) = (0, 0, 0);
    while here < shown.len() && there < sent.len() {
        let wanted = head(&shown[here..], run);
        match find(head(&sent[there..], ADDED + run), wanted) {
            Some(skipped) => {
                there += skipped;
                let common = shown[here..].iter().zip(&sent[there..]).take_while(|(a, b)| a == b).count();
                (here, there, matched) = (here + common, there + common, matched + common);
            }
            None => here += 1,
        }
    }
    is_cut_off && matched * 10 >= shown.len().min(sent.len()) * 7
}

/// Whether the signs between two letters are the same wherever both texts have some. A bubble may drop one as markup.
fn operators_agree(bubble: &str, prompt: &str) -> bool {
    let [shown, sent] = [bubble, prompt].map(|text| {
        let kept = kept_of(text, |c| c.is_alphanumeric() || OPERATORS.contains(c));
        let (mut letters, mut signs) = (Vec::new(), vec![String::new()]);
        for c in kept.into_iter().take(COMPARED) {
            if c.is_alphanumeric() {
                letters.push(c);
                signs.push(String::new());
            } else if let Some(last) = signs.last_mut() {
                last.push(c);
            }
        }
        (letters, signs)
    });
    let start = find(head(&shown.0, ADDED + IN_STEP), head(&sent.0, IN_STEP)).unwrap_or(0);
    let common = shown.0[start..].iter().zip(&sent.0).take_while(|(shown, sent)| shown == sent).count();
    let mut between = shown.1[start..].iter().zip(&sent.1).take(common).skip(1);
    between.all(|(shown, sent)| super::is_within(&Vec::from_iter(shown.chars()), &Vec::from_iter(sent.chars())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f3_a_bubble_is_matched_to_its_prompt() {
        let long = "Every cup of tea cools at its own pace, and this one is no different at all. ".repeat(40);
        let marked = format!("Review `this`: {}", "The quick brown fox jumps over a lazy dog, 0123456789. ".repeat(80));
        let collapsed = format!("{}… {}", &long[..100], &long[2000..2600]);
        let folded = format!("{}… Show more", &long[..100]);
        let other = "Could you tell me at what time the tea room on the corner opens on a Sunday in the winter?";
        let alike = format!("{}{other}", &long[..100]);
        let cases = [
            ("the same", "What is 2+2?", "What is 2+2?", true),
            ("another question", "What is 3+3?", "What is 2+2?", false),
            ("another operator", "2-2", "2+2", false),
            ("another number", "12+2", "2+2", false),
            ("an operator that is markup", "What is 234?", "What is 2*3*4?", true),
            (
                "rendered",
                "Steps mix bake see the guide",
                "# Steps\n1. mix\n2. bake\nsee [the guide](http://a.b/c)",
                true,
            ),
            ("a list", "Buy\ntea\nmilk", "Buy\n- tea\n- milk", true),
            ("code with a header", "Review Rust Copy fn main() {}", "Review\n```rs\nfn main() {}\n```", true),
            ("a formula", "Why is π/2 a right angle?", "Why is $\\pi/2$ a right angle?", true),
            ("behind a pill", "Deep research How do mills work?", "How do mills work?", true),
            ("collapsed", &collapsed, &long, true),
            ("collapsed, with a label", &folded, &long, true),
            ("letters that a long prompt has somewhere", other, &long, false),
            ("the same, where the prompt has markup", other, &marked, false),
            ("a few of its words", "The quick brown fox", &marked, false),
            ("the same beginning", &alike, &long, false),
            ("a longer question that holds ours", other, "tea", false),
            ("no letters", "🫖?", "🫖?", true),
            ("another emoji", "☕?", "🫖?", false),
            ("not drawn yet", "", "What is 2+2?", false),
        ];
        for (name, bubble, prompt, expected) in cases {
            assert_eq!(shows_prompt(bubble, prompt), expected, "{name}");
        }
    }
}
