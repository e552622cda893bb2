//! Archives the chat that a tab shows.

use std::time::Duration;

use lastword_base::Code;
use lastword_ports::browser::{Result, fail};

use super::{Controls, REACTION};
use crate::read::Page;

impl Controls<'_> {
    pub async fn archive(&mut self) -> Result<()> {
        let failed = |why: &str| fail(Code::ModeUnavailable, why);
        let Some(rules) = &self.rules.archive else {
            return failed("lastword knows no way to archive a chat on this site");
        };
        self.watch([&rules.menu, &rules.item, &rules.done]);
        let Some(menu) = self.find(REACTION, &rules.menu).await? else {
            return failed("the chat's menu is not on the page");
        };
        self.activate(&menu).await?;
        let mut clicked = None;
        // The second round is for a dialog that asks again.
        for _ in 0..2 {
            let next = |page: &Page| {
                (page.control(&rules.item).filter(|item| Some(item) != clicked.as_ref()), page.shows(&rules.done))
            };
            match self.until(REACTION * 2, next, |(item, done)| item.is_some() || *done).await? {
                (_, true) => return Ok(()),
                (Some(item), _) => self.activate(clicked.insert(item)).await?,
                (None, _) => break,
            }
        }
        if clicked.is_none() {
            return failed("the chat's menu has no Archive");
        }
        if self.shows(REACTION, &rules.done).await? {
            return Ok(());
        }
        // With no toast, the proof is that the menu now has a row that does the opposite.
        if let Some(menu) = self.find(Duration::ZERO, &rules.menu).await? {
            self.activate(&menu).await?;
        }
        if self.shows(REACTION, &rules.done).await? { Ok(()) } else { failed("the site did not confirm it") }
    }
}
