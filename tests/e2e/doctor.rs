//! `doctor`.

use lastword_replica::Layout::*;
use lastword_replica::Renamed;
use lastword_tests::{each, rows};
use serde_json::Value;

use crate::EVERY_SITE;

/// The names of the checks that failed, each of which must have a next step.
pub fn failed(diagnosis: &Value) -> Vec<&str> {
    let failures =
        diagnosis["checks"].as_array().expect("a list of checks").iter().filter(|check| check["finding"] == "failed");
    failures
        .inspect(|check| assert!(check["nextStep"].is_string()))
        .filter_map(|check| check["name"].as_str())
        .collect()
}

#[tokio::test]
async fn doctor_names_the_rule_that_stopped_matching_and_sends_nothing() {
    let table = [
        rows("healthy", EVERY_SITE, None),
        rows("a new composer", &[ChatGptShell], Some("composer.editors"))
            .page(|page| page.renamed = Some(Renamed::Composer))
            .timing("readyMs", 12_000),
    ];
    each(table, async |case, broken| {
        let checked = case.run(&["doctor", "--json", "--vendor", case.site().name()]).await;
        assert_eq!(failed(&checked.exits(broken.map_or(0, |_| 1)).json()), broken.as_slice(), "{checked}");
        assert_eq!(checked.stdout.contains("contenteditable"), broken.is_some(), "the candidates\n{checked}");
        assert!(checked.text("outline").contains("button"), "{checked}");
        case.received(&[]);
        case.pressed_nothing();
    })
    .await;
}

#[tokio::test]
async fn doctor_tries_the_rules_for_turns_on_a_sessions_page() {
    let table = rows("a new done mark", &[ChatGptShell], ()).page(|page| page.renamed = Some(Renamed::DoneMark));
    each([table], async |case, ()| {
        let session = case.send().await;
        let tab = case.tab().await;
        tab.until("Boolean(document.querySelector('[data-replica=copy]'))").await;
        let checked = case.run(&["doctor", "--json", "--session", &session]).await;
        assert_eq!(failed(&checked.exits(1).json()), ["turns.done"], "{checked}");
        assert!(tab.is_open().await, "the session's tab was closed");
    })
    .await;
}
