//! The traits that a browser and a site implement for the engine.

pub mod browser;
pub mod outline;
pub mod rules;
pub mod site;
