//! Renders Markdown into each layout's own answer markup.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use crate::Layout::{self, *};

/// `live` says that the text is still arriving, which Grok marks on the text itself.
pub(crate) fn render(markdown: &str, layout: Layout, live: bool) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_MATH | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let raw = |html: &str| Event::InlineHtml(html.to_owned().into());
    let (before_table, after_table) = table_wrapper(layout);
    let mut events = Parser::new_ext(markdown, options);
    let mut out = Vec::new();
    let mut cited = 0;
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let code = text_until(&mut events, TagEnd::CodeBlock);
                let language = if let CodeBlockKind::Fenced(language) = &kind { language } else { "" };
                out.push(raw(&code_block(
                    layout,
                    &escape(language),
                    &escape(code.strip_suffix('\n').unwrap_or(&code)),
                )));
            }
            Event::Start(Tag::Link { dest_url, title, .. }) if &*title == "cite" => {
                let name = text_until(&mut events, TagEnd::Link);
                cited += 1;
                out.push(raw(&citation(layout, cited, &escape(&name), &escape(&dest_url))));
            }
            Event::Start(Tag::Table(_)) => out.extend([raw(before_table), event]),
            Event::End(TagEnd::Table) => out.extend([event, raw(after_table)]),
            Event::Start(Tag::Strong) if layout == Gemini => out.push(raw("<b>")),
            Event::End(TagEnd::Strong) if layout == Gemini => out.push(raw("</b>")),
            Event::Start(Tag::Emphasis) if layout == Gemini => out.push(raw("<i>")),
            Event::End(TagEnd::Emphasis) if layout == Gemini => out.push(raw("</i>")),
            Event::Code(code) => out.push(raw(&inline_code(layout, &escape(&code)))),
            Event::InlineMath(tex) => out.push(raw(&math(layout, &escape(&tex), false))),
            Event::DisplayMath(tex) => out.push(raw(&math(layout, &escape(tex.trim()), true))),
            Event::TaskListMarker(done) => {
                out.push(raw(&format!(r#"<button role="checkbox" aria-checked="{done}"></button>"#)));
            }
            // The sites show HTML in an answer as text.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                out.push(raw(&text_run(layout, &escape(&text), live)));
            }
            other => out.push(other),
        }
    }
    let mut rendered = String::new();
    html::push_html(&mut rendered, out.into_iter());
    rendered
}

/// The name and URL of each citation, in order.
pub(crate) fn citations(markdown: &str) -> Vec<(String, String)> {
    let mut events = Parser::new(markdown);
    let mut found = Vec::new();
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::Link { dest_url, title, .. }) if &*title == "cite" => {
                found.push((text_until(&mut events, TagEnd::Link), dest_url.into_string()));
            }
            _ => {}
        }
    }
    found
}

fn text_until(events: &mut Parser, end: TagEnd) -> String {
    let inside = events.take_while(|event| *event != Event::End(end));
    inside.filter_map(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None }).collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn text_run(layout: Layout, text: &str, live: bool) -> String {
    match layout {
        ChatGptShell | ChatGptShellWithoutState => format!("<span>{text}</span>"),
        GrokA | GrokB if live => format!(r#"<span data-sd-animate="true">{text}</span>"#),
        _ => text.to_owned(),
    }
}

fn inline_code(layout: Layout, code: &str) -> String {
    match layout {
        ChatGptShell | ChatGptShellWithoutState => format!(r#"<span data-markdown-copy="inline-code">{code}</span>"#),
        GrokA | GrokB => format!(r#"<span class="text-sm !font-mono">{code}</span>"#),
        ChatGptClassic | ChatGptGuest | Gemini | ClaudeA | ClaudeB | ClaudeMixed => format!("<code>{code}</code>"),
    }
}

fn code_block(layout: Layout, language: &str, code: &str) -> String {
    let mut letters = language.chars();
    let name: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let lines = code.split('\n');
    let copy = |label| format!(r#"<button type="button" aria-label="{label}"><svg></svg></button>"#);
    let (copy, copy_code) = (copy("Copy"), copy("Copy code"));
    match layout {
        ChatGptShell | ChatGptShellWithoutState => {
            let body = if language.is_empty() { format!("<code>{code}</code>") } else { code_mirror(language, code) };
            format!(
                r#"<div class="CodeBlock-r3pl1c"><div data-markdown-copy="code-block"><div data-markdown-copy="exclude"><div class="truncate">{name}</div><div>{copy}</div></div><div>{body}</div></div></div>"#
            )
        }
        ChatGptClassic => {
            let code = lines.map(|line| format!("<span>{line}</span>")).collect::<Vec<_>>().join("<br>");
            format!(
                r#"<pre><div><div class="sticky"><div><div class="text-sm">{name}</div><div>{copy}</div></div></div><div><div id="code-block-viewer" class="cm-editor"><div class="cm-scroller"><div class="cm-content">{code}</div></div></div></div></div></pre>"#
            )
        }
        ChatGptGuest => format!(
            r#"<div><span data-message-content-controls="">{copy_code}</span><div><span>{language}</span></div><pre><code data-code-language="{language}">{code}</code></pre></div>"#
        ),
        Gemini => format!(
            r#"<response-element><code-block><div class="code-block"><div class="code-block-decoration"><span>{name}</span><div class="buttons">{copy_code}</div></div><div class="formatted-code-block-internal-container"><pre><code role="text" data-test-id="code-content">{code}&#10;</code></pre></div></div></code-block></response-element>"#
        ),
        GrokA => {
            let language = if language.is_empty() { "text" } else { language };
            let code = lines.map(|line| format!(r#"<span class="line">{line}</span>"#)).collect::<Vec<_>>().join("\n");
            format!(
                r#"<div class="not-prose" data-testid="code-block"><div><div><span class="font-mono text-xs">{language}</span></div><div class="sticky"><button type="button"><span>Copy</span></button></div><div class="shiki"><pre class="shiki"><code>{code}</code></pre></div></div></div>"#
            )
        }
        // No page shows the code of layout B.
        ClaudeA | ClaudeB | ClaudeMixed => {
            let class = if language.is_empty() { String::new() } else { format!(r#" class="language-{language}""#) };
            format!(
                r#"<div class="group/copy" role="group" aria-label="{language} code"><div><button aria-label="Copy to clipboard"></button></div><div>{language}</div><div><pre class="code-block__code"><code{class}><span>{code}</span></code></pre></div></div>"#
            )
        }
        GrokB => format!(
            r#"<div data-markdown-code="" data-code-card=""><div><bdi>{name}</bdi>{copy_code}</div><pre><code><span>{code}</span></code></pre></div>"#
        ),
    }
}

/// All of the lines. The page's `long-code.js` leaves out those that are not in view.
fn code_mirror(language: &str, code: &str) -> String {
    let line = |line: &str| format!(r#"<div class="cm-line">{}</div>"#, if line.is_empty() { "<br>" } else { line });
    let lines: String = code.split('\n').map(line).collect();
    format!(
        r#"<div class="cm-editor"><div class="cm-scroller chatgpt-code-scrollport"><div contenteditable="true" class="cm-content" role="textbox" aria-multiline="true" aria-label="Edit code" data-language="{language}">{lines}</div></div></div>"#
    )
}

fn table_wrapper(layout: Layout) -> (&'static str, &'static str) {
    match layout {
        ChatGptShell | ChatGptShellWithoutState => (
            r#"<div data-markdown-table="true"><div>"#,
            r#"</div><div data-markdown-copy="exclude"><button type="button" aria-label="Copy table"></button></div></div>"#,
        ),
        ChatGptClassic | ChatGptGuest | ClaudeA | ClaudeB | ClaudeMixed => ("<div>", "</div>"),
        Gemini => (
            r#"<response-element><table-block><div class="table-block"><div class="table-content">"#,
            r#"</div><div class="table-footer"><button>Export to Sheets</button></div></div></table-block></response-element>"#,
        ),
        GrokA | GrokB => (
            r#"<div><div class="table-container">"#,
            r#"</div><button aria-label="Copy"></button><button aria-label="Save table"></button></div>"#,
        ),
    }
}

/// What is drawn has lost the TeX's punctuation, so a reader that takes it for the source is found out.
fn math(layout: Layout, tex: &str, display: bool) -> String {
    let glyphs = tex.replace(['\\', '{', '}', '^', '_', ' '], "");
    let drawn = format!(r#"<span class="katex-html" aria-hidden="true">{glyphs}</span>"#);
    let mode = if display { r#" display="block""# } else { "" };
    let katex = format!(
        r#"<span class="katex"><span class="katex-mathml"><math{mode}><semantics><mrow><mi>{glyphs}</mi></mrow><annotation encoding="application/x-tex">{tex}</annotation></semantics></math></span>{drawn}</span>"#
    );
    match (layout, display) {
        (Gemini, true) => {
            format!(r#"<div class="math-block" data-math="{tex}"><span class="katex">{drawn}</span></div>"#)
        }
        (Gemini, false) => {
            format!(r#"<span class="math-inline" data-math="{tex}"><span class="katex">{drawn}</span></span>"#)
        }
        (ChatGptShell | ChatGptShellWithoutState, _) => {
            let class = if display { r#" class="block""# } else { "" };
            format!(r#"<span{class} data-math-source="{tex}">{katex}</span>"#)
        }
        (_, true) => format!(r#"<span class="katex-display">{katex}</span>"#),
        (_, false) => katex,
    }
}

fn citation(layout: Layout, number: usize, name: &str, url: &str) -> String {
    match layout {
        ChatGptShell | ChatGptShellWithoutState => format!(
            r#"<a data-testid="chatgpt-citation" aria-label="{name}, {url}" href="{url}"><span><img alt=""><span>{name}</span></span></a>"#
        ),
        ChatGptClassic | ChatGptGuest => format!(
            r#"<span data-testid="webpage-citation-pill"><a href="{url}?utm_source=chatgpt.com" target="_blank"><span>{name}</span></a></span>"#
        ),
        // Gemini's chip holds no link until it is opened.
        Gemini => format!(
            r#"<source-footnote><sup data-turn-source-index="{number}"></sup></source-footnote><sources-carousel-inline><source-inline-chip><button><span class="source-title">{name}</span></button></source-inline-chip></sources-carousel-inline>"#
        ),
        ClaudeA | ClaudeB | ClaudeMixed => format!(
            r#"<span data-state="closed"><a class="group/tag" href="{url}" target="_blank"><span><span>{name}</span></span></a></span>"#
        ),
        GrokA | GrokB => format!(r#"<a href="{url}" target="_blank">{name}</a>"#),
    }
}
