//! Everything about a schedule that its seed decides. Times are in milliseconds.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chat {
    New,
    /// After an earlier turn with the very same prompt.
    FollowUp,
    Temporary,
}

/// What becomes of the answer, after so many of its words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Finishes,
    Fails(u64),
    /// The stream is cut and the page looks finished, while the site goes on.
    Cut(u64),
    /// The same, and the site keeps the fragment for good.
    Dies(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClickFate {
    Lands,
    Misses,
    /// The call fails, before or after the click.
    Breaks {
        landed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The process dies once it has carried out the action, and before it learns the result.
    Crash,
    CloseTab,
    Reload,
    /// A person follows a link to another chat with the same prompt.
    OpenTwin,
    /// A person asks something else in our chat.
    AskAnother,
    /// The browser answers nothing for so long.
    Stall(u64),
    /// The machine sleeps for so long.
    Sleep(u64),
    FailedRead,
    FailedWrite,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub chat: Chat,
    pub stream_is_heard: bool,
    pub stream_names_chat: bool,
    /// The chat that the page loads says whether an answer is finished.
    pub saved_is_read: bool,
    /// A page that is loaded during the answer follows it. Otherwise it shows the fragment as done.
    pub resumes: bool,
    pub load: u64,
    /// How long after the click the prompt shows, and has its lasting id and the chat its address.
    pub shown: u64,
    pub named: u64,
    pub words: u64,
    pub per_word: u64,
    /// After so many words the writing pauses for so long, and the page looks finished.
    pub glitch: Option<(u64, u64)>,
    pub fate: Fate,
    pub clicks: Vec<ClickFate>,
    /// Each comes after the action with this number.
    pub faults: Vec<(u32, Fault)>,
    /// The timeouts of the first commands. Later ones have none.
    pub timeouts: Vec<u64>,
}

fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}

impl Plan {
    pub fn draw(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let chat = pick(rng, &[Chat::New, Chat::New, Chat::FollowUp, Chat::Temporary]);
        let (resumes, words) = (rng.bool(), rng.u64(2..6));
        let (shown, at) = (rng.u64(..200), rng.u64(1..words));
        let fault = |rng: &mut Rng| {
            let (stall, sleep) = (Fault::Stall(rng.u64(500..12_000)), Fault::Sleep(rng.u64(500..60_000)));
            let others = [Fault::Crash, Fault::CloseTab, Fault::Reload, Fault::OpenTwin, Fault::AskAnother];
            (rng.u32(..70), pick(rng, &[&others[..], &[stall, sleep, Fault::FailedRead, Fault::FailedWrite]].concat()))
        };
        let mishaps = [ClickFate::Misses, ClickFate::Breaks { landed: true }, ClickFate::Breaks { landed: false }];
        let fate = pick(
            rng,
            &[Fate::Finishes, Fate::Finishes, Fate::Finishes, Fate::Fails(at), Fate::Cut(at), Fate::Dies(at)],
        );
        // Nothing else can prove a temporary chat's answer.
        let stream_is_heard = chat == Chat::Temporary || rng.u8(..3) > 0;
        Self {
            chat,
            stream_is_heard,
            stream_names_chat: rng.bool(),
            // Nothing else could tell a fragment that is shown as done.
            saved_is_read: !resumes || (fate == Fate::Dies(at) && !stream_is_heard) || rng.bool(),
            resumes,
            load: rng.u64(..200),
            shown,
            named: shown + rng.u64(..800),
            words,
            per_word: rng.u64(50..500),
            glitch: (rng.u8(..3) == 0).then(|| (rng.u64(1..words), rng.u64(100..5000))),
            fate,
            clicks: (0..rng.u8(..6).saturating_sub(3)).map(|_| pick(rng, &mishaps)).collect(),
            faults: (0..rng.u8(..4)).map(|_| fault(rng)).collect(),
            timeouts: (0..rng.u8(..4)).map(|_| pick(rng, &[0, 0, 500, 2000])).collect(),
        }
    }
}
