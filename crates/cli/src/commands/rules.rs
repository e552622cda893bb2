//! `rules show` and `rules check`.

use std::path::{Path, PathBuf};

use lastword_base::Problem;
use lastword_ports::outline::Finding;
use lastword_ports::site::Sites;
use lastword_providers::{Catalogue, InForce, read_saved};
use lastword_terminal::{Output, note, ok_with, warn};
use serde_json::{Value, json};

use super::doctor::lines;
use crate::args::Rules;
use crate::setup::Setup;

pub fn run(setup: &Setup, command: Rules, output: Output) -> Result<u8, Problem> {
    let (sites, engine) = (setup.catalogue(), setup.engine());
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap_or_default();
    match command {
        Rules::Show { schema: true, .. } => {
            let schema = Catalogue::schema();
            Ok(output.either(&json!({"ok": true, "schema": schema}), || pretty(&schema)))
        }
        Rules::Show { vendor, .. } => {
            let in_force = sites.in_force(&engine.vendor(vendor.named())?)?;
            let text = || {
                note(&heading(&in_force));
                pretty(&in_force.rules)
            };
            Ok(output.either(&ok_with(&in_force), text))
        }
        Rules::Check { page, vendor } => {
            let vendor = vendor.map(|name| engine.vendor(Some(&name))).transpose()?;
            // `show` takes a vendor in this place, so people will give one here.
            let as_vendor = |page: &PathBuf| sites.vendors().into_iter().find(|name| page == Path::new(name));
            match (page.as_ref().and_then(as_vendor).filter(|_| vendor.is_none()), page) {
                (None, Some(page)) => check_page(&sites, &page, vendor, output),
                (named, _) => check_patches(&sites, named.or(vendor), output),
            }
        }
    }
}

fn heading(InForce { name, file, patch, .. }: &InForce) -> String {
    match (file, patch) {
        (None, None) => format!("{name}: built in, no patch"),
        (None, Some(patch)) => format!("{name}: patched by {patch}"),
        (Some(file), None) => format!("{name}: from {file}"),
        (Some(file), Some(patch)) => format!("{name}: from {file}, patched by {patch}"),
    }
}

fn check_patches(sites: &Catalogue, vendor: Option<String>, output: Output) -> Result<u8, Problem> {
    let vendors = vendor.map_or_else(|| sites.vendors(), |vendor| vec![vendor]);
    let all = vendors.iter().map(|vendor| sites.in_force(vendor)).collect::<Result<Vec<_>, _>>()?;
    let listed: Value = all
        .iter()
        .map(|one| json!({"vendor": one.vendor, "name": one.name, "file": one.file, "patch": one.patch}))
        .collect();
    let warnings = sites.unread_files();
    let text = || {
        warn(&warnings);
        all.iter().map(heading).collect::<Vec<_>>().join("\n")
    };
    Ok(output.either(&json!({"ok": true, "rules": listed, "warnings": warnings}), text))
}

fn check_page(sites: &Catalogue, page: &Path, vendor: Option<String>, output: Output) -> Result<u8, Problem> {
    let html = read_saved(page)?;
    let inspection = sites.inspect(&html, vendor.as_deref(), None)?;
    let unknown = || Problem::input("no site's rules recognise the page; name its site with --vendor");
    let in_force = sites.in_force(&vendor.or(inspection.vendor).ok_or_else(unknown)?)?;
    let checkup = sites.try_rules(&in_force.vendor, &html)?;
    let ok = checkup.checks.iter().all(|check| check.finding != Finding::Failed);
    let value = json!({
        "ok": ok, "vendor": in_force.vendor, "name": in_force.name, "patch": in_force.patch,
        "state": inspection.state, "checks": checkup.checks, "matches": checkup.matches,
    });
    let text = || {
        let state = format!("the page reads as {}", value["state"].as_str().unwrap_or_default());
        let checks = checkup.checks.iter().map(lines);
        [heading(&in_force)].into_iter().chain(checks).chain([state]).collect::<Vec<_>>().join("\n")
    };
    Ok(output.either(&value, text).max(u8::from(!ok)))
}
