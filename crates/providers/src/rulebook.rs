//! The rules in force, for a person who is patching them.

use lastword_base::Problem;
use lastword_ports::outline::Checkup;
use serde::Serialize;
use serde_json::Value;

use crate::rules::Rules;
use crate::{Catalogue, checkup, read};

/// One site's rules, with the user's patch applied.
#[derive(Serialize)]
pub struct InForce {
    pub vendor: String,
    /// As a proof names them.
    pub name: String,
    /// The user's site file, if there is one.
    pub file: Option<String>,
    /// The user's patch, if there is one.
    pub patch: Option<String>,
    pub rules: Value,
}

impl Catalogue {
    /// The JSON Schema of a site's rules.
    pub fn schema() -> Value {
        schemars::schema_for!(Rules).to_value()
    }

    pub fn in_force(&self, vendor: &str) -> Result<InForce, Problem> {
        let site = self.site(vendor)?;
        let file = site.source.file.as_ref().map(|(path, _)| path.display().to_string());
        let patch = site.source.patch.as_ref().map(|path| path.display().to_string());
        Ok(InForce {
            vendor: vendor.to_owned(),
            name: site.name.clone(),
            file,
            patch,
            rules: site.source.merged.clone(),
        })
    }

    /// Tries a site's rules on a saved page, or a fragment of one.
    pub fn try_rules(&self, vendor: &str, html: &str) -> Result<Checkup, Problem> {
        let document = read::parse(html).map_err(|problem| Problem::input(problem.message))?;
        Ok(checkup::check_rules(&document, &*self.site(vendor)?, checkup::Origin::of_saved(html)))
    }
}
