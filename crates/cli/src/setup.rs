//! Wires the engine to its folder, its browser and its sites.

use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::{Defaults, Engine, Problem};
use lastword_driver::{Chrome, Config};
use lastword_providers::Catalogue;

use crate::args::Global;
use crate::config::Settings;

pub fn path_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub struct Setup {
    pub home: PathBuf,
    pub browser: Config,
    pub defaults: Defaults,
}

impl Setup {
    pub fn new(global: &Global) -> Result<Self, Problem> {
        let home = path_from("LASTWORD_HOME").or_else(|| Some(dirs::data_local_dir()?.join("lastword")));
        Self::in_home(
            home.ok_or_else(|| Problem::input("there is no data folder for this user; set LASTWORD_HOME"))?,
            global,
        )
    }

    pub fn in_home(home: PathBuf, global: &Global) -> Result<Self, Problem> {
        let settings = Settings::read(&home.join("config.toml"))?;
        let browser_args = match std::env::var("LASTWORD_BROWSER_ARGS").ok().filter(|args| !args.trim().is_empty()) {
            Some(args) => serde_json::from_str(&args).map_err(|_| {
                Problem::input(r#"LASTWORD_BROWSER_ARGS must be a JSON array of strings, such as ["--lang=en"]"#)
            })?,
            None => settings.browser_args.clone(),
        };
        let browser = Config {
            folder: home.join("browser"),
            attach: global
                .attach
                .as_deref()
                .or(settings.attach.as_deref())
                .filter(|address| !address.is_empty())
                .map(address)
                .transpose()?,
            headless: global.headless || (settings.headless && std::env::var_os("LASTWORD_HEADLESS").is_none()),
            browser: path_from("LASTWORD_BROWSER").or(settings.browser.clone()),
            browser_args,
            chromedriver: path_from("LASTWORD_CHROMEDRIVER").or(settings.chromedriver.clone()),
            never_start: false,
        };
        Ok(Self { home, browser, defaults: settings.defaults(|name| std::env::var(name).ok())? })
    }

    pub fn catalogue(&self) -> Catalogue {
        Catalogue::new(Some(self.home.join("rules")))
    }

    pub fn engine(&self) -> Engine {
        Engine::new(
            self.home.clone(),
            Arc::new(Chrome::new(self.browser.clone())),
            Arc::new(self.catalogue()),
            self.defaults.clone(),
        )
    }
}

fn address(text: &str) -> Result<String, Problem> {
    let bare = text.trim().trim_start_matches("http://").trim_end_matches('/');
    let is_host =
        |host: &str| !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
    match bare.rsplit_once(':') {
        Some((host, port)) if is_host(host) && port.parse::<u16>().is_ok() => Ok(bare.to_owned()),
        _ => Err(Problem::input(format!(
            "--attach (or LASTWORD_ATTACH) must be HOST:PORT, such as 127.0.0.1:9222, not {text:?}"
        ))),
    }
}
