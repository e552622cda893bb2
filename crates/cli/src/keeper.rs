//! lastword as the keeper of a profile's browser. Commands start it, and nobody types it.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use lastword_base::Problem;
use lastword_driver::{Config, Keeper};
use lastword_engine::Engine;
use lastword_terminal::told_to_end;
use tokio::runtime::Builder;
use tokio::task::JoinHandle;

use crate::args::Global;
use crate::logging;
use crate::profile::Account;
use crate::setup::Setup;

/// How often the store is checked for a turn that nobody waits for, while there is a tab that could hold one.
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// An engine with the settings and rules as they are now, which uses no browser but the kept one.
fn engine(Account { home, profile }: &Account) -> Result<Engine, Problem> {
    let global = Global { profile: Some(profile.name().to_owned()), ..Global::default() };
    let mut setup = Setup::new(Some(home.clone()), &global)?;
    setup.browser = Config { attach: None, webdriver: None, never_start: true, ..setup.browser };
    Ok(setup.engine())
}

async fn attend_turns(account: Account, has_tab_left_alone: impl Fn() -> bool) {
    let mut waits: HashMap<String, JoinHandle<()>> = HashMap::new();
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        waits.retain(|_, wait| !wait.is_finished());
        if !has_tab_left_alone() {
            continue;
        }
        let Ok(engine) = engine(&account).map(Arc::new) else { continue };
        for session in engine.sessions_to_attend().await {
            let engine = engine.clone();
            waits.entry(session.clone()).or_insert_with(|| tokio::spawn(async move { engine.attend(&session).await }));
        }
    }
}

pub fn run(account: &Account) -> anyhow::Result<ExitCode> {
    lastword_system::withhold_inherited_handles();
    let relaying = Builder::new_current_thread().enable_all().build()?;
    // A wait reads pages and takes locks, which must not hold up the commands that use the browser.
    let attending = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let Some(keeper) = relaying.block_on(Keeper::start()) else {
        relaying.shutdown_background();
        return Ok(ExitCode::FAILURE);
    };
    // It has no terminal, so it logs where its browser does. The command that started it has checked the level.
    let log = account.profile.folder(&account.home).join("browser").join("browser.log");
    let _ = std::fs::File::options().append(true).open(log).map(logging::start);
    tracing::info!(pid = std::process::id(), "the keeper has started the browser");
    attending.spawn(attend_turns(account.clone(), keeper.watch_for_tabs_left_alone()));
    let is_needed = |tabs: &[String]| engine(account).map_or(true, |engine| engine.needs_browser(tabs));
    relaying.block_on(async {
        tokio::select! { () = keeper.serve(is_needed) => {}, () = told_to_end() => {} }
    });
    tracing::info!("the keeper is closing the browser");
    // A wait would store the browser's end as a failure of its turn.
    attending.shutdown_timeout(Duration::from_secs(1));
    relaying.block_on(keeper.close());
    // On Windows a thread may still be waiting on the pipe.
    relaying.shutdown_background();
    Ok(ExitCode::SUCCESS)
}
