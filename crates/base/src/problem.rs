//! Everything that can go wrong: a stable code for programs, a next step for people.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a code ends a command, and whether the turn is worth another look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The request was wrong and nothing was sent.
    Input,
    /// A person or time can lift it.
    Blocked,
    /// The turn is over.
    Fatal,
    /// This look failed; the answer may still exist.
    Retry,
    Stopped,
    Unproven,
}

macro_rules! codes {
    ($($name:ident $code:literal $class:ident $hint:literal)*) => {
        /// The `errorCode` of a result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Code { $(#[serde(rename = $code)] $name,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$name => $code,)* }
            }

            pub fn class(self) -> Class {
                match self { $(Code::$name => Class::$class,)* }
            }

            fn hint_template(self) -> &'static str {
                match self { $(Code::$name => $hint,)* }
            }
        }
    };
}

// `{again}` becomes "poll" once the prompt may have gone, so that no hint invites a second send.
codes! {
    InvalidInput "input.invalid" Input "correct it and run the command again; `--help` lists what is accepted"
    TooLong "input.too-long" Input "shorten the prompt, or send the bulk of it as a file"
    Unsupported "capability.unsupported" Input "leave it out, or use a vendor or a browser that has it"
    KeyConflict "input.key-conflict" Input "use a new idempotency key for a new question"
    PathDenied "input.path-denied" Input "use a path inside the allowed folders"
    ContextOverBudget "context.over-budget" Input "select fewer files, leave the largest out with `!` patterns, or raise `--max-tokens`"
    ContextSecret "context.secret" Input "take the secret out, or leave out the file that holds it"
    InvalidRules "rules.invalid" Input "correct the rules file, or remove it to use the built-in rules"
    SessionNotFound "session.not-found" Input "`lastword sessions list` shows the sessions; each --profile has its own"
    SessionAmbiguous "session.ambiguous" Input "name one session by its id"
    SessionBusy "session.busy" Input "collect the running turn with `lastword poll {id}`, or end it with `lastword stop {id}`"
    StaleRef "snapshot.stale-ref" Input "take a new snapshot, and use one of its refs"
    ClickRefused "snapshot.click-refused" Input "choose a control that is marked clickable, or have a person click this one"

    OriginDenied "policy.origin-denied" Input "use a site that the policy allows"
    OriginNotAllowed "policy.origin-not-allowed" Input "use a site that the policy allows"
    FileAccessDenied "policy.file-access-denied" Input "ask without files"
    UploadDenied "policy.upload-denied" Input "ask without files"
    UploadNotExplicit "policy.upload-explicit-required" Input "name each file by its own path"
    CopyDenied "policy.clipboard-write-intercept-denied" Input "collect the answer without the Copy button"

    SignedOut "provider.signed-out" Blocked "run `lastword login {vendor}` and sign in, then {again}"
    HumanCheck "provider.human-check" Blocked "finish the check by hand in the browser window, then {again}; if it keeps coming back, use your own browser with `--attach`, or set `open-port = true` in config.toml and run `lastword browser stop`, either of which lets other users of this machine control that browser"
    AccountBlocked "provider.account-blocked" Blocked "secure the account by hand on the site, then {again}"
    AccountChooser "provider.account-chooser" Blocked "choose the account by hand in the browser window, then {again}"
    Consent "provider.consent" Blocked "answer it by hand in the browser window, then {again}"
    Dialog "provider.dialog" Blocked "deal with the dialog by hand in the browser window, then {again}"
    WorkMode "provider.work-mode" Blocked "switch the composer to Chat by hand in the browser window, then {again}"
    RateLimited "provider.rate-limited" Blocked "wait some minutes, then {retry}"
    Quota "provider.quota" Blocked "wait for the limit to reset, then {retry}"
    Overloaded "provider.overloaded" Blocked "wait until the site is less busy, then {retry}"
    Approval "provider.approval" Blocked "allow or deny it by hand in the browser window, then {again}"
    Comparison "provider.comparison" Blocked "choose one answer by hand in the browser window, then {again}"

    NeedsInput "research.needs-input" Blocked "answer it with `lastword ask --session {id} \"…\"`"

    ModelMismatch "provider.model-mismatch" Fatal "choose one of those on offer; `lastword models --vendor {vendor}` lists them"
    ModeUnavailable "provider.mode-unavailable" Fatal "ask without it, or check in the browser that the account has it"
    UploadFailed "provider.upload-failed" Fatal "check that the site takes this file, then {again}"
    ProjectMissing "provider.project-missing" Fatal "check the URL, and that the signed-in account can open it"
    ResearchNotStarted "research.not-started" Fatal "the reply is in `partialText`; check the account's research quota before asking again"
    ThreadFull "provider.thread-full" Fatal "ask in a new session"
    Subscription "provider.subscription" Retry "check the account's plan on the site, then {again}"
    LoadFailed "provider.load-failed" Retry "check the network and that the chat still exists, then {again}"
    TurnError "provider.turn-error" Fatal "the site gave no answer; ask again if you want to spend another message"
    RequestFailed "provider.request-failed" Retry "{retry}"
    ThinkingFailed "provider.thinking-failed" Fatal "the site gave no answer; ask again if you want to spend another message"
    ConnectionLost "provider.connection-lost" Retry "the site may still finish, so {again}"
    Truncated "provider.truncated" Retry "press Continue by hand in the browser window, then {again}"
    AnswerElsewhere "provider.answer-elsewhere" Retry "read it in the browser; the chat's own text is in `partialText`"
    EmptyAnswer "provider.empty-answer" Retry "look at the chat in the browser, or {again}"
    UnknownLayout "provider.unknown-layout" Retry "the site may have changed: `lastword doctor {vendor}` names the rule to patch; then {again}"
    NoComposer "provider.composer-not-visible" Retry "the site may have changed: `lastword doctor {vendor}` names the rule to patch"
    PromptAltered "provider.prompt-altered" Fatal "remove what the site's editor cannot hold, or send it as a file"
    CommitNotVerified "provider.commit-not-verified" Retry "it may have been sent, so do not send it again; {again}"
    StopUnconfirmed "provider.stop-unconfirmed" Retry "run `lastword stop {id}` again, or press Stop by hand"

    QueueTimeout "turn.queue-timeout" Blocked "ask again with a longer timeout; `lastword limits` shows what is running"
    NotSent "turn.not-sent" Fatal "it is safe to ask again"
    Stopped "turn.stopped" Stopped "continue with `lastword ask --session {id}`, or ask in a new session"
    Unproven "turn.unproven" Unproven "look at the chat in the browser, or {again}; if the site has changed, `lastword doctor --session {id}` names the rule to patch"
    TabMoved "tab.moved" Retry "run `lastword poll {id} --navigate` to steer the tab back"
    TabLost "tab.lost" Fatal "look for the chat in the site's history before asking again"
    PageTooLarge "page.too-large" Retry "read this answer in the browser"

    BrowserNotFound "browser.not-found" Retry "install Chrome, Chromium or Edge, or set LASTWORD_BROWSER to its path"
    DriverNotFound "browser.driver-not-found" Retry "install the chromedriver of the browser's major version (Debian: `apt install chromium-driver`), or set LASTWORD_CHROMEDRIVER to its path"
    BrowserUnreachable "browser.unreachable" Retry "check `lastword browser status`, then {again}"
    TabStuck "browser.tab-stuck" Blocked "close that tab or its alert by hand, then {again}"
    BrowserFull "browser.full" Blocked "collect or stop the turns that hold the remote browsers, or wait for them, then {again}"
    BrowserBusy "browser.busy" Retry "let that finish, then run the command again"

    BatchBusy "batch.busy" Input "let it finish, or use another output folder"
    BatchChanged "batch.changed" Input "restore those rows, files and flags; to ask anew, give the rows new ids or use another output folder"
    BatchHalted "batch.halted" Blocked "see why its rows failed, then run the command again"
    BatchSessionLost "batch.session-lost" Retry "look for the chat in the site's history; `--retry-failed` sends the row again"
    BatchDamaged "batch.damaged" Retry "the record was left as it is: restore it, or delete it and have its row sent again"

    StoreDamaged "store.damaged" Retry "the file was left as it is: restore it, or delete that session's folder"
    StoreNewer "store.newer-version" Retry "update lastword; the record was left as it is"
    StoreIo "store.io" Retry "check the disk's free space and the folder's permissions, then {again}"
}

impl Code {
    /// Bad usage or input, which exits with 2.
    pub fn is_input(self) -> bool {
        self.class() == Class::Input
    }

    /// Looking at the page again cannot change this outcome.
    pub fn is_final(self) -> bool {
        matches!(self.class(), Class::Fatal | Class::Stopped)
    }

    /// The page was read, and this is what it says of the turn.
    pub fn is_the_turns_own(self) -> bool {
        use Code::*;
        let refused =
            matches!(self, RateLimited | Quota | Overloaded | RequestFailed | CommitNotVerified | ConnectionLost);
        refused || matches!(self, NeedsInput | Unproven | Truncated | EmptyAnswer | AnswerElsewhere)
    }

    /// The rules may no longer fit the page.
    pub fn suggests_a_redesign(self) -> bool {
        matches!(self, Self::UnknownLayout | Self::NoComposer | Self::Unproven | Self::EmptyAnswer)
    }

    /// A person has to act in the tab, so it is left open.
    pub fn needs_the_tab(self) -> bool {
        matches!(
            self,
            Self::HumanCheck
                | Self::AccountBlocked
                | Self::AccountChooser
                | Self::Consent
                | Self::Dialog
                | Self::WorkMode
        )
    }

    /// The next step. `collectable` says that the prompt may be with the site.
    pub fn hint(self, vendor: Option<&str>, id: Option<&str>, collectable: bool) -> String {
        let again = if collectable { "run `lastword poll {id}`" } else { "run the command again" };
        let retry = if collectable { "{again}, and ask again only if the site dropped the prompt" } else { "{again}" };
        self.hint_template()
            .replace("{retry}", retry)
            .replace("{again}", again)
            .replace("{id}", id.unwrap_or("ID"))
            .replace("{vendor}", vendor.unwrap_or("VENDOR"))
    }
}

/// One thing that went wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    /// The cause, with the site's own words where it gave any.
    pub message: String,
    /// When a limit lifts, if the site said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reset_at: Option<Timestamp>,
    /// What could have been chosen instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offered: Vec<String>,
    /// The path of a redacted capture of the page that was not understood.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
    /// A next step that fits better than the code's usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Box<str>>,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), reset_at: None, offered: Vec::new(), capture: None, advice: None }
    }

    #[must_use]
    pub fn advising(self, next_step: impl Into<Box<str>>) -> Self {
        Self { advice: Some(next_step.into()), ..self }
    }

    /// For a problem that lies with another session than its result is about, so that the next step can name it.
    pub fn in_session(self, id: &str) -> Self {
        let next_step = self.code.hint(None, Some(id), false);
        self.advising(next_step)
    }

    /// Reads when a limit lifts out of its notice.
    pub fn with_reset_time(mut self) -> Self {
        if matches!(self.code, Code::Quota | Code::RateLimited) && self.reset_at.is_none() {
            self.reset_at = crate::reset::reset_time(&self.message, &jiff::Zoned::now());
        }
        self
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }
}
