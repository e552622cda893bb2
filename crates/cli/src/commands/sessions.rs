//! `sessions list`, `show`, `adopt`, `import` and `prune`.

use std::fmt::Write;

use lastword_base::Problem;
use lastword_engine::{Engine, Summary, Transcript};
use lastword_terminal::{Output, advised, inert, note, ok_with, warn, with};
use serde_json::json;

use super::turn::with_progress;
use crate::args::Sessions;

pub async fn run(engine: &Engine, command: Sessions, output: Output) -> Result<u8, Problem> {
    Ok(match command {
        Sessions::List { vendor, limit } => {
            let mut listing = engine.list(vendor.as_deref())?;
            listing.sessions.drain(..listing.sessions.len().saturating_sub(limit.unwrap_or(usize::MAX)));
            output.either(&ok_with(&listing), || {
                warn(&listing.warnings);
                if listing.sessions.is_empty() {
                    note("no sessions yet");
                }
                table(&listing.sessions)
            })
        }
        Sessions::Show { id } => {
            let transcript = engine.transcript(&id)?;
            let turns =
                transcript.turns.iter().map(|(prompt, report)| with(advised(report), json!({"prompt": prompt})));
            let value = json!({"ok": true, "session": transcript.summary, "turns": turns.collect::<Vec<_>>()});
            let code = output.either(&value, || markdown(&transcript));
            transcript.turns.iter().filter(|_| code == 0).for_each(|(_, report)| engine.mark_collected(report));
            code
        }
        Sessions::Adopt { url, waiting } => {
            let ended = with_progress(engine, None, async |show| engine.adopt(&url, (&waiting).into(), show).await);
            ended.await.print(engine, output)
        }
        Sessions::Import(import) => {
            if let Some(home) = lastword_agbrowse::moved_home() {
                let home = home.display();
                note(&format!("warning: `web-ai` keeps its sessions in {home}; `web-ai sessions import` fills that"));
            }
            import.run(engine, output).await?
        }
        Sessions::Prune { older_than, force } => {
            let pruned = engine.prune(older_than, force).await?;
            output.either(&ok_with(&pruned), || {
                warn(&pruned.warnings);
                let spared = pruned.spared.iter().map(|id| format!("\nspared {id}: its answer was never collected"));
                format!("removed {} session(s){}", pruned.removed.len(), spared.collect::<String>())
            })
        }
    })
}

fn table(sessions: &[Summary]) -> String {
    let zone = jiff::tz::TimeZone::system();
    let rows = sessions.iter().map(|session| {
        let Summary { session_id, vendor, status, turns, title, .. } = session;
        let at = session.created_at.to_zoned(zone.clone()).strftime("%F %H:%M").to_string();
        format!("{session_id}  {at}  {vendor:<7}  {status:<8}  {turns:>5}  {}", inert(title))
    });
    let head = format!("{:<26}  {:<16}  {:<7}  {:<8}  TURNS  PROMPT", "ID", "BEGUN", "VENDOR", "STATUS");
    (!sessions.is_empty()).then_some(head).into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn markdown(Transcript { summary, turns }: &Transcript) -> String {
    let mut text = format!("# Session {}\n\n{}, begun {:.0}", summary.session_id, summary.vendor, summary.created_at);
    text.extend(summary.url.iter().map(|url| format!(", <{url}>")));
    for ((prompt, report), number) in turns.iter().zip(1..) {
        let _ = write!(text, "\n\n## Prompt {number}\n\n{prompt}\n\n");
        if !report.excluded.is_empty() {
            let left_out: Vec<_> = report.excluded.iter().map(ToString::to_string).collect();
            let _ = write!(text, "*Left out of the context: {}*\n\n", left_out.join(", "));
        }
        let _ = write!(text, "## Answer {number}\n\n");
        let _ = match (&report.answer_text, &report.error) {
            (Some(answer), _) => write!(text, "{answer}"),
            (None, Some(error)) => write!(text, "*No proven answer ({}): {}*", report.status, error.message),
            (None, None) => write!(text, "*No proven answer yet.*"),
        };
    }
    text
}
