//! The model picker: what its menu shows, and which labels a request means. `controls::picker` does the clicking.

mod menu;
mod plan;
mod slider;
#[cfg(test)]
mod tests;

pub(crate) use menu::{Menu, Row, TOOLTIP};
pub(crate) use plan::{Axis, Plan, Target, no_picker};
pub(crate) use slider::Slider;
