//! How a site answers one prompt: a list of steps, and an ending.

use std::time::Duration;

use serde::Serialize;

use crate::chat::{Document, Stage};
use crate::{Gate, Research};

/// The timeline of one answer. Unless told otherwise it looks as if it is running, and ends as finished.
///
/// ```
/// use lastword_replica::{Look, Script};
///
/// let flicker = Script::says("Two").look(Look::Finished).pause_ms(500).look(Look::Running).say(" minutes.");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub(crate) steps: Vec<Step>,
    pub(crate) ending: Ending,
    pub(crate) refused: bool,
    pub(crate) research: Option<Research>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Accept,
    Think(String),
    Comment(String),
    Preamble(String),
    Say(String),
    NewPart,
    Rewrite(String),
    DeepThink,
    AskApproval,
    Show(Document),
    Artifact(Document),
    Make(Made),
    Look(Look),
    Mount(bool),
    Pause(Duration),
    Hold(Gate),
    HandOff(Handoff),
    CutStream,
    StopPainting,
    End,
    Stick { error: Option<String> },
}

/// An image or a file as the server holds it.
#[derive(Clone, Debug)]
pub(crate) struct Made {
    /// An image has none.
    pub name: Option<String>,
    pub bytes: Vec<u8>,
}

/// Which signs of running and of being finished a turn shows, whatever the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Stop, and the turn's own marks of being in flight.
    Running,
    /// The turn's own marks, without Stop.
    StopGone,
    /// No sign either way.
    Idle,
    /// The action bar without Stop, on a turn that is still marked as in flight.
    EarlyBar,
    /// ChatGPT's turn state or Gemini's footer says `complete`, and nothing else shows.
    EarlyMark,
    /// Every sign of being finished, and Stop.
    FinishedButForStop,
    /// Every sign of being finished.
    Finished,
}

/// Where ChatGPT's stream goes on after it has said `[DONE]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handoff {
    Socket,
    ResumeEndpoint,
}

/// How an answer ends. Whatever was said before stays on the page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "text")]
pub enum Ending {
    #[default]
    Finished,
    /// Finished on the server and in the stream, but the page never says so.
    NoDoneMark,
    /// This notice with a Retry button: in the turn on ChatGPT and Grok, in a snack bar on Gemini.
    Error(String),
    ErrorWithoutRetry(String),
    /// ChatGPT only.
    ThinkingFailed,
    /// Someone pressed Stop.
    Stopped,
    /// ChatGPT or Claude hit its length limit, and offers to continue.
    Truncated,
    /// ChatGPT or Gemini shows this second answer beside the first, and asks for a vote.
    Comparison(String),
    /// Grok's card or Claude's banner, with the time until the limit lifts.
    UsageLimit,
    /// Grok's "High Demand" card, or Claude's words on its capacity.
    Overloaded,
    /// Claude has used all the tool calls of one turn.
    ToolLimit,
    /// Claude waits for an answer to a question. Only its stream and its saved chat tell.
    Question,
    /// Another of Claude's models gave the answer. Only its stream tells.
    ModelSwitched,
}

const HARD_CASE_OPENING: &str = "## A scripted answer\n\nNo model wrote";
const HARD_CASE_REST: &str = r#" this: it comes from lastword's **offline replica**, whatever you asked.

| The page showed | The answer was |
| --- | --- |
| A preamble, and no Stop button | not begun |
| A Copy button | three words long |

```rust
assert!(done_mark && !stream_open && unchanged);
```

Had a tool believed either sign, you would not be reading this line."#;

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    /// Streams this Markdown and finishes.
    pub fn says(markdown: &str) -> Self {
        Self::new().say(markdown)
    }

    /// Turns the prompt away for coming too fast: status 429, or an error on Grok's socket.
    pub fn refusal() -> Self {
        Self { refused: true, ..Self::default() }
    }

    /// An answer that looks finished twice before it is, in about six seconds.
    pub fn hard_case() -> Self {
        Self::new()
            .think("Weighing the question")
            .pause_ms(600)
            .preamble("I will check a few things first, and then answer in full.")
            .look(Look::Idle)
            .pause_ms(1800)
            .look(Look::Running)
            .say(HARD_CASE_OPENING)
            .look(Look::Finished)
            .pause_ms(1800)
            .look(Look::Running)
            .say(HARD_CASE_REST)
            .pause_ms(300)
    }

    /// Gives the turn its server ids and the chat its durable URL. A script without this step begins with it.
    pub fn accept(self) -> Self {
        self.then(Step::Accept)
    }

    /// Shows this status line until the answer begins.
    pub fn think(self, status: &str) -> Self {
        self.then(Step::Think(status.to_owned()))
    }

    /// Adds a note to the reasoning. It stays on the page, and is no part of the answer.
    pub fn comment(self, markdown: &str) -> Self {
        self.then(Step::Comment(markdown.to_owned()))
    }

    /// Shows text in the answer's own markup, until the answer replaces it.
    pub fn preamble(self, markdown: &str) -> Self {
        self.then(Step::Preamble(markdown.to_owned()))
    }

    /// Streams more of the answer. A link whose title is `cite` becomes a citation.
    pub fn say(self, markdown: &str) -> Self {
        self.then(Step::Say(markdown.to_owned()))
    }

    /// Goes on in a new message of the same turn.
    pub fn new_part(self) -> Self {
        self.then(Step::NewPart)
    }

    /// Replaces the current message's text at a stroke.
    pub fn rewrite(self, markdown: &str) -> Self {
        self.then(Step::Rewrite(markdown.to_owned()))
    }

    /// Gemini ends its stream and shows its "I'm on it" placeholder as if finished, until the answer replaces it.
    pub fn deep_think(self) -> Self {
        self.then(Step::DeepThink).look(Look::Finished)
    }

    /// ChatGPT asks to use an app, until the answer goes on.
    pub fn ask_approval(self) -> Self {
        self.then(Step::AskApproval)
    }

    /// Shows the job's plan. The turn ends as any other, and the job goes on without it. Not on Grok.
    pub fn research(self, job: Research) -> Self {
        let plan = job.at(Stage::Plan);
        Self { research: Some(job), ..self }.then(Step::Show(plan))
    }

    /// ChatGPT's research frame shows this text for good, and no mark of completion.
    pub fn unmarked_frame(self, markdown: &str) -> Self {
        self.then(Step::Show(Document { stage: Stage::Unmarked, title: String::new(), markdown: markdown.to_owned() }))
    }

    /// Gemini writes a canvas document.
    pub fn canvas(self, title: &str, markdown: &str) -> Self {
        self.then(Step::Show(Document { stage: Stage::Canvas, title: title.to_owned(), markdown: markdown.to_owned() }))
    }

    /// Claude shows a card after its first body, and this document in its panel.
    pub fn artifact(self, title: &str, markdown: &str) -> Self {
        self.then(Step::Artifact(Document {
            stage: Stage::Canvas,
            title: title.to_owned(),
            markdown: markdown.to_owned(),
        }))
    }

    /// Generates this PNG, such as a [`picture`](crate::picture).
    pub fn image(self, bytes: &[u8]) -> Self {
        self.then(Step::Make(Made { name: None, bytes: bytes.to_vec() }))
    }

    /// Offers a file after the text. ChatGPT and Claude let it be downloaded, Gemini only names it, and Grok has none.
    pub fn file(self, name: &str, bytes: &[u8]) -> Self {
        self.then(Step::Make(Made { name: Some(name.to_owned()), bytes: bytes.to_vec() }))
    }

    pub fn look(self, look: Look) -> Self {
        self.then(Step::Look(look))
    }

    /// Takes the turn out of the page, as a virtual list does.
    pub fn unmount(self) -> Self {
        self.then(Step::Mount(false))
    }

    pub fn remount(self) -> Self {
        self.then(Step::Mount(true))
    }

    pub fn pause_ms(self, ms: u64) -> Self {
        self.then(Step::Pause(Duration::from_millis(ms)))
    }

    /// Waits for the gate's release.
    pub fn hold(self, gate: &Gate) -> Self {
        self.then(Step::Hold(gate.clone()))
    }

    /// ChatGPT only.
    pub fn hand_off(self, to: Handoff) -> Self {
        self.then(Step::HandOff(to))
    }

    /// Breaks the connections that carry the stream. The page goes on painting.
    pub fn cut_stream(self) -> Self {
        self.then(Step::CutStream)
    }

    /// Leaves the page as it is while the stream goes on.
    pub fn stop_painting(self) -> Self {
        self.then(Step::StopPainting)
    }

    /// Ends the answer and its stream here. The page catches up only after the remaining steps.
    pub fn end_ahead_of_the_page(self) -> Self {
        self.then(Step::End)
    }

    /// Leaves the pages that are open now as they are for good. A reload shows the truth.
    pub fn stick(self) -> Self {
        self.then(Step::Stick { error: None })
    }

    /// Cuts the stream and leaves this error on the pages that are open now. A reload shows the truth.
    pub fn lose_connection(self, error: &str) -> Self {
        self.cut_stream().then(Step::Stick { error: Some(error.to_owned()) })
    }

    pub fn end(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}
