//! Reaches into frames, which the page script cannot see when they are of another origin.

mod direct;
mod webdriver;

use lastword_ports::browser::{Click, Handle, Result};

use crate::session::{Channel, Session};

/// The sites wrap an app in a frame inside a frame.
const DEEPEST: usize = 3;

pub(crate) async fn read(session: &Session, frame: &Handle) -> Result<Option<String>> {
    match &session.channel {
        Channel::Direct { tab, browser } => direct::read(tab, browser, frame).await,
        Channel::WebDriver(driven) => webdriver::read(&driven.driver, session.link.as_ref(), frame).await,
    }
}

pub(crate) async fn click(session: &Session, frame: &Handle, target: &Handle) -> Result<Click> {
    match &session.channel {
        Channel::Direct { tab, browser } => direct::click(tab, browser, frame, target).await,
        Channel::WebDriver(driven) => webdriver::click(&driven.driver, session.link.as_ref(), frame, target).await,
    }
}
