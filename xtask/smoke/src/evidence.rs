//! What a smoke run saw, whether that shows the rule holding, and the five files that record it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::private::{origin, public};
use crate::runner::{LAST_LINE, Reply};

pub struct Evidence {
    pub live: bool,
    pub vendor: String,
    pub version: String,
    pub began: Timestamp,
    /// The page before `poll` and `watch`, and after them.
    pub before: Value,
    pub poll: Reply,
    pub watch: Reply,
    pub after: Value,
    pub last: Reply,
}

pub fn shows_stop(page: &Value) -> bool {
    let mut signals = page["signals"]["inFlight"].as_array().into_iter().flatten().filter_map(Value::as_str);
    page["state"] == "generating" && signals.any(|name| name.contains("stop"))
}

fn is_deferred(reply: &Reply) -> bool {
    let result = reply.last();
    let warnings = result["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
    reply.exit == Some(3)
        && (result["ok"] == true && result["status"] == "polling" && result["answerText"].is_null())
        && (result["recoverable"] == true && result["retryHint"] == "watch-or-poll")
        && warnings.filter(|warning| warning.starts_with("recovery-deferred-streaming")).count() == 1
}

impl Evidence {
    pub fn source(&self) -> &'static str {
        if self.live { "live" } else { "replica" }
    }

    fn checks(&self) -> [(&'static str, bool); 8] {
        let last = self.last.last();
        let is_open = |event: &Value| event["terminal"] == false && event["type"] != "watch.complete";
        let is_complete = self.last.exit == Some(0) && last["status"] == "complete";
        let (stayed_open, has_mark) =
            (self.watch.objects.iter().all(is_open), last["proof"]["doneMarks"][0].is_string());
        let ending = last["answerText"].as_str().unwrap_or_default().trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_real = origin(&last["url"]).map(|origin| origin.ascii_serialization().starts_with("https://"));
        [
            ("The page showed Stop", shows_stop(&self.before)),
            ("`poll` said `polling`, as a deferral and with no answer", is_deferred(&self.poll)),
            ("`watch` did the same, with no terminal event", is_deferred(&self.watch) && stayed_open),
            ("The page still showed Stop after both", shows_stop(&self.after)),
            ("The last `poll` said `complete`, with a done mark", is_complete && has_mark),
            ("Its `responseStableMs` is above 0", last["responseStableMs"].as_u64() > Some(0)),
            ("The answer ends with the line that the prompt asked for", ending.ends_with(LAST_LINE)),
            ("The chat's address fits the source that is claimed", is_real == Some(self.live)),
        ]
    }

    pub fn holds(&self) -> bool {
        self.checks().iter().all(|(_, holds)| *holds)
    }

    pub fn table(&self) -> String {
        let rows = self.checks().map(|(what, holds)| format!("| {} | {what} |", if holds { "yes" } else { "NO " }));
        format!("| Seen | Check |\n| --- | --- |\n{}", rows.join("\n"))
    }

    fn notes(&self) -> String {
        let Self { vendor, version, began, .. } = self;
        let source = if self.live {
            "**Live.** The prompt went to the site in the user's own browser."
        } else {
            "**Replica.** The page was an offline imitation and its answer was scripted. This says nothing of the real \
             site, whose proof is still owed: `cargo xtask smoke --live` gives it."
        };
        let verdict = match (self.holds(), shows_stop(&self.before) && shows_stop(&self.after)) {
            (true, _) => "Passed: lastword did not report `complete` while Stop showed, and did afterwards.",
            (false, true) => "FAILED.",
            (false, false) => {
                "FAILED. Stop was not seen throughout: the answer ended too soon (try a slower `--model`), lastword took \
                 it too early, or the rule for Stop no longer matches."
            }
        };
        format!(
            "# Smoke evidence: {vendor}, {}\n\n{source}\n\n{version} on {}, begun at {began:.0}.\n\n{verdict}\n\n{}\n\n\
             The page's words are masked and its ids replaced. Results give texts by their length, and leave out \
             addresses, paths and messages.\n",
            self.source(),
            std::env::consts::OS,
            self.table(),
        )
    }

    /// Writes the five files into a new folder in `parent`, and returns it.
    pub fn write(&self, parent: &Path) -> Result<PathBuf> {
        let folder = parent.join(format!("{}-{}-{}", self.began.strftime("%F-%H%M%S"), self.vendor, self.source()));
        let marked = |exit: Option<Option<i32>>, key: &str, body: Value| {
            let mut file = json!({"source": self.source(), "vendor": self.vendor});
            exit.into_iter().for_each(|exit| file["exitCode"] = json!(exit));
            file[key] = body;
            format!("{file:#}\n")
        };
        let result = |reply: &Reply| marked(Some(reply.exit), "result", public(reply.last()));
        let events = self.watch.objects.iter().map(public).collect();
        let pages = json!({"before": self.before, "after": self.after});
        let files = [
            ("01_streaming_dom_snapshot.json", marked(None, "pages", pages)),
            ("02_poll_while_stop_visible.json", result(&self.poll)),
            ("03_watch_while_stop_visible.json", marked(Some(self.watch.exit), "events", events)),
            ("04_final_poll_complete.json", result(&self.last)),
            ("05_notes.md", self.notes()),
        ];
        fs::create_dir(&folder)
            .and_then(|()| files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)))
            .with_context(|| format!("{} cannot be written", folder.display()))?;
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sound() -> Evidence {
        let page = json!({"state": "generating", "signals": {"inFlight": ["stop-label", "turn-state"]}});
        let polling = json!({
            "type": "watch.timeout", "terminal": false, "ok": true, "status": "polling", "recoverable": true,
            "retryHint": "watch-or-poll", "warnings": ["recovery-deferred-streaming"],
        });
        let complete = json!({
            "status": "complete", "url": "http://chatgpt.localhost:1/c/1", "answerText": "1. Tea.\n\n**END OF LIST**\n",
            "responseStableMs": 200, "proof": {"doneMarks": ["turn-state"]},
        });
        Evidence {
            live: false,
            vendor: "chatgpt".into(),
            version: "lastword 1".into(),
            began: Timestamp::UNIX_EPOCH,
            before: page.clone(),
            poll: Reply { exit: Some(3), objects: vec![polling.clone()] },
            watch: Reply { exit: Some(3), objects: vec![json!({"type": "watch.start", "terminal": false}), polling] },
            after: page,
            last: Reply { exit: Some(0), objects: vec![complete] },
        }
    }

    #[test]
    fn f15_evidence_that_does_not_show_the_rule_fails_and_says_so() {
        type Damage = fn(&mut Evidence);
        let cases: [(&str, usize, Damage); 12] = [
            ("no Stop", 0, |it| it.before["signals"]["inFlight"] = json!(["turn-state"])),
            ("complete too early", 1, |it| it.poll.objects[0]["status"] = json!("complete")),
            ("an answer too early", 1, |it| it.poll.objects[0]["answerText"] = json!("1.")),
            ("no warning", 1, |it| it.poll.objects[0]["warnings"] = json!([])),
            ("exit code 0", 1, |it| it.poll.exit = Some(0)),
            ("an end announced", 2, |it| it.watch.objects[0]["type"] = json!("watch.complete")),
            ("a terminal event", 2, |it| it.watch.objects[1]["terminal"] = json!(true)),
            ("over before the second look", 3, |it| it.after["state"] = json!("finished")),
            ("never proven", 4, |it| it.last.objects[0]["status"] = json!("unproven")),
            ("no settle", 5, |it| it.last.objects[0]["responseStableMs"] = json!(0)),
            ("a fragment", 6, |it| it.last.objects[0]["answerText"] = json!("1. Tea.")),
            ("the replica passed off as live", 7, |it| it.live = true),
        ];
        assert!(sound().holds() && sound().notes().contains("Passed"));
        for (name, check, damage) in cases {
            let mut evidence = sound();
            damage(&mut evidence);
            let failed: Vec<usize> = (0..8).filter(|at| !evidence.checks()[*at].1).collect();
            assert_eq!(failed, [check], "{name}");
            assert!(!evidence.holds() && evidence.notes().contains("FAILED"), "{name}");
        }
    }
}
