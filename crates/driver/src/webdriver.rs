//! What every WebDriver call shares: its HTTP client, its time limit, and the reading of its errors.

use lastword_ports::browser::{BrowserError, Result};
use thirtyfour::error::{WebDriverError, WebDriverErrorInner, WebDriverResult};

use crate::connection::{in_time, kind_of};

/// What a Grid says when it cannot reach the node that has a session.
pub(crate) const LOST_NODE: &str = "Unable to execute request for an existing session";

pub(crate) fn client_builder() -> reqwest::ClientBuilder {
    // Fails only if a provider is already there.
    #[allow(deprecated, reason = "ring builds in seconds with no C toolchain beyond cc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
}

pub(crate) async fn within_limit<T>(call: impl Future<Output = WebDriverResult<T>>) -> Result<T> {
    let outcome = in_time(call).await.and_then(|outcome| outcome.map_err(|error| classify(&error)));
    outcome.inspect_err(|error| tracing::debug!(error = kind_of(error), "a WebDriver call failed"))
}

fn classify(error: &WebDriverError) -> BrowserError {
    use WebDriverErrorInner as Inner;
    let why = brief(error);
    match error.as_inner() {
        Inner::NoSuchWindow(_) => BrowserError::TabGone,
        _ if why.contains("tab crashed") || why.contains("page crash") => BrowserError::TabGone,
        _ if ["disconnected", "not reachable", LOST_NODE].iter().any(|words| why.contains(words)) => {
            BrowserError::Disconnected(why)
        }
        // It comes from a proxy, whose page may quote the request.
        Inner::UnknownResponse(status, _) => {
            BrowserError::Disconnected(format!("HTTP {status} in place of the driver"))
        }
        Inner::HttpError(_) | Inner::RequestFailed(_) | Inner::InvalidSessionId(_) | Inner::SessionNotCreated(_) => {
            BrowserError::Disconnected(why)
        }
        _ => BrowserError::Interrupted(why),
    }
}

/// The driver's message without its native stack trace, or a Grid's account of itself.
pub(crate) fn brief(error: &impl std::fmt::Display) -> String {
    let whole = error.to_string();
    let message = ["Stacktrace", "Build info:", "Host info:"]
        .iter()
        .fold(&*whole, |text, tail| text.split(tail).next().unwrap_or(text));
    message.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect()
}
