//! lastword as the keeper of a profile's browser. Commands start it, and nobody types it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use lastword_base::Problem;
use lastword_driver::{Config, Keeper, KeeperCommand};
use lastword_engine::Engine;
use tokio::runtime::Builder;
use tokio::task::JoinHandle;

use crate::args::Global;
use crate::profile::Profile;
use crate::setup::Setup;
use crate::signal::told_to_end;

/// How often the store is checked for a turn that nobody waits for.
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// The profile whose browser is kept.
#[derive(Clone)]
pub struct Account {
    home: PathBuf,
    profile: String,
}

pub fn command(home: &Path, profile: &Profile, idle: Duration) -> KeeperCommand {
    let home = std::path::absolute(home).unwrap_or_else(|_| home.to_owned());
    KeeperCommand {
        program: std::env::current_exe().unwrap_or_else(|_| "lastword".into()),
        args: vec!["keeper".into(), "--home".into(), home.into(), "--profile".into(), profile.name().into()],
        idle,
    }
}

impl Account {
    /// Reads the command line that [`command`] makes.
    pub fn from_args() -> Option<Self> {
        let [_, keeper, home_flag, home, profile_flag, profile] =
            Vec::from_iter(std::env::args_os()).try_into().ok()?;
        let account = Self { home: home.into(), profile: profile.into_string().ok()? };
        ([keeper, home_flag, profile_flag] == ["keeper", "--home", "--profile"]).then_some(account)
    }

    /// An engine with the settings and rules as they are now, which uses no browser but the kept one.
    fn engine(&self) -> Result<Engine, Problem> {
        let global = Global { profile: Some(self.profile.clone()), ..Global::default() };
        let mut setup = Setup::in_home(self.home.clone(), &global)?;
        setup.browser = Config { attach: None, webdriver: None, never_start: true, ..setup.browser };
        Ok(setup.engine())
    }

    async fn attend_turns(self) {
        let mut waits: HashMap<String, JoinHandle<()>> = HashMap::new();
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            waits.retain(|_, wait| !wait.is_finished());
            let Ok(engine) = self.engine().map(Arc::new) else { continue };
            for session in engine.sessions_to_attend().await {
                let engine = engine.clone();
                waits
                    .entry(session.clone())
                    .or_insert_with(|| tokio::spawn(async move { engine.attend(&session).await }));
            }
        }
    }
}

pub fn run(account: &Account) -> anyhow::Result<ExitCode> {
    let relaying = Builder::new_current_thread().enable_all().build()?;
    // A wait reads pages and takes locks, which must not hold up the commands that use the browser.
    let attending = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let Some(keeper) = relaying.block_on(Keeper::start()) else { return Ok(ExitCode::FAILURE) };
    attending.spawn(account.clone().attend_turns());
    let is_needed = |tabs: &[String]| account.engine().map_or(true, |engine| engine.needs_browser(tabs));
    relaying.block_on(async {
        tokio::select! { () = keeper.serve(is_needed) => {}, () = told_to_end() => {} }
    });
    // A wait would store the browser's end as a failure of its turn.
    attending.shutdown_timeout(Duration::from_secs(1));
    relaying.block_on(keeper.close());
    Ok(ExitCode::SUCCESS)
}
