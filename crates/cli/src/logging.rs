//! `LASTWORD_LOG`. Only lastword's own events are written, since those of other crates can hold tokens.

use lastword_base::Problem;
use tracing::Subscriber;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::layer::SubscriberExt;

/// Sends the events to `writer`, if the variable asks for any.
pub fn start(writer: impl for<'w> MakeWriter<'w> + Send + Sync + 'static) -> Result<(), Problem> {
    let level = level(&std::env::var_os("LASTWORD_LOG").unwrap_or_default().to_string_lossy())?;
    // It fails only if logging has been started already.
    let _ = tracing::subscriber::set_global_default(subscriber(level, writer));
    tracing::info!(version = env!("CARGO_PKG_VERSION"), os = std::env::consts::OS, "lastword has started");
    Ok(())
}

fn level(text: &str) -> Result<LevelFilter, Problem> {
    match &*text.trim().to_lowercase() {
        "" | "off" => Ok(LevelFilter::OFF),
        "info" => Ok(LevelFilter::INFO),
        "debug" => Ok(LevelFilter::DEBUG),
        "trace" => Ok(LevelFilter::TRACE),
        _ => Err(Problem::input(format!("LASTWORD_LOG must be off, info, debug or trace, not {text:?}"))),
    }
}

fn subscriber(level: LevelFilter, writer: impl for<'w> MakeWriter<'w> + Send + Sync + 'static) -> impl Subscriber {
    // Its own complaint about a closed stderr would go to stderr, and panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false);
    tracing_subscriber::registry().with(Targets::new().with_target("lastword", level)).with(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_events_down_to_the_level_are_written() {
        for (value, expected) in [("", ""), ("info", "one"), (" DEBUG ", "one two"), ("trace", "one two three")] {
            let file = tempfile::NamedTempFile::new().unwrap();
            tracing::subscriber::with_default(subscriber(level(value).unwrap(), file.reopen().unwrap()), || {
                tracing::info!("one");
                tracing::debug!(target: "lastword_engine::send", "two");
                tracing::trace!(target: "lastword_mcp", "three");
                tracing::error!(target: "rmcp::service", "token");
            });
            let written = std::fs::read_to_string(file).unwrap();
            let words: Vec<_> = written.lines().filter_map(|line| line.rsplit(' ').next()).collect();
            assert_eq!(words.join(" "), expected, "{value}");
        }
    }
}
