//! How the site answers in one run: sentences, with something misleading between them.

use fastrand::Rng;
use lastword_replica::{Ending, Gate, Handoff, Look, Script, Site};

use super::Fault;
use super::plan::{one_of, weighted};

pub(super) const SETTLE_MS: u64 = 400;
const FLICKER_MS: u64 = 120;

const WORDS: [&str; 16] = [
    "kettle",
    "leaves",
    "steam",
    "porcelain",
    "amber",
    "harvest",
    "mountain",
    "spring",
    "water",
    "bitter",
    "gentle",
    "second",
    "infusion",
    "caddy",
    "smoke",
    "blossom",
];

#[derive(Clone, Debug)]
pub struct Timeline {
    /// How long the chat goes without its ids and its address, if not the site's usual time.
    pub accept_after_ms: Option<u64>,
    /// Each is followed by a sentence.
    pub beats: Vec<Beat>,
    /// The page paints the last sentence only some time after the stream's end.
    pub lags: bool,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beat {
    Think,
    /// Text that is not the answer, with Stop gone.
    Preamble,
    DeepThink,
    Pause(u64),
    /// The page looks finished so many times, each for a moment.
    Flicker(u8),
    Rewrite,
    NewPart,
    Unmount,
    /// A look that outlasts the settle time, and that the page itself gives away.
    Mislead(Look),
    /// A look that outlasts the settle time, and that only the stream or the saved chat gives away.
    FalseEnd(Look),
    HandOff(Handoff),
    /// The stream breaks, and the page goes on.
    Cut,
    /// The stream breaks while the page looks finished.
    CutAtFalseEnd,
    /// The stream breaks, and the page shows an error until it is reloaded.
    LoseConnection,
    /// The page stands still until it is reloaded.
    Stick,
}

impl Beat {
    pub(super) fn cuts(self) -> bool {
        matches!(self, Self::Cut | Self::CutAtFalseEnd | Self::LoseConnection | Self::Stick)
    }
}

impl Timeline {
    pub(super) fn draw(rng: &mut Rng, site: Site, faults: &[Fault]) -> Self {
        let on = |wanted| usize::from(site == wanted);
        let mut beats = vec![weighted(
            rng,
            &[(3, Beat::Pause(0)), (2, Beat::Think), (2, Beat::Preamble), (on(Site::Gemini), Beat::DeepThink)],
        )];
        for _ in 0..rng.usize(1..=2) {
            let misleading = [Look::FinishedButForStop, Look::EarlyBar, Look::StopGone, Look::Idle];
            let choices = [
                (2, Beat::Pause(rng.u64(100..900))),
                (2, Beat::Flicker(rng.u8(1..=3))),
                (2, Beat::Rewrite),
                (1, Beat::NewPart),
                (1, Beat::Unmount),
                (3, Beat::Mislead(one_of(rng, &misleading))),
                (4, Beat::FalseEnd(one_of(rng, &[Look::Finished, Look::EarlyMark]))),
                (4 * on(Site::ChatGpt), Beat::HandOff(one_of(rng, &[Handoff::Socket, Handoff::ResumeEndpoint]))),
            ];
            beats.push(weighted(rng, &choices));
        }
        if faults.contains(&Fault::CutStream) {
            let cuts =
                [(1, Beat::Cut), (1, Beat::CutAtFalseEnd), (on(Site::ChatGpt), Beat::LoseConnection), (1, Beat::Stick)];
            beats.push(weighted(rng, &cuts));
        }
        let ending = match weighted(rng, &[(28, None), (1, Some(true)), (1, Some(false))]) {
            None => Ending::Finished,
            Some(true) => Ending::Error(error_on(site).to_owned()),
            Some(false) => Ending::Stopped,
        };
        let accept_after_ms = (rng.u8(..6) == 0).then(|| rng.u64(200..1200));
        Self { accept_after_ms, beats, lags: rng.u8(..8) == 0, ending }
    }

    /// The script, which holds in the middle of each beat until that beat's gates are released.
    pub(super) fn script(&self, seed: u64, gates: &[(usize, Gate)]) -> Script {
        let rng = &mut Rng::with_seed(seed);
        let trap = SETTLE_MS + 700;
        let mut script = self.accept_after_ms.map_or_else(Script::new, |ms| Script::new().pause_ms(ms).accept());
        // The text of the current message.
        let mut part = String::new();
        for (at, &beat) in self.beats.iter().enumerate() {
            let hold = |script: Script| {
                gates.iter().filter(|(beat, _)| *beat == at).fold(script, |script, (_, gate)| script.hold(gate))
            };
            let linger = |script: Script| hold(script.pause_ms(200)).pause_ms(trap - 200);
            script = match beat {
                Beat::Think => hold(script.think("Thinking")).pause_ms(300),
                Beat::Preamble => linger(script.preamble("I will look into this before I answer.").look(Look::Idle)),
                Beat::DeepThink => linger(script.deep_think()),
                Beat::Pause(ms) => hold(script).pause_ms(ms),
                Beat::Flicker(times) => (0..times).fold(hold(script), |script, _| {
                    script.look(Look::Finished).pause_ms(FLICKER_MS).look(Look::Running).pause_ms(FLICKER_MS)
                }),
                Beat::Rewrite => {
                    part = part.replace("Note", "Item").replacen("Item", "Step", 1);
                    hold(script.rewrite(&part))
                }
                Beat::NewPart => {
                    part.clear();
                    hold(script).new_part()
                }
                Beat::Unmount => linger(script.unmount().look(Look::Idle)).remount(),
                Beat::Mislead(look) | Beat::FalseEnd(look) => linger(script.look(look)),
                Beat::HandOff(to) => linger(script.hand_off(to).look(Look::Finished)),
                Beat::Cut => hold(script.cut_stream()),
                Beat::CutAtFalseEnd => linger(script.look(Look::Finished).pause_ms(300).cut_stream()),
                Beat::LoseConnection => hold(script.lose_connection("Resume stream unavailable")),
                Beat::Stick => hold(script.stick()),
            };
            // The placeholder keeps its look until the answer replaces it.
            if beat != Beat::DeepThink {
                script = script.look(Look::Running);
            }
            if self.lags && at + 1 == self.beats.len() {
                script = script.stop_painting();
            }
            let gap = if part.is_empty() { "" } else { one_of(rng, &[" ", "\n\n"]) };
            let words: Vec<_> = (0..rng.usize(6..14)).map(|_| one_of(rng, &WORDS)).collect();
            let sentence = format!("{gap}Note {at} of run {seed} is **{}** {}.", words[0], words[1..].join(" "));
            part.push_str(&sentence);
            script = script.say(&sentence);
        }
        if self.lags {
            script = script.end_ahead_of_the_page().pause_ms(trap);
        }
        script.end(self.ending.clone())
    }
}

fn error_on(site: Site) -> &'static str {
    match site {
        Site::ChatGpt => "Something went wrong.",
        Site::Gemini => "Something went wrong (1095)",
        Site::Grok => "Grok was unable to finish replying. Please try again later or use a different model.",
        Site::Claude => "Due to unexpected capacity constraints, Claude is unable to respond to your message.",
    }
}
