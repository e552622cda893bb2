//! Deep Research: the job that goes on after its turn has ended, and the frame in which ChatGPT shows it.

use std::time::Duration;

use axum::response::Html;
use tokio::time::sleep;

use crate::chat::{Document, Part, Setup, Stage, TurnHandle};
use crate::{Ending, Gate, Look, Site};

/// ChatGPT starts a plan by itself once its countdown has run out.
const COUNTDOWN: Duration = Duration::from_secs(60);

/// A research job: a plan that waits for Start, then progress, then the report.
#[derive(Clone, Debug)]
pub struct Research {
    title: String,
    report: String,
    gate: Option<Gate>,
}

impl Research {
    /// The report is Markdown, which the page shows under the title. A link whose title is `cite` is a citation.
    pub fn new(title: &str, report: &str) -> Self {
        Self { title: title.to_owned(), report: format!("# {title}\n\n{report}"), gate: None }
    }

    /// Stays in progress until the gate's release.
    pub fn hold(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub(crate) fn at(&self, stage: Stage) -> Document {
        let markdown = if stage == Stage::Report { self.report.clone() } else { String::new() };
        Document { stage, title: self.title.clone(), markdown }
    }

    pub(crate) async fn run(&self, plan: &TurnHandle) {
        let start = plan.read(|turn| turn.start.clone());
        let on_gemini = plan.chat.site == Site::Gemini;
        tokio::select! {
            () = start.notified() => {}
            // Claude has no plan to start.
            () = std::future::ready(()), if plan.chat.site == Site::Claude => {}
            () = sleep(COUNTDOWN), if !on_gemini => {}
        }
        let turn = if on_gemini { self.begin_second_turn(plan) } else { plan.clone() };
        let show = |stage, on_gemini_too: &str| {
            turn.change(|turn| {
                turn.view.document = Some(self.at(stage));
                if on_gemini {
                    turn.view.parts =
                        vec![Part { id: turn.view.ids.reply.clone(), markdown: on_gemini_too.to_owned() }];
                }
            });
        };
        show(Stage::Running, "I'll let you know when your research is done. In the meantime, you can leave this chat.");
        match &self.gate {
            Some(gate) => gate.pass().await,
            None => sleep(Duration::from_millis(300)).await,
        }
        show(
            Stage::Report,
            "I've completed your research. Feel free to ask me follow-up questions or request changes.",
        );
    }

    /// It looks finished from the first, as only its card tells of the job.
    fn begin_second_turn(&self, plan: &TurnHandle) -> TurnHandle {
        plan.change(|turn| turn.view.document = Some(self.at(Stage::StartedPlan)));
        let turn = plan.chat.begin_turn("Start research".to_owned(), None, Setup::default());
        turn.change(|turn| {
            (turn.view.accepted, turn.view.signs) = (true, Look::Finished.into());
            turn.view.ending = Some(Ending::Finished);
        });
        turn
    }
}

/// The outer of ChatGPT's two frames. Its script makes and paints the inner one.
pub(crate) async fn frame() -> Html<&'static str> {
    Html(
        r#"<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Sandbox</title>
<script type="module" src="/replica/assets/chatgpt/sandbox.js"></script></head><body style="margin: 0"></body></html>"#,
    )
}
