//! Archives the chat that a tab shows.

use std::time::Duration;

use lastword_base::{Code, Problem};
use lastword_ports::browser::Result;

use super::{Controls, REACTION};

impl Controls<'_> {
    pub async fn archive(&mut self) -> Result<()> {
        let failed = |why: &str| Problem::new(Code::ModeUnavailable, why);
        let rules = self
            .rules
            .archive
            .as_ref()
            .ok_or_else(|| failed("lastword knows no way to archive a chat on this site"))?;
        self.watch([&rules.menu, &rules.item, &rules.done]);
        let menu =
            self.find(REACTION, &rules.menu).await?.ok_or_else(|| failed("the chat's menu is not on the page"))?;
        self.activate(&menu).await?;
        let mut clicked = None;
        // The second round is for a dialog that asks again.
        for _ in 0..2 {
            let next = |page: &crate::read::Page| {
                (page.control(&rules.item).filter(|item| Some(item) != clicked.as_ref()), page.shows(&rules.done))
            };
            match self.until(REACTION * 2, next, |(item, done)| item.is_some() || *done).await? {
                (_, true) => return Ok(()),
                (Some(item), _) => self.activate(clicked.insert(item)).await?,
                (None, _) => break,
            }
        }
        if clicked.is_none() {
            return Err(failed("the chat's menu has no Archive").into());
        }
        let is_done = |page: &crate::read::Page| page.shows(&rules.done);
        if self.until(REACTION, is_done, |done| *done).await? {
            return Ok(());
        }
        // With no toast, the proof is that the menu now offers the opposite.
        if let Some(menu) = self.find(Duration::ZERO, &rules.menu).await? {
            self.activate(&menu).await?;
        }
        if self.until(REACTION, is_done, |done| *done).await? {
            Ok(())
        } else {
            Err(failed("the site did not confirm it").into())
        }
    }
}
