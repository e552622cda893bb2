//! What the gates share.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Fails with every finding, if there is one.
pub fn none_of(findings: &[String]) -> Result<()> {
    ensure!(findings.is_empty(), "{}", findings.join("\n"));
    Ok(())
}

pub fn packages(metadata: &Value) -> Result<&Vec<Value>> {
    metadata["packages"].as_array().filter(|list| !list.is_empty()).context("`cargo metadata` lists no packages")
}
