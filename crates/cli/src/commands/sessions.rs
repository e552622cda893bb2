//! `sessions list`, `show`, `adopt` and `prune`.

use std::fmt::Write;

use lastword_base::Problem;
use lastword_engine::{Engine, Summary, Transcript};
use serde_json::json;

use super::turn::with_progress;
use crate::args::Sessions;
use crate::output::{Output, inert, note};
use crate::profile::advised;

pub async fn run(engine: &Engine, command: Sessions, output: Output) -> Result<u8, Problem> {
    let warn = |warnings: &[String]| warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    let printed = match command {
        Sessions::List { vendor, limit } => {
            let mut listing = engine.list(vendor.as_deref())?;
            listing.sessions.drain(..listing.sessions.len().saturating_sub(limit.unwrap_or(usize::MAX)));
            output.either(&json!({"ok": true, "sessions": listing.sessions, "warnings": listing.warnings}), || {
                warn(&listing.warnings);
                if listing.sessions.is_empty() {
                    note("no sessions yet");
                }
                table(&listing.sessions)
            })
        }
        Sessions::Show { id } => {
            let transcript = engine.transcript(&id)?;
            let turns = transcript.turns.iter().map(|(prompt, report)| {
                let mut turn = advised(report);
                turn["prompt"] = json!(prompt);
                turn
            });
            let value = json!({"ok": true, "session": transcript.summary, "turns": turns.collect::<Vec<_>>()});
            let printed = output.either(&value, || markdown(&transcript));
            transcript.turns.iter().filter(|_| printed.delivered).for_each(|(_, report)| engine.mark_collected(report));
            printed
        }
        Sessions::Adopt { url, waiting } => {
            return Ok(with_progress(engine, None, async |events| engine.adopt(&url, (&waiting).into(), events).await)
                .await
                .print(engine, output));
        }
        Sessions::Import(import) => {
            if let Some(home) = crate::web_ai::moved_home() {
                let home = home.display();
                note(&format!("warning: `web-ai` keeps its sessions in {home}; `web-ai sessions import` fills that"));
            }
            return super::import::run(engine, &import, output).await;
        }
        Sessions::Prune { older_than, force } => {
            let pruned = engine.prune(older_than, force).await?;
            let value =
                json!({"ok": true, "removed": pruned.removed, "spared": pruned.spared, "warnings": pruned.warnings});
            output.either(&value, || {
                warn(&pruned.warnings);
                let spared = pruned.spared.iter().map(|id| format!("\nspared {id}: its answer was never collected"));
                format!("removed {} session(s){}", pruned.removed.len(), spared.collect::<String>())
            })
        }
    };
    Ok(printed.code)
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
